"""From a video's trials to its appearance thresholds. The constants are sleap-nn's."""

import logging
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Singles, quantiles
from earmark.detections import Detections
from earmark.geometry import boxes
from earmark.geometry.vectors import cosine
from earmark.jit import kernel
from earmark.tracking.anchors import are_duplicates
from earmark.tracking.appearance import trials
from earmark.tracking.appearance.score import GALLERY

log = logging.getLogger(__name__)

_LEAST_TRIALS = 100
_LEAST_RANK1 = 0.95
_LEAST_ASSOCIATION_MARGIN = 0.02
_LINK_MARGINS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2)
_LINK_PRECISION, _LEAST_LINK_RECALL = 0.99, 0.2
_MOST_COLLISIONS = 0.05
_MOST_PAIRS = 1_000_000  # that are checked for collisions


class Memory(NamedTuple):
    """What a tracker remembers of an animal's looks. The trials use the same."""

    gallery: int  # vectors
    ema_alpha: float
    track_buffer: int


@dataclass(frozen=True)
class Gates:
    """The field names are those of the provenance record. None stands for not measured."""

    status: str = "skipped"  # or "no_vectors", "insufficient" or "ok"
    n_trials: int = 0
    assoc_rank1: float | None = None  # how often the moving average picks the right animal
    m_assoc: float | None = None  # the lead that it then has, at least
    ema_cos_gate: float | None = None  # what few wrong animals reach
    gallery_cos_gate: float | None = None
    mu_pos: float | None = None  # the typical cosine of the right animal
    mu_neg: float | None = None  # and of a wrong one
    link_thresh: float | None = None
    link_margin: float | None = None
    link_recall: float | None = None
    link_thresh_by_len: tuple[float, ...] = ()
    link_margin_by_len: tuple[float | None, ...] = ()
    neg_collision_rate: float | None = None
    appearance_for_association: bool = False
    appearance_for_linking: bool = False

    @property
    def verdict(self) -> str:
        """Why appearance is, or is not, used for association."""
        if self.status == "ok":
            return f"the vectors pick the right animal in {self.assoc_rank1:.1%} of trials"
        return {
            "skipped": "the video was not calibrated",
            "no_vectors": "the video has no usable vectors",
            "insufficient": "too few moments show several animals well apart",
        }[self.status]


def measure_gates(detections: Detections, steps: Ints, anchors: Ints, memory: Memory) -> Gates:
    """`steps` and `anchors` have each row's time, and its anchor or -1."""
    d = detections
    if (
        d.vectors is not None
        and (unusable := ~d.has_vector & ~np.isnan(d.vectors[:, :1]).all(1)).any()
    ):
        log.warning(
            "%d vectors are all zeros, not finite or of another length, and are not used.",
            unusable.sum(),
        )
    if not d.has_vector.any():
        return Gates("no_vectors")
    rows = np.flatnonzero(d.has_vector & (anchors >= 0))
    rows = rows[np.argsort(anchors[rows], kind="stable")]
    offsets = np.append(np.flatnonzero(np.diff(anchors[rows], prepend=-1)), len(rows))
    anchored = trials.Anchored(d.unit_vectors, rows, steps[rows], offsets)

    near = trials.draw(anchored, 1, memory.gallery)
    if len(near.starts) < _LEAST_TRIALS:
        return Gates("insufficient", len(near.starts))
    average, best, newest = trials.association_cosines(anchored, near, *memory[:2])
    starts = near.starts
    leads, rivals = (
        average[starts] - _best_without(average, starts, starts),
        np.delete(average, starts),
    )
    rank1 = float((leads > 0).mean())
    return Gates(
        status="ok",
        n_trials=len(starts),
        assoc_rank1=rank1,
        m_assoc=max(_LEAST_ASSOCIATION_MARGIN, quantiles(leads, 0.1)[0]),
        ema_cos_gate=quantiles(rivals, 0.95)[0],
        gallery_cos_gate=quantiles(np.delete(best, starts), 0.95)[0],
        mu_pos=quantiles(average[starts], 0.5)[0],
        mu_neg=quantiles(rivals, 0.5)[0],
        neg_collision_rate=_collision_rate(d, quantiles(newest[starts], 0.05)[0]),
        appearance_for_association=rank1 >= _LEAST_RANK1,
        **_link_gates(anchored, max(memory.track_buffer, 1)),
    )


def _best_without(scores: Floats, starts: Ints, columns: Ints) -> Floats:
    """Each trial's best score, leaving out one of its `columns`."""
    others = scores.copy()
    others[columns] = -np.inf
    return np.maximum.reduceat(others, starts)


def _link_gates(anchored: trials.Anchored, gap: int) -> dict[str, Any]:
    far = trials.draw(anchored, gap, GALLERY)
    if len(far.starts) < _LEAST_TRIALS:
        return {}
    by_length = trials.link_scores(anchored, far, GALLERY)
    thresholds, margins, recalls = zip(*(_link_gate(s, far.starts) for s in by_length), strict=True)
    return {
        "link_thresh": thresholds[-1],
        "link_margin": margins[-1],
        "link_recall": recalls[-1],
        "link_thresh_by_len": thresholds,
        "link_margin_by_len": margins,
        "appearance_for_linking": (recalls[-1] or 0) >= _LEAST_LINK_RECALL,
    }


def _link_gate(scores: Floats, starts: Ints) -> tuple[float, float | None, float | None]:
    """The threshold, the least margin that is precise enough, and the recall with those."""
    threshold = quantiles(np.delete(scores, starts), 0.99)[0]
    best, counts = np.maximum.reduceat(scores, starts), np.diff(starts, append=len(scores))
    tops = np.flatnonzero(scores == best.repeat(counts))
    leads = best - _best_without(scores, starts, tops[np.searchsorted(tops, starts)])
    is_right = (scores[starts] == best) & (leads > 0)
    for margin in _LINK_MARGINS:
        is_accepted = (best >= threshold) & (leads >= margin)
        if is_accepted.any() and is_right[is_accepted].mean() >= _LINK_PRECISION:
            return threshold, margin, float((is_accepted & is_right).mean())
    return threshold, None, None


def _collision_rate(d: Detections, alike: float) -> float | None:
    """How often two animals on one frame are as `alike` as one animal is from step to step."""
    every = math.ceil(np.square(np.diff(d.offsets)).sum() / 2 / _MOST_PAIRS)
    extents = np.where(d.has_vector[:, None], d.boxes, np.nan)
    hits, pairs = _collide(d.offsets, extents, d.unit_vectors, every, alike)
    if hits > _MOST_COLLISIONS * pairs:
        log.warning(
            "The embedding may encode class/sex rather than identity: %.0f%% of pairs of animals "
            "look as alike as one animal does from frame to frame. Train it on identities, or "
            "rely on position and --max_tracks.",
            100 * hits / pairs,
        )
    return hits / pairs if pairs else None


@kernel
def _collide(
    offsets: Ints, extents: Floats, vectors: Singles, every: int, alike: float
) -> tuple[int, int]:
    hits = pairs = 0
    for frame in range(0, len(offsets) - 1, every):
        for a in range(offsets[frame], offsets[frame + 1]):
            for b in range(offsets[frame], a):
                first, second = boxes.load(extents[a]), boxes.load(extents[b])
                if not math.isnan(first[0] + second[0]) and not are_duplicates(
                    boxes.at_least(first, 1.0), boxes.at_least(second, 1.0)
                ):
                    hits, pairs = hits + (cosine(vectors[a], vectors[b]) >= alike), pairs + 1
    return hits, pairs
