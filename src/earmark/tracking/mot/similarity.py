"""How alike a track's prediction and a detection are, from 0 to 1.

The scales are such that one threshold allows about the same displacement under each similarity.
"""

import math

from earmark.arrays import Record
from earmark.geometry import boxes, poses
from earmark.geometry.boxes import Box
from earmark.jit import helper
from earmark.tracking import kalman
from earmark.tracking.mot.state import CENTROID, IOU, OKS, Batch, State

_THINNEST = 0.25  # the least side of a padded box, in body sizes
_LEAST_EXTENT = 1.0  # pixels: a pose that spans less either way is a point


@helper
def padded(rules: Record, extent: Box) -> Box:
    """The box that stands for a detection in tracking."""
    box = with_padding(extent, rules.box_padding, rules.body_size)
    return boxes.at_least(box, _THINNEST * rules.body_size)


@helper
def with_padding(extent: Box, padding: float, body: float) -> Box:
    """A point gets a square the size of a body."""
    if is_point(extent):
        x, y = boxes.centre(extent)
        return boxes.around(x, y, body, body)
    return boxes.grown(extent, padding * _longer_side(extent))


@helper
def similarity(state: State, batch: Batch, pair: Record, as_predicted: bool) -> float:
    """Of a pair's detection and its track, which is as predicted or else as last seen."""
    rules, track, row = state.rules[0], state.tracks[pair.left], state.now[0].first_row + pair.right
    box, last_extent = boxes.load(state.boxes[pair.right]), boxes.load(track.last_extent)
    expected = boxes.load(track.box) if as_predicted else padded(rules, last_extent)
    if rules.similarity == CENTROID:
        return math.exp(-boxes.squared_distance(expected, box) / _centroid_scale(rules))
    dx, dy = _drift(track) if as_predicted else (0.0, 0.0)
    last_pose, pose = state.poses[track.slot], batch.points[row]
    if rules.similarity == OKS:
        total, shared = poses.oks_sum(last_pose, pose, dx, dy, _oks_scale(rules, track, expected))
        return total / shared if shared else 0.0
    # A half-hidden pose has a small box, so also compare just the nodes that both show. One shared
    # point is too little to go by, unless it is all that there is of a pose.
    overlap = boxes.iou(expected, box)
    has_point = is_point(last_extent) or is_point(boxes.load(batch.extents[row]))
    if rules.is_pose and (rules.shares_nodes or has_point):
        before, after, shared = poses.shared_extents(last_pose, pose)
        if shared and (has_point or not (is_point(before) or is_point(after))):
            moved = boxes.moved(padded(rules, before), dx, dy)
            overlap = max(overlap, boxes.iou(moved, padded(rules, after)))
    return overlap


@helper
def neighbourhood(rules: Record, track: Record, has_point: bool) -> Box:
    """A region that every detection touches if it overlaps `track` or can match it.

    `has_point` says whether any detection of the frame is a point.
    """
    predicted, last_extent = boxes.load(track.box), boxes.load(track.last_extent)
    if rules.weakest_match == 0:
        return boxes.grown(predicted, math.inf)
    (dx, dy), (x, y) = _drift(track), boxes.centre(predicted)
    core = boxes.moved(last_extent, dx, dy)
    if rules.similarity == IOU:
        # Far enough for the shared nodes' boxes, which may be squares the size of a body.
        reach = max(rules.box_padding * _longer_side(core), _THINNEST * rules.body_size / 2)
        reach += _THINNEST * rules.body_size if rules.shares_nodes else 0.0
        reach = max(reach, rules.body_size if has_point or is_point(core) else 0.0)
    elif rules.similarity == CENTROID:
        core = (x, y, x, y)
        reach = math.sqrt(-math.log(rules.weakest_match) * _centroid_scale(rules))
    else:
        scale = _oks_scale(rules, track, predicted)
        if rules.looks_back:
            scale = max(scale, _oks_scale(rules, track, padded(rules, last_extent)))
        reach = math.sqrt(-math.log(rules.weakest_match) * scale)
    if rules.looks_back:
        core = boxes.union(core, last_extent)
    if rules.gates_motion:
        across, down = kalman.spread(track.filter, rules.kalman)
        width, height = 2 * math.sqrt(kalman.GATE * across), 2 * math.sqrt(kalman.GATE * down)
        predicted = boxes.union(predicted, boxes.around(x, y, width, height))
    return boxes.union(predicted, boxes.grown(core, reach))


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
def _oks_scale(rules: Record, track: Record, expected: Box) -> float:
    """From the area of the latest pose, grown as its box is `expected` to have grown."""
    extent = boxes.load(track.last_extent)
    last_box, (width, height) = padded(rules, extent), boxes.sides(extent)
    if is_point(extent):
        extent = last_box
    elif min(width, height) < _LEAST_EXTENT:
        extent = boxes.at_least(extent, _THINNEST * rules.body_size)
    area = boxes.area(extent) * boxes.area(expected) / boxes.area(last_box)
    return poses.oks_scale(max(area, 1.0), rules.oks_stddev)


@helper
def _longer_side(box: Box) -> float:
    width, height = boxes.sides(box)
    return max(width, height)


@helper
def is_point(extent: Box) -> bool:
    return _longer_side(extent) < _LEAST_EXTENT
