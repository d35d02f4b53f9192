"""Learning a video's `Model` from its own tracks."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, Singles, records
from earmark.detections import Detections
from earmark.geometry.poses import visible_nodes
from earmark.tracking.calibration import Calibration, confidences, steps
from earmark.tracking.offline import company, habits, motion
from earmark.tracking.offline.bodies import Bodies, bodies_of
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.habits import Cue
from earmark.tracking.offline.links import APART, ROW, Model
from earmark.tracking.offline.looks import lasting_features
from earmark.tracking.offline.motion import LONGEST_GAP

# Outline and posture go wrong together, and for several frames on end. Half of each is believed.
_SHAPE_WEIGHT = 0.5
_VECTOR_WEIGHT = 1.0
_POSTURE_CUES, _VECTOR_CUES = 2, 4  # the most of each. Every cue costs as much as the position.
_LOOK_UNIT = 900.0  # a feature's jitter is to this as a position's is to a body

# The fit measures jitter, but in contact a detector is also biased, towards the other animal.
_CONTACT_BIAS = 2.0  # added to the logarithm of the noise there
_CONTACT_RANGE = 0.5  # body sizes within which an animal may hide another

_FEWEST_MISSES = 0.02  # the share of links that may skip a frame, even if none was seen to
_GAP_POWER = 1.5  # by which longer gaps are rarer
_HIDDEN_COST = 0.3  # nats for each step behind another animal, if their number is known
# If it is not, a gap of more than a few steps may be one animal's leaving and another's coming.
_BRIEF = 4  # steps
_ABSENCE_COSTS = ((4.0,), (1.0,))  # nats more for such a gap: in the open, and in contact

_LEAST_SCORE = 1e-12  # so that scores of 0 throughout are all usual ones
_USUAL_STAY = 800.0  # steps for which an animal is taken to stay in view
_EDGE_MARGINS = (0.0, 0.2, 0.5, 1.5)  # body sizes from the edge of the picture
_EDGE_COSTS = (-2.5, -1.5, 0.0, 0.5)  # nats more for starting or ending there
_EDGE_STEPS = 4  # an animal is as near the edge as it can get in so many
_LEAST_PICTURE = 3.0  # body sizes

_LEAST_CONFIDENCE = 0.01
_LEAST_ARENA, _LEAST_SPREAD = 0.2, 0.001  # variances in units, of places and of other cues
_FRAGMENT = 0.5  # with under this share of the usual nodes, a pose may be a stray limb
_WILD = 0.001  # the share of values at each extreme that may be wild
_LEAST_NODE_STEP = 1e-4  # in units
_NODE_SLACK, _NODE_GROWTH = 2.0, 1.5  # the factor on its median, and the power of the gap


class Video(NamedTuple):
    """What stays the same from one round of learning to the next."""

    detections: Detections  # each with a visible node
    bodies: Bodies
    frames: Ints  # each row's, counting only frames that have rows
    rows: Records  # ROW
    max_tracks: int | None


def describe(d: Detections, given: Ints, max_tracks: int | None, calibration: Calibration) -> Video:
    """There must be a row, and each must have a visible node."""
    rows, scores = records(len(d), ROW), confidences(d, "auto")
    times = steps(
        np.diff(d.frames, prepend=d.frames[:1]), "frames", calibration.frame_step
    ).cumsum()
    rows.time, rows.given = times[d.frame_positions], given
    scores += _LEAST_SCORE
    usual = np.median(scores if d.is_user.all() else scores[~d.is_user])
    wholeness = np.minimum(d.n_visible / (_FRAGMENT * np.median(d.n_visible)), 1)
    rows.confidence = (np.minimum(scores / usual, 1) * wholeness).clip(_LEAST_CONFIDENCE)
    frames = np.cumsum(np.diff(d.frame_idx, prepend=d.frame_idx[0]) > 0, dtype=np.int64)
    return Video(d, bodies_of(d, calibration.body_size), frames, rows, max_tracks)


def learn(video: Video, chains: Chains) -> Model:
    """The model's beliefs are left unset."""
    rows, sample, cues = video.rows, habits.sample_of(chains, video.rows.time), _cues(video, chains)
    fits = [habits.fit(cue, sample) for cue in cues]
    if not video.bodies.outlines:
        # A bare point has no heading to carry it through a contact, where its small steps mislead.
        # Half of its say goes to a view that is blurred by one step, and sees the broad course.
        sharp = cues[0] = cues[0]._replace(weight=0.5)
        cues.append(sharp._replace(blur=sharp.units * np.exp(fits[0].speed)))
        fits.append(fits[0])
    seen, laws = np.empty((len(rows), len(cues)), motion.SIGHTING), np.empty(len(cues), motion.LAW)
    for index, (cue, fitted) in enumerate(zip(cues, fits, strict=True)):
        fitted = fitted._replace(contact_noise=fitted.contact_noise + _CONTACT_BIAS)
        seen[:, index], laws[index] = habits.sightings(cue, fitted), habits.law_of(fitted)[0]

    rows.contact = 1 / (1 + (cues[0].clearances / _CONTACT_RANGE) ** 4)
    rows.end_cost = _end_costs(video, chains)
    # A link is weighed against an animal anywhere: in any place, of any shape and look.
    gap_scores = _gap_scores(video, chains) + cues[0].weight * np.log(_room(cues[0], _LEAST_ARENA))
    gap_scores += sum(cue.weight * np.log(_room(cue, _LEAST_SPREAD)) for cue in cues[1:])
    beliefs = np.zeros((len(rows) + 1, len(cues)), motion.BELIEF)
    offsets = np.searchsorted(video.frames, np.arange(video.frames[-1] + 2))
    weights = np.array([cue.weight for cue in cues])
    return Model(offsets, rows, seen, beliefs, laws, weights, *_nodes(video, sample), gap_scores)


