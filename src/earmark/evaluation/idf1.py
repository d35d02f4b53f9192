"""IDF1 (Ristani et al., 2016): how much of each animal one track, chosen for it, covers."""

from typing import NamedTuple

import numpy as np

from earmark.evaluation.sequence import Sequence
from earmark.geometry.matching import best_matching


class IdentityCounts(NamedTuple):
    tp: int
    fp: int
    fn: int

    def metrics(self) -> dict[str, float]:
        return {
            "idf1": self.tp / max(self.tp + (self.fp + self.fn) / 2, 1),
            "idp": self.tp / max(self.tp + self.fp, 1),
            "idr": self.tp / max(self.tp + self.fn, 1),
            "idtp": self.tp,
            "idfp": self.fp,
            "idfn": self.fn,
        }


def count_identity(sequence: Sequence, threshold: float) -> IdentityCounts:
    animal, track, which = sequence.identity_pairs()
    together = np.bincount(which[sequence.similarity >= threshold], minlength=len(animal))
    tp = int(together[best_matching(animal, track, together.astype(np.float64))].sum())
    return IdentityCounts(tp, len(sequence.found.ids) - tp, len(sequence.truth.ids) - tp)
