"""Where the animals go: wandering in a square arena, crossing or bouncing when they meet."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.jit import kernel

_TURN_MEMORY = 0.9  # share of a turn that carries on into the next frame
_TURN_NOISE = 0.025  # radians a frame
_PACE_MEMORY = 0.97
_PACE_NOISE = 0.1  # of the log of the speed
_SWERVE = 3.0  # radians turned in each body length walked, while avoiding something
_NOTICE = 1.5  # body lengths at which a wall or a neighbour is noticed
_DEPARTURE = 0.3  # it swerves until the cosine between its heading and the way out is this
_MOOD_FRAMES = 64  # how long an animal keeps to bouncing or to crossing


class Paths(NamedTuple):
    """Arrays of (frames, animals), in body lengths and radians."""

    x: Floats
    y: Floats
    heading: Floats
    nearest: Ints  # the closest other animal, or itself if it is alone
    gap: Floats  # the distance to that animal


def wander(
    rng: np.random.Generator, frames: int, animals: int, side: float, speed: float, bounces: float
) -> Paths:
    """Walk at about `speed` a frame. A share `bounces` of the time, turn away from neighbours."""
    shape = (frames, animals)
    paths = Paths(
        np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape, int), np.empty(shape)
    )
    across = math.ceil(math.sqrt(animals))
    row, column = np.divmod(rng.permutation(across**2)[:animals], across)
    paths.x[:1], paths.y[:1] = (np.stack([column, row]) + 0.5) * side / across
    paths.heading[:1] = rng.uniform(0, 2 * math.pi, animals)
    shy = rng.random((frames // _MOOD_FRAMES + 1, animals)) < bounces
    noise = rng.standard_normal((*shape, 2))
    _walk(paths, noise, shy, np.zeros((animals, 2)), float(side), float(speed))
    return paths


@kernel
def _walk(
    paths: Paths, noise: Floats, shy: Bools, drift: Floats, side: float, speed: float
) -> None:
    x, y, heading, nearest, gap = paths
    frames, animals = x.shape
    for t in range(frames):
        for a in range(animals):
            other, closest = a, math.inf
            for b in range(animals):
                squared = (x[t, a] - x[t, b]) ** 2 + (y[t, a] - y[t, b]) ** 2
                if b != a and squared < closest:
                    other, closest = b, squared
            nearest[t, a], gap[t, a] = other, math.sqrt(closest)
            if t + 1 == frames:
                continue

            drift[a, 0] = _TURN_MEMORY * drift[a, 0] + _TURN_NOISE * noise[t, a, 0]
            drift[a, 1] = _PACE_MEMORY * drift[a, 1] + _PACE_NOISE * noise[t, a, 1]
            angle, step = heading[t, a] + drift[a, 0], speed * math.exp(drift[a, 1])
            away_x = max(_NOTICE - x[t, a], 0.0) - max(x[t, a] + _NOTICE - side, 0.0)
            away_y = max(_NOTICE - y[t, a], 0.0) - max(y[t, a] + _NOTICE - side, 0.0)
            if gap[t, a] < _NOTICE and shy[t // _MOOD_FRAMES, a]:
                away_x += x[t, a] - x[t, other]
                away_y += y[t, a] - y[t, other]
            leaving = away_x * math.cos(angle) + away_y * math.sin(angle)
            if leaving < _DEPARTURE * math.hypot(away_x, away_y):
                leftwards = away_y * math.cos(angle) > away_x * math.sin(angle)
                angle += _SWERVE * step if leftwards else -_SWERVE * step
            heading[t + 1, a] = angle
            x[t + 1, a] = min(max(x[t, a] + step * math.cos(angle), 0.5), side - 0.5)
            y[t + 1, a] = min(max(y[t, a] + step * math.sin(angle), 0.5), side - 0.5)
