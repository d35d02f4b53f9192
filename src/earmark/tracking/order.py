"""The order in which trackers see a frame's detections."""

from weakref import WeakSet

import numpy as np

from earmark.arrays import Ints
from earmark.detections import Detections

_ORDERED: WeakSet[Detections] = WeakSet()  # those that need no second look


def left_to_right(detections: Detections) -> tuple[Detections, Ints, Ints]:
    """Each frame's rows from left to right, so that the order of storage decides nothing.

    The table is a copy, so a live loop may reuse its arrays.
    Also returns the old row of each new one, and the new row of each old one.
    """
    d, rows = detections, np.arange(len(detections))
    if d in _ORDERED:
        return d, rows, rows
    # One number sorts quickest. Rounding can make ties in it, but never a wrong order.
    lefts = np.where(np.isnan(d.boxes[:, 0]), 0.0, d.boxes[:, 0])
    least, most = lefts.min(initial=0), lefts.max(initial=0)
    key = d.frame_positions + (lefts - least) / (2 * (most - least) + 1)
    order = key.argsort()
    ranked = key[order]
    if (is_tie := ranked[1:] == ranked[:-1]).any():
        places = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
        tied = np.sort(order[places])
        contents = [*d.point_scores[tied].T, *np.concatenate(d.points[tied].transpose(2, 1, 0))]
        looks = () if d.vectors is None else tuple(d.vectors[tied].T)
        marks = d.tracks[tied], d.is_user[tied], d.scores[tied]
        order[places] = tied[np.lexsort((*looks, *marks, *contents, lefts[tied], key[tied]))]
    back = np.empty_like(order)
    back[order] = rows
    _ORDERED.add(ordered := d.take(order))
    return ordered, order, back
