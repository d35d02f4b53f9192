"""HOTA (Luiten et al., 2021): detection and association, over 19 thresholds of similarity."""

import numpy as np

from earmark.arrays import Floats
from earmark.evaluation.sequence import EPSILON, IdentityPairs, Sequence

ALPHAS = np.arange(0.05, 0.99, 0.05)


def hota(sequence: Sequence, pairs: IdentityPairs) -> dict[str, float | list[float]]:
    tp, similarity, association, recall, precision = _sums(sequence, pairs)
    n_truth, n_found, matched = len(sequence.truth.ids), len(sequence.found.ids), np.maximum(tp, 1)
    det_a, det_re = tp / np.maximum(n_truth + n_found - tp, 1), tp / max(n_truth, 1)
    ass_a = association / matched
    curves = {
        "hota": np.sqrt(det_a * ass_a),
        "det_a": det_a,
        "ass_a": ass_a,
        "loc_a": np.where(tp > 0, similarity / matched, 1.0),
        "det_re": det_re,
        "det_pr": tp / max(n_found, 1),
        "ass_re": recall / matched,
        "ass_pr": precision / matched,
        "owta": np.sqrt(det_re * ass_a),
    }
    return {
        **{name: float(curve.mean()) for name, curve in curves.items()},
        **{f"{name}_0": float(curves[name][0]) for name in ("hota", "loc_a")},
        **{f"{n}_alpha": curves[n].tolist() for n in ("hota", "det_a", "ass_a", "loc_a")},
    }


def _sums(sequence: Sequence, pairs: IdentityPairs) -> Floats:
    """(5, alphas): the number of matches, then the sums over them of the similarity and of the
    association's accuracy, recall and precision.
    """
    s = sequence
    lengths = s.truth.lengths()[pairs.animals], s.found.lengths()[pairs.tracks]
    # Frames are matched once, favouring the identities that go together over the whole video.
    together = np.bincount(pairs.which, _exclusiveness(s))
    alignment = together / (sum(lengths) - together)
    matches = s.match(alignment[pairs.which] * s.similarity)

    # From the strictest threshold down, each lets in some more of the matches.
    levels = np.searchsorted(ALPHAS - EPSILON, s.similarity[matches], side="right").astype(np.uint8)
    ends = np.bincount(levels, minlength=len(ALPHAS) + 1).cumsum()
    newcomers = np.split(matches[np.argsort(levels, kind="stable")], ends[:-1])
    shared, similarity, sums = np.zeros(len(together)), 0.0, []
    for new in reversed(newcomers[1:]):
        shared += np.bincount(pairs.which[new], minlength=len(shared))
        similarity += s.similarity[new].sum()
        wholes = sum(lengths) - shared, *lengths
        sums.append((shared.sum(), similarity, *(np.sum(shared * (shared / w)) for w in wholes)))
    return np.transpose(sums[::-1])


def _exclusiveness(s: Sequence) -> Floats:
    """Each pair's share of all the similarity that its two rows have."""
    rivalry = np.bincount(s.found.paired, s.similarity)[s.found.paired]
    rivalry = rivalry + np.bincount(s.truth.paired, s.similarity)[s.truth.paired] - s.similarity
    return np.where(rivalry > EPSILON, s.similarity / rivalry, 0)
