"""What the classic tracker's tests share."""

import numpy as np
from support import SHAPE

import earmark
from earmark.simulation.scene import Scenario, simulate


def classic(detections, **options):
    return earmark.track_detections(detections, earmark.TrackerConfig(**options))


def scene(seed=0, **changes):
    """Animals that come and go, but move so little that no score ties at 0."""
    settings = {"frames": 40, "animals": 4, "room": 2.5, "speed": 0.02, "misses": 0.1}
    return simulate(Scenario(**settings | changes), seed)


def at(frames, shape=SHAPE, **columns):
    """Detections from each frame's list of places. `frames` may be a dict by frame number."""
    frames = frames if isinstance(frames, dict) else dict(enumerate(frames))
    places = [place for held in frames.values() for place in held]
    numbers = np.repeat(list(frames), [len(held) for held in frames.values()])
    points = np.reshape(places, (-1, 1, 2)) + np.asarray(shape, float)
    return earmark.Detections(numbers, points, frames=list(frames), **columns)
