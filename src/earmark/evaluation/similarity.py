"""How closely each tracked pose resembles each true pose on its frame."""

from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.evaluation.sequence import Sequence, Side
from earmark.geometry import poses
from earmark.geometry.neighbours import near_pairs
from earmark.jit import kernel

# OKS is relative to the true pose's area, so a pose with less than this is matched by distance.
_LEAST_AREA = 1e-9

# exp(-x) is exactly 0 in float64 beyond this, so pairs that are farther apart need no look.
_UNDERFLOW = 746.0


def compare(truth: Detections, found: Detections, stddev: float, radius: float) -> Sequence:
    """Pair up two sets of poses with the same frames and nodes, identified by their `tracks`.

    The similarity is OKS. For a true pose with no area, it falls from 1 to 0 over `radius` pixels.
    """
    left, top, right, bottom = truth.boxes.T
    areas: Any = (right - left) * (bottom - top)
    scales = np.where(areas >= _LEAST_AREA, poses.oks_scale(areas, stddev), 0.0)
    reach = np.where(scales > 0, np.sqrt(_UNDERFLOW * scales), radius)
    rows, columns = near_pairs(truth.offsets, truth.boxes, reach, found.offsets, found.boxes)
    similarity = np.empty(len(rows))
    _measure(truth.points, truth.n_visible, scales, radius, found.points, rows, columns, similarity)
    rows, columns = rows[similarity > 0], columns[similarity > 0]
    return Sequence(
        Side(truth.offsets, truth.tracks, rows),
        Side(found.offsets, found.tracks, columns),
        np.searchsorted(rows, truth.offsets),
        similarity[similarity > 0],
    )


def centres(detections: Detections) -> Detections:
    """Each pose as one point, the mean of its visible nodes."""
    points = detections.points
    total = points.sum(axis=1, where=poses.visible_nodes(points)[..., None])
    count = np.where(detections.n_visible > 0, detections.n_visible, np.nan)
    means = (total / count[:, None])[:, None]
    return detections.replace(points=means, point_scores=np.nan)


@kernel
def _measure(
    truth: Floats,
    n_visible: Ints,
    scales: Floats,
    radius: float,
    found: Floats,
    rows: Ints,
    columns: Ints,
    similarity: Floats,
) -> None:
    for pair in range(len(rows)):
        row = rows[pair]
        pose, other = truth[row], found[columns[pair]]
        if scales[row] > 0:
            similarity[pair] = poses.oks_sum(pose, other, 0.0, 0.0, scales[row])[0] / n_visible[row]
        else:
            similarity[pair] = 1 - poses.mean_distance(pose, other) / radius
