"""Axis-aligned boxes as (left, top, right, bottom), in pixels. Areas have no +1."""

import math
from typing import TypeAlias

from earmark.arrays import Floats
from earmark.jit import helper

Box: TypeAlias = tuple[float, float, float, float]

EMPTY: Box = (math.inf, math.inf, -math.inf, -math.inf)  # what a union starts from
MISSING: Box = (math.nan, math.nan, math.nan, math.nan)


@helper
def load(values: Floats) -> Box:
    return values[0], values[1], values[2], values[3]


@helper
def store(values: Floats, box: Box) -> None:
    values[0], values[1], values[2], values[3] = box


@helper
def around(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


@helper
def centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


@helper
def sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


@helper
def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


@helper
def moved(box: Box, dx: float, dy: float) -> Box:
    return box[0] + dx, box[1] + dy, box[2] + dx, box[3] + dy


@helper
def grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


@helper
def at_least(box: Box, side: float) -> Box:
    """`box`, widened about its centre wherever it is narrower than `side`."""
    dx, dy = max(side - (box[2] - box[0]), 0.0) / 2, max(side - (box[3] - box[1]), 0.0) / 2
    return box[0] - dx, box[1] - dy, box[2] + dx, box[3] + dy


@helper
def between(a: Box, b: Box, share: float) -> Box:
    """`a` at a `share` of 0, and `b` at 1."""
    left, top = a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])
    return left, top, a[2] + share * (b[2] - a[2]), a[3] + share * (b[3] - a[3])


@helper
def union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


@helper
def touch(a: Box, b: Box) -> bool:
    """Whether two boxes share a point. A NaN box touches nothing."""
    return (a[0] <= b[2]) & (b[0] <= a[2]) & (a[1] <= b[3]) & (b[1] <= a[3])


@helper
def intersection(a: Box, b: Box) -> float:
    """The area that two boxes share."""
    width, height = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    return max(width, 0.0) * max(height, 0.0)


@helper
def iou(a: Box, b: Box) -> float:
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared) if shared > 0 else 0.0


@helper
def squared_distance(a: Box, b: Box) -> float:
    """Between the centres."""
    dx, dy = (a[0] + a[2] - b[0] - b[2]) / 2, (a[1] + a[3] - b[1] - b[3]) / 2
    return dx * dx + dy * dy
