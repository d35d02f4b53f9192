"""Features, and how like a track a detection is. A score that is undefined is NaN."""

import math

from earmark.arrays import Floats, Record, Singles
from earmark.geometry import boxes, masks, poses, vectors
from earmark.jit import helper
from earmark.tracking.classic.state import (
    CENTROIDS,
    COSINE,
    EMBEDDINGS,
    EUCLIDEAN,
    IOU,
    KEYPOINTS,
    MASK_IOU,
    MAX,
    MEAN,
    OKS,
    State,
    Table,
)

# A similarity this small is lost when it is added to an ordinary one, so it counts as 0.
NEGLIGIBLE = 1e-12

_VECTORS = -1  # in place of a scoring method
_TINY_AREA = 2.0**-52  # COCO's guard against dividing by 0
_HALF_PIXEL = 0.5  # boxes overlap as sets of whole pixels


@helper
def describe(state: State, table: Table, row: int, pose: Floats) -> None:
    """Take a row's feature from `pose`. Its extent stays as it is if no node is visible."""
    kind, feature = state.rules[0].features, table.features[row]
    box, _, count = poses.shared_extents(pose, pose)
    if count:
        boxes.store(table.extents[row], box)
    for axis in range(2):
        seen = 0
        for node in range(len(pose)):
            is_visible = poses.is_visible(pose[node, 0], pose[node, 1])
            state.values[seen] = pose[node, axis]
            seen += is_visible
            if kind == KEYPOINTS:
                feature[node, axis] = pose[node, axis] if is_visible else math.nan
        if kind == CENTROIDS:
            feature[0, axis] = _quantile(state.values, count, 0.5) if count else math.nan
        elif kind != KEYPOINTS:
            feature[0, axis] = box[axis] if count else math.nan
            feature[1, axis] = box[axis + 2] if count else math.nan


@helper
def counts(rules: Record, entry: Record) -> bool:
    """Whether new detections are compared with a remembered one."""
    return entry.can_score and entry.size > rules.min_match_points


@helper
def track_score(rules: Record, table: Table, track: Record, row: int, values: Floats) -> float:
    """`values` is room to work in."""
    method = _VECTORS if rules.features == EMBEDDINGS else rules.scoring_method
    score = _reduced(rules, table, track, row, method, values)
    if rules.appearance_weight > 0:
        if method == EUCLIDEAN:
            score = math.exp(score / rules.euclidean_scale)
        cosine = _reduced(rules, table, track, row, _VECTORS, values)
        if not math.isnan(cosine):
            score = (1 - rules.appearance_weight) * score + rules.appearance_weight * cosine
    return score


@helper
def distance(table: Table, track: Record, row: int) -> float:
    """In pixels, from the track's latest detection or from its departure, whichever is less."""
    box = boxes.load(table.extents[row])
    apart = poses.mean_distance(table.features[track.last], table.features[row])
    if apart == math.inf:
        apart = math.sqrt(boxes.squared_distance(boxes.load(table.extents[track.last]), box))
    if track.has_departed:
        apart = min(apart, math.sqrt(boxes.squared_distance(boxes.load(track.departure), box)))
    return apart


@helper
def overlap_reach(rules: Record, extent: Floats) -> float:
    """How far from a detection's box a score of overlap becomes negligible."""
    if rules.scoring_method == OKS:
        return math.sqrt(-math.log(NEGLIGIBLE) * _oks_scale(rules, extent))
    return 2 * _HALF_PIXEL


@helper
def _reduced(
    rules: Record, table: Table, track: Record, row: int, method: int, values: Floats
) -> float:
    """One score from those against each of the track's entries."""
    entry, count, total, best = track.last, 0, 0.0, -math.inf
    detection, feature = table.rows[row], table.features[row]
    for _ in range(track.depth):
        if not counts(rules, table.rows[entry]):
            value = math.nan
        elif method == OKS:
            scale = _oks_scale(rules, table.extents[row])
            value = (
                poses.oks_sum(table.features[entry], feature, 0.0, 0.0, scale)[0] / detection.size
            )
        elif method == IOU:
            value = boxes.iou(_pixels(table.features[entry]), _pixels(feature))
        elif method == MASK_IOU:
            value = masks.iou(table.masks, entry, table.masks, row)
        elif method == EUCLIDEAN:
            value = -_euclidean(table.features[entry], feature)
        elif method == COSINE:
            value = _cosine(table.features[entry], feature)
        else:
            norms = table.rows[entry].norm, detection.norm
            value = _appearance(rules, table.vectors[entry], table.vectors[row], norms)
        if not math.isnan(value):
            values[count] = value
            count, total, best = count + 1, total + value, max(best, value)
        entry = table.rows[entry].previous
    if not count:
        return math.nan
    if rules.scoring_reduction == MEAN:
        return total / count
    if rules.scoring_reduction == MAX:
        return best
    return _quantile(values, count, rules.robust_best_instance)


@helper
def _oks_scale(rules: Record, extent: Floats) -> float:
    return poses.oks_scale(boxes.area(boxes.load(extent)) + _TINY_AREA, rules.oks_stddev)


@helper
def _pixels(corners: Floats) -> boxes.Box:
    return boxes.grown((corners[0, 0], corners[0, 1], corners[1, 0], corners[1, 1]), _HALF_PIXEL)


@helper
def _euclidean(a: Floats, b: Floats) -> float:
    """Over the shared nodes, scaled up to all, or a pose would seem closer the less of it shows."""
    total, shared = 0.0, 0
    for node in range(len(a)):
        dx, dy = a[node, 0] - b[node, 0], a[node, 1] - b[node, 1]
        if not math.isnan(dx):
            total, shared = total + dx * dx + dy * dy, shared + 1
    return math.sqrt(total if shared == len(a) else total * len(a) / shared)


@helper
def _cosine(a: Floats, b: Floats) -> float:
    product = own = other = 0.0
    for node in range(len(a)):
        product += a[node, 0] * b[node, 0] + a[node, 1] * b[node, 1]
        own += a[node, 0] * a[node, 0] + a[node, 1] * a[node, 1]
        other += b[node, 0] * b[node, 0] + b[node, 1] * b[node, 1]
    return product / math.sqrt(own * other)


@helper
def _appearance(rules: Record, a: Singles, b: Singles, norms: tuple[float, float]) -> float:
    if norms[0] == 0 or norms[1] == 0:
        return math.nan
    if not rules.is_distance:
        return vectors.cosine(a, b) / (norms[0] * norms[1])
    total = 0.0
    for index in range(len(a)):
        total += (1.0 * a[index] - b[index]) ** 2  # in double precision, which cannot overflow
    return -math.sqrt(total)


@helper
def _quantile(values: Floats, count: int, share: float) -> float:
    """Of the first `count` values, which it sorts. Interpolates linearly, as NumPy does."""
    for stop in range(1, count):
        place, value = stop, values[stop]
        while place and values[place - 1] > value:
            values[place], place = values[place - 1], place - 1
        values[place] = value
    position = share * (count - 1)
    below = int(position)
    above = min(below + 1, count - 1)
    return values[below] + (position - below) * (values[above] - values[below])
