"""CLEAR-MOT (Bernardin and Stiefelhagen, 2008), with TrackEval's conventions."""

from typing import NamedTuple

import numpy as np

from earmark.evaluation.sequence import EPSILON, Sequence

_LOYALTY = 1000.0  # keeps the last frame's match for as long as it passes the threshold
_MOSTLY_TRACKED, _MOSTLY_LOST = 0.8, 0.2


class ClearCounts(NamedTuple):
    tp: int
    fn: int
    fp: int
    switches: int
    fragments: int
    mostly_tracked: int
    partly_tracked: int
    mostly_lost: int
    similarity: float  # summed over the matches

    def metrics(self) -> dict[str, float]:
        n_truth = max(self.tp + self.fn, 1)
        return {
            "mota": (self.tp - self.fp - self.switches) / n_truth,
            "motp": self.similarity / max(self.tp, 1),
            "moda": (self.tp - self.fp) / n_truth,
            "idsw": self.switches,
            "frag": self.fragments,
            "mt": self.mostly_tracked,
            "pt": self.partly_tracked,
            "ml": self.mostly_lost,
            "clr_tp": self.tp,
            "clr_fn": self.fn,
            "clr_fp": self.fp,
        }


def count_clear(sequence: Sequence, threshold: float) -> ClearCounts:
    s = sequence
    matches = s.match(np.where(s.similarity < threshold - EPSILON, 0, s.similarity), _LOYALTY)
    matches = matches[np.argsort(s.truth.pair_ids[matches], kind="stable")]
    animal, track = s.truth.pair_ids[matches], s.found.pair_ids[matches]
    # A frame with either side empty interrupts nothing, so it does not count as time.
    turns = np.cumsum((np.diff(s.truth.offsets) > 0) & (np.diff(s.found.offsets) > 0))
    turn = np.repeat(turns, np.diff(s.offsets))[matches]
    is_same_animal = np.diff(animal) == 0

    lengths = s.truth.lengths()
    coverage = np.bincount(animal, minlength=len(lengths))[lengths > 0] / lengths[lengths > 0]
    mostly, lost = int((coverage > _MOSTLY_TRACKED).sum()), int((coverage < _MOSTLY_LOST).sum())
    return ClearCounts(
        tp=len(matches),
        fn=len(s.truth.ids) - len(matches),
        fp=len(s.found.ids) - len(matches),
        switches=int((is_same_animal & (np.diff(track) != 0)).sum()),
        fragments=int((is_same_animal & (np.diff(turn) > 1)).sum()),
        mostly_tracked=mostly,
        partly_tracked=len(coverage) - mostly - lost,
        mostly_lost=lost,
        similarity=float(s.similarity[matches].sum()),
    )
