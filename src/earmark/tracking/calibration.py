"""Per-video calibration: the scales of size, time and score that thresholds are relative to."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints, quantiles
from earmark.detections import Detections
from earmark.tracking.anchors import survey
from earmark.tracking.appearance.gates import Gates, Memory, measure_gates
from earmark.tracking.mot.params import MOTParams

# Sizing an animal that is only a point, with sleap-nn's constants. Lengths are in pixels.
_STRIDES_PER_BODY = 8.0
_SMALLEST_BODY = 16.0
_DEFAULT_BODY = 50.0

_SCORE_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_SMALLEST_NORMALIZER = 1e-6


@dataclass(frozen=True)
class Calibration:
    """The field names are those of the provenance record. Lengths are in pixels."""

    n_frames: int
    n_detections: int  # with a visible node
    frame_step: int  # the most common gap between frames
    regular_stride: bool
    time_base: str  # "frames" or "steps"
    body_size: float  # the diagonal of an animal's box
    body_size_source: str  # "override", "measured", "motion", "nn_distance" or "default"
    nn_distance: float
    step_p95: float | None
    step_p99: float | None
    score_quantiles: list[float]
    n_anchors: int
    gates: Gates

    def as_dict(self) -> dict[str, Any]:
        values = asdict(self)
        gates = values.pop("gates")
        return values | {n: list(v) if isinstance(v, tuple) else v for n, v in gates.items()}

    @property
    def score_normalizer(self) -> float:
        """What this video's confident detections score."""
        return max(self.score_quantiles[-1], _SMALLEST_NORMALIZER) if self.score_quantiles else 1.0


def calibrate(
    detections: Detections,
    score_mode: str = "auto",
    time_base: str = "auto",
    body_size: float | None = None,
    memory: Memory | None = None,
) -> Calibration:
    """Measure a video, and with a `memory` its vectors. A given time base or size stands."""
    gaps = np.diff(detections.frames, prepend=detections.frames[:1])
    frame_step, is_regular = usual_gap(*np.unique(gaps[1:], return_counts=True))
    if time_base == "auto":
        time_base = "frames" if is_regular else "steps"

    times, gates = steps(gaps, time_base, frame_step).cumsum(), Gates()
    spacing, strides, anchors = survey(detections, times)
    if memory:
        gates = measure_gates(detections, times[detections.frame_positions], anchors, memory)
    step_p95, step_p99 = quantiles(strides, 0.95, 0.99) or (None, None)
    source = "override"
    if body_size is None:
        body_size, source = _body_size(detections, step_p99, spacing)
    # User instances all score 1, which says nothing about the detector.
    is_valid = detections.n_visible > 0
    is_predicted = is_valid & ~detections.is_user
    scores = confidences(detections, score_mode)[is_predicted if is_predicted.any() else is_valid]
    return Calibration(
        n_frames=len(detections.frames),
        n_detections=int(is_valid.sum()),
        frame_step=frame_step,
        regular_stride=is_regular,
        time_base=time_base,
        body_size=body_size,
        body_size_source=source,
        nn_distance=body_size if spacing is None else spacing,
        step_p95=step_p95,
        step_p99=step_p99,
        score_quantiles=quantiles(scores, *_SCORE_QUANTILES),
        n_anchors=int((anchors == np.arange(len(anchors))).sum()),
        gates=gates,
    )


def calibrate_for(detections: Detections, params: MOTParams) -> Calibration:
    p = params
    memory = Memory(p.gallery, p.ema_alpha, p.track_buffer) if p.reads_vectors else None
    return calibrate(detections, p.score_mode, p.time_base, p.body_size, memory)


def scores_for(
    detections: Detections, params: MOTParams, calibration: Calibration | None
) -> Floats:
    """The scores that the thresholds apply to. Only a `calibration` can normalize them."""
    scores = confidences(detections, params.score_mode)
    if calibration and params.normalize_scores:
        return np.minimum(scores / calibration.score_normalizer, 1.0)
    return scores


def usual_gap(sizes: Ints, counts: Ints) -> tuple[int, bool]:
    """The most common of the sorted gap `sizes`, and whether at least half the gaps have it."""
    is_regular = bool(2 * counts.max(initial=0) >= counts.sum())
    return int(sizes[counts.argmax()]) if len(sizes) else 1, is_regular


def frame_steps(frames: Ints) -> Ints:
    """The time of each frame on the automatic time base, which needs no other calibration."""
    gaps = np.diff(frames, prepend=frames[:1])
    frame_step, is_regular = usual_gap(*np.unique(gaps[1:], return_counts=True))
    return steps(gaps, "frames" if is_regular else "steps", frame_step).cumsum()


def steps(gaps: Ints, time_base: str, frame_step: int) -> Ints:
    """How many steps of time each of the `gaps` between frames counts for: at least one."""
    if time_base == "steps":
        return np.ones_like(gaps)
    return np.maximum(np.round(gaps / frame_step), 1).astype(np.int64)


def confidences(detections: Detections, score_mode: str) -> Floats:
    """One score in [0, 1] for each detection.

    "auto" prefers the mean node score, since some models' instance scores are sums over nodes.
    """
    if score_mode == "none":
        return np.ones(len(detections))
    scores = detections.scores
    if score_mode == "auto":
        means = detections.mean_point_scores
        scores = np.where(np.isnan(means) | (means == 0), scores, means)
    return np.where(np.isfinite(scores) & ~detections.is_user, scores.clip(0, 1), 1.0)


def _body_size(
    detections: Detections, step_p99: float | None, spacing: float | None
) -> tuple[float, str]:
    left, top, right, bottom = detections.boxes.T
    width, height = np.maximum(right - left, 1), np.maximum(bottom - top, 1)
    diagonals = np.sqrt(width * width + height * height)[detections.n_visible >= 2]
    if len(diagonals):
        return quantiles(diagonals, 0.5)[0], "measured"
    if step_p99 is not None:
        size = max(_STRIDES_PER_BODY * step_p99, _SMALLEST_BODY)
        return size if spacing is None else min(size, spacing), "motion"
    return (_DEFAULT_BODY, "default") if spacing is None else (spacing, "nn_distance")
