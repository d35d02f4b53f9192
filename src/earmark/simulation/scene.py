"""A simulated recording: the true poses, and what a flawed detector makes of them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.detections import NO_TRACK, Detections
from earmark.simulation.body import body_plan, outline_masks, placed
from earmark.simulation.motion import Paths, wander

_EPISODE_FRAMES = 20  # how long hiding or a reflection lasts, on average
_MERGE_GAP = 0.35  # body lengths under which a detector may see two animals as one
_CONTACT_GAP = 0.7  # body lengths under which its confidence falls
_MIRROR_GAP = 1.5  # body lengths from a side wall within which an animal can be reflected


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """What to simulate. Rates are shares of the occasions on which the event could happen."""

    frames: int = 300
    animals: int = 4
    nodes: int = 5
    body: float = 40.0  # length in pixels
    room: float = 5.0  # side of each animal's share of the arena, in body lengths
    speed: float = 0.06  # body lengths a frame
    bounces: float = 0.5  # the other meetings are crossings
    hiding: float = 0.0
    jitter: float = 0.01  # the detector's error, in body lengths
    misses: float = 0.0
    missing_nodes: float = 0.0
    merges: float = 0.0
    reflections: float = 0.0
    vector_length: int = 0  # 0 for no re-identification vectors
    vector_noise: float = 0.3  # relative to what is particular to the animal
    vector_drift: float = 0.0  # how far an animal's looks wander in a frame, on the same scale
    missing_vectors: float = 0.0
    masks: bool = False
    shades: float = 0.0  # grey levels between the darkest shell and the palest, in the video

    @property
    def arena(self) -> int:
        """The side of the picture in pixels, in whole blocks for video encoders."""
        return 16 * math.ceil(self.body * self.room * math.sqrt(self.animals) / 16)


class Scene(NamedTuple):
    scenario: Scenario
    node_names: list[str]
    edges: list[tuple[int, int]]
    paths: Paths
    truth: Detections  # on the tracks 0 to animals - 1, without the animals in hiding
    detections: Detections  # untracked, in random order within each frame
    identities: Ints  # the animal behind each detection, or -1 for a reflection
    masks: Detections | None  # row for row with `detections`, if the scenario asks for them
    true_masks: Detections | None  # and with `truth`


def simulate(scenario: Scenario, seed: int = 0) -> Scene:
    """The same scenario and seed always give the same scene."""
    s, rng = scenario, np.random.default_rng(seed)
    paths = wander(rng, s.frames, s.animals, s.arena / s.body, s.speed, s.bounces)
    node_names, edges, plan = body_plan(s.nodes)
    present = ~_episodes(rng, paths.x.shape, s.hiding)
    frame, animal = np.nonzero(present)
    x, y, heading = paths.x[present], paths.y[present], paths.heading[present]
    truth = Detections(
        frame,
        placed(plan, x, y, heading) * s.body,
        tracks=animal,
        track_names=[f"animal_{n}" for n in range(s.animals)],
        frames=np.arange(s.frames),
    )
    detected = _detect(rng, s, paths, present, plan)
    return Scene(s, node_names, edges, paths, truth, *detected, _outlines(s, truth, x, y, heading))


def _detect(
    rng: np.random.Generator, s: Scenario, paths: Paths, present: Bools, plan: Floats
) -> tuple[Detections, Ints, Detections | None]:
    shape, side = present.shape, s.arena / s.body
    times, animals = np.meshgrid(*map(np.arange, shape), indexing="ij")
    other = (times, paths.nearest)
    gap = np.where(present[other], paths.gap, np.inf)
    confidence = rng.uniform(0.8, 1.0, shape) * np.clip(gap / _CONTACT_GAP, 0.4, 1.0)

    # Of two merged animals, the lower-numbered is seen, halfway between them.
    merged = present & (gap < _MERGE_GAP) & (rng.random(shape) < s.merges)
    merged &= (paths.nearest[other] == animals) & (animals < paths.nearest)
    seen = present & (rng.random(shape) >= s.misses)
    seen[times[merged], paths.nearest[merged]] = False
    x, y = (np.where(merged, (v + v[other]) / 2, v) for v in (paths.x, paths.y))

    # Reflections lie in a mirror that stands a little inside the left or the right wall.
    wall = np.where(x < side / 2, 0.25, side - 0.25)
    mirrored = present & (abs(x - wall) < _MIRROR_GAP) & _episodes(rng, shape, s.reflections)

    def rows(real: np.ndarray, reflected: np.ndarray) -> np.ndarray:
        return np.concatenate([real[seen], reflected[mirrored]])

    frame = rows(times, times)
    order = np.argsort(frame + rng.random(len(frame)))
    x, y = rows(x, 2 * wall - x)[order], rows(y, y)[order]
    heading = rows(paths.heading, math.pi - paths.heading)[order]
    scores = rows(confidence, 0.7 * confidence)[order]

    points = placed(plan, x, y, heading)
    points += rng.normal(0, s.jitter, points.shape)
    points[rng.random(points.shape[:2]) < s.missing_nodes * (s.nodes > 1)] = np.nan
    detections = Detections(
        frame[order],
        points * s.body,
        scores=scores,
        point_scores=np.where(np.isnan(points[..., 0]), 0.0, scores[:, None]),
        frames=np.arange(s.frames),
        vectors=_vectors(rng, s, frame[order], rows(animals, animals)[order])
        if s.vector_length
        else None,
    )
    identities = rows(animals, np.full(shape, NO_TRACK))[order]
    return detections, identities, _outlines(s, detections, x, y, heading)


def _outlines(
    s: Scenario, poses: Detections, x: Floats, y: Floats, heading: Floats
) -> Detections | None:
    if not s.masks:
        return None
    shared = ("scores", "frames", "tracks", "track_names", "vectors")
    masks = outline_masks(x, y, heading, s.body, s.arena)
    return Detections.from_masks(poses.frame_idx, masks, **{n: getattr(poses, n) for n in shared})


def _episodes(rng: np.random.Generator, shape: tuple[int, ...], share: float) -> Bools:
    """(frames, animals): true in runs that cover about `share` of the time."""
    spell = (rng.random(shape) < 1 / _EPISODE_FRAMES).astype(int).cumsum(axis=0)
    active = rng.random((spell.max(initial=0) + 1, shape[1])) < share
    return np.take_along_axis(active, spell, axis=0)


def _vectors(rng: np.random.Generator, s: Scenario, frame: Ints, animal: Ints) -> Floats:
    looks = rng.standard_normal((s.animals, s.vector_length))
    vectors = looks[animal] + rng.normal(0, s.vector_noise, (len(animal), s.vector_length))
    if s.vector_drift:
        vectors += rng.normal(0, s.vector_drift, (s.frames, *looks.shape)).cumsum(0)[frame, animal]
    vectors[rng.random(len(vectors)) < s.missing_vectors] = np.nan
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
