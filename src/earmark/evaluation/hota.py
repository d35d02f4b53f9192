"""HOTA (Luiten et al., 2021): detection and association, over 19 thresholds of similarity."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats
from earmark.evaluation.sequence import EPSILON, Sequence

ALPHAS = np.arange(0.05, 0.99, 0.05)


class HotaCounts(NamedTuple):
    """Each holds a value for each of `ALPHAS`. The last four are sums over the matches."""

    tp: Floats
    fn: Floats
    fp: Floats
    association: Floats
    association_recall: Floats
    association_precision: Floats
    similarity: Floats

    def metrics(self) -> dict[str, float | list[float]]:
        tp = np.maximum(self.tp, 1)
        det_a = self.tp / np.maximum(self.tp + self.fn + self.fp, 1)
        det_re, ass_a = self.tp / np.maximum(self.tp + self.fn, 1), self.association / tp
        curves = {
            "hota": np.sqrt(det_a * ass_a),
            "det_a": det_a,
            "ass_a": ass_a,
            "loc_a": np.where(self.tp > 0, self.similarity / tp, 1.0),
            "det_re": det_re,
            "det_pr": self.tp / np.maximum(self.tp + self.fp, 1),
            "ass_re": self.association_recall / tp,
            "ass_pr": self.association_precision / tp,
            "owta": np.sqrt(det_re * ass_a),
        }
        return {
            **{name: float(curve.mean()) for name, curve in curves.items()},
            **{f"{name}_0": float(curves[name][0]) for name in ("hota", "loc_a")},
            **{f"{n}_alpha": curves[n].tolist() for n in ("hota", "det_a", "ass_a", "loc_a")},
        }


def count_hota(sequence: Sequence) -> HotaCounts:
    s = sequence
    animal, track, which = s.identity_pairs()
    animal_length, track_length = s.truth.lengths()[animal], s.found.lengths()[track]

    # Frames are matched once, favouring the identities that go together over the whole video.
    found_sum, truth_sum = (
        np.bincount(side.paired, s.similarity)[side.paired] for side in (s.found, s.truth)
    )
    rivalry = found_sum + truth_sum - s.similarity
    together = np.bincount(which, np.where(rivalry > EPSILON, s.similarity / rivalry, 0))
    alignment = together / (animal_length + track_length - together)
    matches = s.match(alignment[which] * s.similarity)
    which, similarity = which[matches], s.similarity[matches]

    counts = []
    for alpha in ALPHAS:
        passes = similarity >= alpha - EPSILON
        which, similarity = which[passes], similarity[passes]
        shared, tp = np.bincount(which, minlength=len(animal)), len(which)
        wholes = animal_length + track_length - shared, animal_length, track_length
        association = [np.sum(shared * (shared / whole)) for whole in wholes]
        fn, fp = len(s.truth.ids) - tp, len(s.found.ids) - tp
        counts.append((tp, fn, fp, *association, similarity.sum()))
    return HotaCounts(*np.transpose(counts))
