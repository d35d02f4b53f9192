"""How closely each tracked detection resembles each true one on its frame."""

from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.evaluation.rule import BOX_IOU, DISTANCE, HALFWAY, MASK_IOU, MATCH_PIXELS, Rule
from earmark.evaluation.sequence import Sequence, Side
from earmark.geometry import masks, poses
from earmark.geometry.neighbours import near_pairs, overlaps
from earmark.jit import kernel

# OKS is relative to the true pose's area, so a pose with less than this is matched by distance.
_LEAST_AREA = 1e-9

# exp(-x) is exactly 0 in float64 beyond this, so pairs that are farther apart need no look.
_UNDERFLOW = 746.0


def compare(truth: Detections, found: Detections, rule: Rule, video: int = 0) -> Sequence:
    """Pair up two tables with the same frames, whose `tracks` are identities.

    Poses must have the same nodes, and for DISTANCE be their `centres`.
    """
    measure = {MASK_IOU: _by_masks, BOX_IOU: _by_boxes}.get(rule.method, _by_nodes)
    rows, columns, similarity = measure(truth, found, rule)
    kept = np.flatnonzero(similarity > 0)
    rows = rows[kept]
    return Sequence(
        Side(truth.offsets, truth.tracks, rows),
        Side(found.offsets, found.tracks, columns[kept]),
        np.searchsorted(rows, truth.offsets),
        similarity[kept],
        truth.frames,
        np.full(len(truth.frames), video),
    )


def centres(detections: Detections) -> Detections:
    """Each pose as one point, the mean of its visible nodes."""
    points = detections.points
    total = points.sum(axis=1, where=poses.visible_nodes(points)[..., None])
    count = np.where(detections.n_visible > 0, detections.n_visible, np.nan)
    means = (total / count[:, None])[:, None]
    return detections.replace(points=means, point_scores=np.nan)


def _by_nodes(truth: Detections, found: Detections, rule: Rule) -> tuple[Ints, Ints, Floats]:
    """OKS. For a true pose with no area, the similarity falls from 1 to 0 over a radius instead."""
    radius = rule.threshold / HALFWAY if rule.method == DISTANCE else MATCH_PIXELS
    left, top, right, bottom = truth.boxes.T
    areas: Any = (right - left) * (bottom - top)
    scales = np.where(areas >= _LEAST_AREA, poses.oks_scale(areas, rule.oks_stddev), 0.0)
    reach = np.where(scales > 0, np.sqrt(_UNDERFLOW * scales), radius)
    rows, columns = near_pairs(truth.offsets, truth.boxes, reach, found.offsets, found.boxes)
    values = np.empty(len(rows))
    _oks(truth.points, truth.n_visible, scales, radius, found.points, rows, columns, values)
    return rows, columns, values


def _by_boxes(truth: Detections, found: Detections, _: Rule) -> tuple[Ints, Ints, Floats]:
    return overlaps(truth.offsets, truth.boxes, found.offsets, found.boxes)


def _by_masks(truth: Detections, found: Detections, _: Rule) -> tuple[Ints, Ints, Floats]:
    """Pixel IoU. Two empty masks get 1, as the identity block wants."""
    assert truth.masks is not None
    assert found.masks is not None
    a, b = masks.on_image(truth.masks), masks.on_image(found.masks)
    # Empty masks all lie at the origin. Rounding moves a mask's pixels a little beyond its box.
    ours, theirs = (np.where(m.areas[:, None], d.boxes, 0.0) for m, d in ((a, truth), (b, found)))
    reach = np.full(len(truth), 4.0)
    rows, columns = near_pairs(truth.offsets, ours, reach, found.offsets, theirs)
    values = np.empty(len(rows))
    _mask_iou(a, b, rows, columns, values)
    return rows, columns, np.where(a.areas[rows] + b.areas[columns], values, 1.0)


@kernel
def _oks(
    truth: Floats,
    n_visible: Ints,
    scales: Floats,
    radius: float,
    found: Floats,
    rows: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    for pair in range(len(rows)):
        row = rows[pair]
        pose, other = truth[row], found[columns[pair]]
        if scales[row] > 0:
            values[pair] = poses.oks_sum(pose, other, 0.0, 0.0, scales[row])[0] / n_visible[row]
        else:
            values[pair] = 1 - poses.mean_distance(pose, other) / radius


@kernel
def _mask_iou(a: masks.Strips, b: masks.Strips, rows: Ints, columns: Ints, values: Floats) -> None:
    for pair in range(len(rows)):
        values[pair] = masks.iou(a, rows[pair], b, columns[pair])
