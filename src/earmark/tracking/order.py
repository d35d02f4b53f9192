"""The order in which trackers see a frame's detections."""

import numpy as np

from earmark.arrays import Ints
from earmark.detections import Detections


def left_to_right(detections: Detections) -> tuple[Detections, Ints, Ints]:
    """Each frame's rows from left to right, so that the order of storage decides nothing.

    Also returns the old row of each new one, and the new row of each old one.
    """
    d, rows = detections, np.arange(len(detections))
    # Complex numbers sort by their real part, and then by the imaginary one.
    key = d.frame_positions + 1j * np.nan_to_num(d.boxes[:, 0])
    order = np.argsort(key, kind="stable")
    if (is_tie := np.diff(key[order]) == 0).any():
        places = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
        tied = order[places]
        contents = [*d.point_scores[tied].T, *np.concatenate(d.points[tied].transpose(2, 1, 0))]
        looks = () if d.vectors is None else tuple(d.vectors[tied].T)
        marks = d.tracks[tied], d.is_user[tied], d.scores[tied]
        order[places] = tied[np.lexsort((*looks, *marks, *contents, key[tied]))]
    if (order == rows).all():
        return d, rows, rows
    back = np.empty_like(order)
    back[order] = rows
    return d.take(order), order, back
