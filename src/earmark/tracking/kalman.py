"""The constant-velocity box filters of SORT (xysr), DeepSORT (xyah) and BoT-SORT (xywh).

All their noise is diagonal, so each is four independent position-velocity filters, and one piece
of code serves the three. A filter is a (4, 5) array: a row for each coordinate, holding its value,
its velocity, and the three distinct entries of their covariance.
"""

import math

import numpy as np

from earmark.arrays import Floats
from earmark.geometry import boxes
from earmark.geometry.boxes import Box
from earmark.jit import helper

# After the centre: width and height; aspect ratio and height; area and aspect ratio.
KINDS = ("xywh", "xyah", "xysr")
XYWH, XYAH, XYSR = range(3)

GATE = 5.9915  # 95% of true centres have a smaller `squared_deviation`: χ² with 2 degrees

SHAPE = (4, 5)
VALUE, VELOCITY, VALUE_VARIANCE, COVARIANCE, VELOCITY_VARIANCE = range(5)

# Each noise term's variance is (_RELATIVE[term] · a side of the box)² + _FIXED[kind, term].
# The constants are those published with each tracker.
_FIRST_VALUE, _FIRST_VELOCITY, _STEP_VALUE, _STEP_VELOCITY, _MEASUREMENT = range(5)
_RELATIVE = np.array([2 / 20, 10 / 160, 1 / 20, 1 / 160, 1 / 20])
_FIXED = np.zeros((3, 5, 4))
_FIXED[XYAH, :, 2] = np.square([0.01, 1e-5, 0.01, 1e-5, 0.1])
_FIXED[XYSR] = [
    [10.0, 10.0, 10.0, 10.0],
    [1e4, 1e4, 1e4, 0.0],  # the aspect ratio has no velocity
    [1.0, 1.0, 1.0, 1.0],
    [0.01, 0.01, 1e-4, 0.0],
    [1.0, 1.0, 10.0, 10.0],
]


@helper
def start(state: Floats, kind: int, box: Box) -> None:
    measured = _measurement(kind, box)
    lengths = _lengths(kind, measured[2], measured[3])
    for i in range(4):
        state[i, VALUE], state[i, VELOCITY], state[i, COVARIANCE] = measured[i], 0.0, 0.0
        state[i, VALUE_VARIANCE] = _noise(kind, _FIRST_VALUE, i, lengths[i])
        state[i, VELOCITY_VARIANCE] = _noise(kind, _FIRST_VELOCITY, i, lengths[i])


@helper
def predict(state: Floats, kind: int) -> None:
    """Advance one step."""
    lengths = _lengths(kind, state[2, VALUE], state[3, VALUE])
    for i in range(4):
        if i >= 2 and state[i, VALUE] + state[i, VELOCITY] <= 0:  # a size must stay positive
            state[i, VELOCITY] = 0.0
        state[i, VALUE] += state[i, VELOCITY]
        cross, velocity = state[i, COVARIANCE], state[i, VELOCITY_VARIANCE]
        state[i, VALUE_VARIANCE] += 2 * cross + velocity + _noise(kind, _STEP_VALUE, i, lengths[i])
        state[i, COVARIANCE] += velocity
        state[i, VELOCITY_VARIANCE] += _noise(kind, _STEP_VELOCITY, i, lengths[i])


@helper
def update(state: Floats, kind: int, box: Box, doubt: float) -> None:
    """Absorb an observed box, whose variance is `doubt` times the usual."""
    measured = _measurement(kind, box)
    lengths = _lengths(kind, state[2, VALUE], state[3, VALUE])
    for i in range(4):
        noise = doubt * _noise(kind, _MEASUREMENT, i, lengths[i])
        variance, cross = state[i, VALUE_VARIANCE], state[i, COVARIANCE]
        precision, innovation = 1 / (variance + noise), measured[i] - state[i, VALUE]
        state[i, VALUE] += variance * precision * innovation
        state[i, VELOCITY] += cross * precision * innovation
        state[i, VALUE_VARIANCE] = variance * precision * noise
        state[i, COVARIANCE] = cross * precision * noise
        state[i, VELOCITY_VARIANCE] -= cross * precision * cross


@helper
def spread(state: Floats, kind: int) -> tuple[float, float]:
    """The variances, in x and y, of where the next centre will be observed."""
    lengths = _lengths(kind, state[2, VALUE], state[3, VALUE])
    across = state[0, VALUE_VARIANCE] + _noise(kind, _MEASUREMENT, 0, lengths[0])
    return across, state[1, VALUE_VARIANCE] + _noise(kind, _MEASUREMENT, 1, lengths[1])


@helper
def squared_deviation(state: Floats, kind: int, x: float, y: float) -> float:
    """The squared Mahalanobis distance of an observed centre."""
    (across, down), dx, dy = spread(state, kind), x - state[0, VALUE], y - state[1, VALUE]
    return dx * dx / across + dy * dy / down


@helper
def box_of(state: Floats, kind: int) -> Box:
    """The estimated box, at least a pixel each way."""
    width, height = state[2, VALUE], state[3, VALUE]
    if kind == XYAH:
        width *= max(height, 1.0)
    elif kind == XYSR:
        area, ratio = max(width, 1.0), max(height, 1e-6)
        width, height = math.sqrt(area * ratio), math.sqrt(area / ratio)
    return boxes.around(state[0, VALUE], state[1, VALUE], max(width, 1.0), max(height, 1.0))


@helper
def _measurement(kind: int, box: Box) -> Box:
    (x, y), (width, height) = boxes.centre(box), boxes.sides(box)
    width, height = max(width, 1.0), max(height, 1.0)
    if kind == XYAH:
        return x, y, width / height, height
    if kind == XYSR:
        return x, y, width * height, width / height
    return x, y, width, height


@helper
def _lengths(kind: int, third: float, fourth: float) -> Box:
    """The side of the box that each coordinate's noise grows with."""
    width, height = max(third, 1.0), max(fourth, 1.0)
    if kind == XYAH:
        return height, height, 0.0, height
    if kind == XYSR:
        return 0.0, 0.0, 0.0, 0.0
    return width, height, width, height


@helper
def _noise(kind: int, term: int, coordinate: int, length: float) -> float:
    deviation = _RELATIVE[term] * length
    return deviation * deviation + _FIXED[kind, term, coordinate]