def _cues(video: Video, chains: Chains) -> list[Cue]:
    d, bodies, frames, rows, _ = video
    flaws = np.column_stack([1 - rows.confidence, bodies.contortion])
    at = company.steadied(bodies, frames, chains)
    clearances = company.clearances(bodies, frames, chains)
    position = Cue(at, bodies.sizes**2, bodies.blur, flaws, clearances, 1.0)
    cues = [position]
    cues += [position._replace(at=at, blur=b, weight=_SHAPE_WEIGHT) for at, b in bodies.outlines]

    def looks(features: Singles, missing: Floats, most: int, weight: float) -> list[Cue]:
        units = np.full(len(d), _LOOK_UNIT)
        return [
            Cue(at, units, missing * np.var(at), flaws, clearances, weight)
            for at in lasting_features(features, missing < 1, chains, most)
        ]

    if bodies.postures is not None:
        cues += looks(bodies.postures, 1 - d.n_visible / d.n_nodes, _POSTURE_CUES, _SHAPE_WEIGHT)
    if d.has_vector.any():
        missing = np.where(d.has_vector, 0.0, 1.0)
        cues += looks(d.unit_vectors, missing, _VECTOR_CUES, _VECTOR_WEIGHT)
    return cues


def _nodes(video: Video, sample: habits.Sample) -> tuple[Floats, Floats]:
    """The model's `poses` and `node_steps`."""
    d, rows = video.detections, sample.rows
    poses = d.points if d.n_nodes > 2 else np.empty((len(d), 0, 2))
    points = np.where(visible_nodes(poses[rows])[..., None], poses[rows], np.nan)
    moved = (np.diff(points, axis=0) ** 2).sum(-1) / video.bodies.sizes[rows[1:], None] ** 2
    moved = moved[sample.follows[1:, None] & np.isfinite(moved)]
    usual = max(np.median(moved), _LEAST_NODE_STEP) if len(moved) else APART
    growth = np.arange(LONGEST_GAP + 1.0) ** _NODE_GROWTH
    return poses, np.minimum(_NODE_SLACK * usual * growth, APART)


def _room(cue: Cue, least: float) -> float:
    """The area over which a cue's values are spread: the exponential of a Gaussian's entropy."""
    spread = sum(v.clip(*_bounds(v)).var() for v in (cue.at.real, cue.at.imag))
    return float(np.pi * np.e * (spread + least * cue.units.mean()))


def _bounds(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [_WILD, 1 - _WILD], method="nearest")
    return low, high


def _gap_scores(video: Video, chains: Chains) -> Floats:
    tails, heads = chains.links()
    skips = video.rows.time[heads] - video.rows.time[tails] > 1
    misses = np.clip(skips.sum() / max(len(skips), 1), _FEWEST_MISSES, 0.5)
    unseen = np.arange(-1.0, LONGEST_GAP).clip(0)
    chances = np.maximum(unseen, 1) ** -_GAP_POWER
    scores = np.log(np.where(unseen > 0, misses * chances / chances[2:].sum(), 1 - misses))
    if video.max_tracks:
        return np.stack([scores, np.maximum(scores, scores[1] - _HIDDEN_COST * unseen)])
    return scores - np.interp(unseen, (1, _BRIEF), (0, 1)) * _ABSENCE_COSTS


def _end_costs(video: Video, chains: Chains) -> Floats:
    """Animals come and go at the edge of the picture, unless their number is known."""
    crowd = len(video.rows) / (video.frames[-1] + 1)  # the more there are, the more newcomers
    cost, sizes = np.log(_USUAL_STAY) - np.log(crowd) / 2, video.bodies.sizes
    # The picture is taken to end where the detections do, if they cover enough of it.
    sides = video.detections.boxes.T * np.c_[[1, 1, -1, -1]]
    edges = np.array([_bounds(side)[0] for side in sides])
    if video.max_tracks or -(edges[:2] + edges[2:]).min() < _LEAST_PICTURE * np.median(sizes):
        return np.full(len(sizes), cost)
    rows = np.arange(len(sizes))
    early, late = (np.where(side < 0, rows, side) for side in chains[:2])
    elapsed = np.maximum(video.rows.time[late] - video.rows.time[early], 1)
    reach = _EDGE_STEPS * (video.bodies.centres[late] - video.bodies.centres[early]) / elapsed
    margins = sides - edges[:, None] - abs(np.stack([reach.real, reach.imag] * 2))
    return cost + np.interp(margins.min(0) / sizes, _EDGE_MARGINS, _EDGE_COSTS)
