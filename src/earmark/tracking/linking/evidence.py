"""What linking knows about a video's detections."""

import math
from typing import NamedTuple

import numpy as np

from earmark import limits
from earmark.arrays import Bools, Floats, Ints, Records, Singles, records
from earmark.detections import Detections
from earmark.geometry import boxes
from earmark.geometry.neighbours import overlaps
from earmark.jit import helper, kernel
from earmark.tracking.appearance.score import OVERLAP, QUERY
from earmark.tracking.calibration import Calibration, scores_for, steps
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.mot.similarity import with_padding

TOLERANCE = 1e-9  # in comparing margins

LEAST_SPEED = 0.05  # body sizes a step: resting animals must not close the distance gate
_STRIDES = 3.0  # the gate allows this many times the calibrated speed
_STRAIGHT_STEPS = 10  # after which an animal is taken to wander

_SCALES = np.dtype(
    [
        ("body", "f8"),
        ("speed", "f8"),  # pixels a step. Infinite if it is not known.
        ("buffer", "i8"),  # a longer gap, in steps, splits an identity into tracklets
        ("ungated", "i8"),  # after a longer gap an animal may be anywhere
        ("arena", "f8"),  # the diagonal of the box around all tracked centres
    ]
)


class Evidence(NamedTuple):
    """From `frames` to `is_clear`, each column has a value for each row."""

    frames: Ints  # the place of its frame among the video's frames
    steps: Ints
    extents: Floats
    centres: Floats
    scores: Floats
    vectors: Singles
    is_clear: Bools  # its vector is fit for a gallery. None is, unless appearance can link.
    thresholds: Floats  # by the length of a query: the least link score
    margins: Floats  # and the least lead, which is infinite for a query too short to decide
    scales: Records  # one _SCALES


def gather(
    d: Detections, is_tracked: Bools, params: MOTParams, calibration: Calibration
) -> tuple[Evidence, Ints]:
    """Also returns the (2, pairs) rows whose boxes overlap, if appearance can link."""
    c, gates, body = calibration, calibration.gates, max(calibration.body_size, 1.0)
    gaps, frames = np.diff(d.frames, prepend=d.frames[:1]), d.frame_positions
    centres, scores = d.centres, scores_for(d, params, c)
    thresholds, margins = np.full((2, QUERY + 1), np.inf)
    vectors, is_clear = np.zeros((len(d), 0), np.float32), np.zeros(len(d), bool)
    pairs = np.zeros((2, 0), np.int64)
    if gates.appearance_for_linking:
        thresholds[1:] = gates.link_thresh_by_len
        margins[1:] = [math.inf if m is None else m for m in gates.link_margin_by_len]
        vectors, pairs = d.unit_vectors, _overlapping(d, params.box_padding, body)
        is_clear = d.has_vector & (scores >= params.track_high_threshold)
        is_clear &= 2 * d.n_visible >= d.n_nodes
        is_clear[pairs.ravel()] = False

    scales = records(1, _SCALES)
    speed = math.inf if c.step_p95 is None else max(c.step_p95, LEAST_SPEED * body)
    seen = np.append(centres[is_tracked & (d.n_visible > 0)].T, [[np.nan]] * 2, axis=1)
    arena = np.hypot(*(np.fmax.reduce(seen, axis=1) - np.fmin.reduce(seen, axis=1)))
    scales[0] = (
        body,
        speed,
        min(params.track_buffer, limits.LINKING_BUFFER),
        params.link_spatial_gate_frames,
        np.fmax(arena, body),
    )
    times = steps(gaps, c.time_base, c.frame_step).cumsum()[frames]
    columns = frames, times, d.boxes, centres, scores, vectors, is_clear
    return Evidence(*columns, thresholds, margins, scales), pairs


def _overlapping(d: Detections, padding: float, body: float) -> Ints:
    padded = np.empty_like(d.boxes)
    _pad(d.boxes, padding, body, padded)
    rows, others, ious = overlaps(d.offsets, padded, d.offsets, padded)
    return np.array([rows, others])[:, (rows < others) & (ious >= OVERLAP)]


@kernel
def _pad(extents: Floats, padding: float, body: float, padded: Floats) -> None:
    for row in range(len(extents)):
        boxes.store(padded[row], with_padding(boxes.load(extents[row]), padding, body))


@helper
def reach(body: float, speed: float, gap: int) -> float:
    """How far an animal may have gone in `gap` steps: the radius of the distance gate."""
    return body + _STRIDES * speed * min(gap, math.sqrt(_STRAIGHT_STEPS * gap))


@helper
def separation(e: Evidence, a: int, b: int) -> float:
    return math.hypot(e.centres[a, 0] - e.centres[b, 0], e.centres[a, 1] - e.centres[b, 1])
