"""Choosing predictions to delete: those that repeat a better one, and those over a count.

Nothing here ever chooses a user instance. Among equal scores, the rows' order decides.
"""

import math

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.detections import Detections
from earmark.geometry import boxes, poses
from earmark.geometry.neighbours import near_pairs
from earmark.jit import kernel

# How alike a better and a worse detection are. Every measure is higher for closer pairs.
MEASURES = ("cover", "iou", "oks", "closeness")
_COVER, _IOU, _OKS, _CLOSENESS = range(4)

_OKS_STDDEV = 0.05  # sleap-nn's, for its filter
_SMALLEST_FLOAT = 5e-324


def priorities(detections: Detections) -> Floats:
    """The instance scores. A user instance goes before all, and a missing score after all."""
    scores = np.where(np.isfinite(detections.scores), detections.scores, -np.inf)
    return np.where(detections.is_user, np.inf, scores)


def culled(
    detections: Detections, count: int, cover: float = 0.0, is_spare: Bools | None = None
) -> Bools:
    """The predictions to delete so that no frame holds more than `count` detections.

    The first to go are the spare ones, and then those that a better one covers by more than
    `cover`, if that is not 0.
    """
    d = detections
    is_spare = np.zeros(len(d), bool) if is_spare is None else is_spare & ~d.is_user
    is_repeat = np.zeros(len(d), bool)
    if cover:
        is_repeat[~is_spare] = suppressed(d.take(~is_spare), "cover", cover)
    ranks = _ranks(d, (-np.arange(len(d)), -priorities(d), is_repeat, is_spare))
    return (ranks - d.offsets[d.frame_positions] >= count) & ~d.is_user


def suppressed(detections: Detections, measure: str, threshold: float) -> Bools:
    """The predictions that are more than `threshold` like a better one that stays."""
    d, reach = detections, np.ones(len(detections))
    if measure == "closeness":
        reach *= -threshold
    elif measure == "oks":
        areas = np.prod(d.boxes[:, 2:] - d.boxes[:, :2], axis=1)
        scales = poses.oks_scale(areas, _OKS_STDDEV)
        reach = np.sqrt(-math.log(max(threshold, _SMALLEST_FLOAT)) * scales)
    worse, better = near_pairs(d.offsets, d.boxes, reach, d.offsets, d.boxes)
    ranks = _ranks(d, (-priorities(d),))
    pairs = np.flatnonzero((ranks[better] < ranks[worse]) & ~d.is_user[worse])
    pairs = pairs[np.argsort(ranks[better[pairs]])]
    gone = np.zeros(len(d), bool)
    _suppress(d.points, better[pairs], worse[pairs], MEASURES.index(measure), threshold, gone)
    return gone


def _ranks(detections: Detections, keys: tuple[np.ndarray, ...]) -> Ints:
    """Each row's place when sorted by frame, and then by `keys` from the last to the first."""
    ranks = np.empty(len(detections), np.int64)
    ranks[np.lexsort((*keys, detections.frame_idx))] = np.arange(len(detections))
    return ranks


@kernel
def _suppress(
    points: Floats, better: Ints, worse: Ints, measure: int, threshold: float, gone: Bools
) -> None:
    """The pairs are in order of their better row, whose own fate is therefore settled."""
    for pair in range(len(better)):
        if gone[better[pair]]:
            continue
        a, b = points[better[pair]], points[worse[pair]]
        box_a, box_b = poses.shared_extents(a, a)[0], poses.shared_extents(b, b)[0]
        if measure == _COVER:  # of the worse box, in whole pixels
            box_a, box_b = boxes.grown(box_a, 0.5), boxes.grown(box_b, 0.5)
            alike = boxes.intersection(box_a, box_b) / boxes.area(box_b)
        elif measure == _IOU:
            alike = boxes.iou(box_a, box_b)
        elif measure == _OKS:
            scale = poses.oks_scale(boxes.area(box_b), _OKS_STDDEV)
            total, shared = poses.oks_sum(a, b, 0.0, 0.0, scale)
            alike = total / shared
        else:  # minus the distance between the centres
            alike = -math.sqrt(boxes.squared_distance(box_a, box_b))
        gone[worse[pair]] |= alike > threshold
