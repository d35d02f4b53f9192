"""CLEAR-MOT (Bernardin and Stiefelhagen, 2008), with TrackEval's conventions."""

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.evaluation.changes import Changes, find_changes, previous_matches
from earmark.evaluation.sequence import Sequence

_LOYALTY = 1000.0  # keeps the last frame's match for as long as it passes the threshold
_MOSTLY_TRACKED, _MOSTLY_LOST = 0.8, 0.2


def clear(sequence: Sequence, threshold: float) -> tuple[dict[str, float], Changes]:
    """The metrics, and the switches and fragmentations that they count."""
    s = sequence
    matches = s.match(s.passing(threshold), _LOYALTY)
    partners = s.partners(matches)
    previous, videos = previous_matches(s.truth, partners), s.truth.per_row(s.videos)
    previous[videos[previous] != videos] = -1  # each video starts afresh
    # A frame with either side empty interrupts nothing, so it does not count as time.
    is_turn = (np.diff(s.truth.offsets) > 0) & (np.diff(s.found.offsets) > 0)
    turns = s.truth.per_row(is_turn.cumsum())
    changes = find_changes(s.truth, partners, previous, turns - turns[previous] > 1)

    covered = coverage(s.truth.ids, partners)
    mostly, lost = int((covered > _MOSTLY_TRACKED).sum()), int((covered < _MOSTLY_LOST).sum())
    tp, switches = len(matches), int(changes.is_switch.sum())
    fn, fp = len(s.truth.ids) - tp, len(s.found.ids) - tp
    metrics = {
        "mota": (tp - fp - switches) / max(tp + fn, 1),
        "motp": float(s.similarity[matches].sum()) / max(tp, 1),
        "moda": (tp - fp) / max(tp + fn, 1),
        "idsw": switches,
        "frag": int(changes.is_fragmentation.sum()),
        "mt": mostly,
        "pt": len(covered) - mostly - lost,
        "ml": lost,
        "clr_tp": tp,
        "clr_fn": fn,
        "clr_fp": fp,
    }
    return metrics, changes


def coverage(animals: Ints, partners: Ints) -> Floats:
    """For each true identity that has rows, the share of them that have a partner."""
    lengths = np.bincount(animals)
    return np.bincount(animals, partners >= 0)[lengths > 0] / lengths[lengths > 0]
