"""How alike a track's prediction and a detection are, from 0 to 1.

The scales are such that one threshold allows about the same displacement under each similarity.
"""

import math

from earmark.arrays import Floats, Record
from earmark.geometry import boxes, poses
from earmark.geometry.boxes import Box
from earmark.jit import helper
from earmark.tracking.mot.state import CENTROID, IOU

_THINNEST = 0.25  # the least side of a padded box, in body sizes
_LEAST_EXTENT = 1.0  # pixels: a pose that spans less either way is a point


@helper
def padded(rules: Record, extent: Box) -> Box:
    """The box that stands for a pose. A point gets a square the size of a body."""
    if _is_point(extent):
        x, y = boxes.centre(extent)
        return boxes.around(x, y, rules.body_size, rules.body_size)
    box = boxes.grown(extent, rules.box_padding * _longer_side(extent))
    return boxes.at_least(box, _THINNEST * rules.body_size)


@helper
def similarity(rules: Record, track: Record, last_pose: Floats, pose: Floats, extent: Box) -> float:
    """Of `track`, whose latest pose was `last_pose`, and a `pose` whose nodes span `extent`."""
    predicted, box = boxes.load(track.box), padded(rules, extent)
    if rules.similarity == CENTROID:
        return math.exp(-boxes.squared_distance(predicted, box) / _centroid_scale(rules))
    dx, dy = _drift(track)
    if rules.similarity == IOU:
        overlap = boxes.iou(predicted, box)
        # A half-hidden pose has a small box, so also compare just the nodes that both show.
        before, after, shared = poses.shared_extents(last_pose, pose)
        if shared and _are_comparable(before, after, boxes.load(track.last_extent), extent):
            moved = boxes.moved(padded(rules, before), dx, dy)
            overlap = max(overlap, boxes.iou(moved, padded(rules, after)))
        return overlap
    total, shared = poses.oks_sum(last_pose, pose, dx, dy, _oks_scale(rules, track))
    return total / shared if shared else 0.0


@helper
def neighbourhood(rules: Record, track: Record) -> Box:
    """A region that every detection touches if it overlaps `track` or can match it."""
    predicted = boxes.load(track.box)
    if rules.weakest_match == 0:
        return boxes.grown(predicted, math.inf)
    dx, dy = _drift(track)
    core = boxes.moved(boxes.load(track.last_extent), dx, dy)
    if rules.similarity == IOU:
        # Far enough for the shared nodes' boxes, which may be squares the size of a body.
        reach = rules.box_padding * _longer_side(core) + _THINNEST * rules.body_size
        reach = max(reach, rules.body_size if _is_point(core) else rules.body_size / 2)
    elif rules.similarity == CENTROID:
        x, y = boxes.centre(predicted)
        core = (x, y, x, y)
        reach = math.sqrt(-math.log(rules.weakest_match) * _centroid_scale(rules))
    else:
        reach = math.sqrt(-math.log(rules.weakest_match) * _oks_scale(rules, track))
    return boxes.union(predicted, boxes.grown(core, reach))


@helper
def _are_comparable(shared_a: Box, shared_b: Box, whole_a: Box, whole_b: Box) -> bool:
    """One shared point is too little to go by, unless it is all that there is of a pose."""
    has_extent = not (_is_point(shared_a) or _is_point(shared_b))
    return has_extent or _is_point(whole_a) or _is_point(whole_b)


@helper
def _drift(track: Record) -> tuple[float, float]:
    """How far the filter has carried the track since its latest match."""
    x, y = boxes.centre(boxes.load(track.box))
    return x - track.last_x, y - track.last_y


@helper
def _centroid_scale(rules: Record) -> float:
    """2s², for a Gaussian whose spread s is half a body."""
    return rules.body_size * rules.body_size / 2


@helper
def _oks_scale(rules: Record, track: Record) -> float:
    """From the area of the latest pose, grown as the filter's box has grown since."""
    extent = boxes.load(track.last_extent)
    last_box, (width, height) = padded(rules, extent), boxes.sides(extent)
    if _is_point(extent):
        extent = last_box
    elif min(width, height) < _LEAST_EXTENT:
        extent = boxes.at_least(extent, _THINNEST * rules.body_size)
    area = boxes.area(extent) * boxes.area(boxes.load(track.box)) / boxes.area(last_box)
    return poses.oks_scale(max(area, 1.0), rules.oks_stddev)


@helper
def _longer_side(box: Box) -> float:
    width, height = boxes.sides(box)
    return max(width, height)


@helper
def _is_point(extent: Box) -> bool:
    return _longer_side(extent) < _LEAST_EXTENT
