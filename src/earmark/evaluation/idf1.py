"""IDF1 (Ristani et al., 2016): how much of each animal one track, chosen for it, covers."""

import numpy as np

from earmark.arrays import Ints
from earmark.evaluation.sequence import IdentityPairs, Sequence
from earmark.geometry.matching import best_matching


def idf1(sequence: Sequence, pairs: IdentityPairs, threshold: float) -> dict[str, float]:
    """Two identities count as together on every frame where they pass the threshold."""
    passes = sequence.similarity >= threshold
    tp = most_together(pairs, np.bincount(pairs.which[passes], minlength=len(pairs.animals)))
    fp, fn = len(sequence.found.ids) - tp, len(sequence.truth.ids) - tp
    return {
        "idf1": tp / max(tp + (fp + fn) / 2, 1),
        "idp": tp / max(tp + fp, 1),
        "idr": tp / max(tp + fn, 1),
        "idtp": tp,
        "idfp": fp,
        "idfn": fn,
    }


def most_together(pairs: IdentityPairs, counts: Ints) -> int:
    """The greatest total of `counts` when each animal has one track, and each track one animal."""
    return int(counts[best_matching(pairs.animals, pairs.tracks, counts.astype(np.float64))].sum())
