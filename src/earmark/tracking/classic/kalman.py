"""The constant-velocity filters of Kalman mode.

A filter follows the centroid, or several nodes jointly. Its state is each coordinate with its
velocity: x, vx, y, vy and so on. Its noise is learnt from the track, by `fitting`.
"""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, enlarged, records
from earmark.geometry.poses import is_visible
from earmark.jit import helper

_SINGULAR = 1e-12  # square pixels: a coordinate with less variance left tells nothing new

FILTER = np.dtype(
    [
        ("number", "i8"),  # of the track that it belongs to, plus 1
        ("is_fitted", "?"),
        ("step", "i8"),  # that it has reached, or at which it was dropped
        ("accepted", "i8"),  # the step of the last detection within its gate
        ("asked", "i8"),  # the step at which a fit was last asked for
        ("run", "i8"),  # how many of the track's rows it waits to be fitted to
        ("moved", "i8"),  # the row that it has moved for this frame
        ("top_speed", "f8"),
        ("gate", "f8"),
    ],
    align=True,
)


class Filters(NamedTuple):
    """A filter for each slot of `State.tracks`, and their working memory."""

    status: Records  # FILTER
    means: Floats
    covariances: Floats
    step_noises: Floats
    measurement_noises: Floats
    nodes: Ints  # those that are followed
    seen: Floats  # room for an observation
    pose: Floats  # for a candidate
    joint: Floats  # for the covariance of an observation and a state, with their mean beside it

    def with_room(self, slots: int) -> "Filters":
        return self._replace(**{n: enlarged(getattr(self, n), slots) for n in self._fields[:5]})


def new_filters(nodes: Ints, n_nodes: int, filters_nodes: bool) -> Filters:
    seen = 2 * (len(nodes) if filters_nodes else 1)
    size = 2 * seen
    return Filters(
        status=records(0, FILTER),
        means=np.zeros((0, size)),
        covariances=np.zeros((0, size, size)),
        step_noises=np.zeros((0, size, size)),
        measurement_noises=np.zeros((0, seen, seen)),
        nodes=nodes,
        seen=np.zeros(seen),
        pose=np.zeros((n_nodes, 2)),
        joint=np.zeros((seen + size, seen + size + 1)),
    )


@helper
def observe(pose: Floats, nodes: Ints, filters_nodes: bool, seen: Floats) -> None:
    """Fill in the nodes' coordinates, or their mean if at least half are visible. Else NaN."""
    x, y, count = 0.0, 0.0, 0
    for index in range(len(nodes)):
        node = pose[nodes[index]]
        point = (math.nan, math.nan)
        if is_visible(node[0], node[1]):
            point = (node[0], node[1])
            x, y, count = x + node[0], y + node[1], count + 1
        if filters_nodes:
            seen[2 * index], seen[2 * index + 1] = point
    if not filters_nodes:
        is_defined = 2 * count >= len(nodes)
        seen[0], seen[1] = (x / count, y / count) if is_defined else (math.nan, math.nan)


@helper
def offset(mean: Floats, seen: Floats, ahead: int) -> tuple[float, float]:
    """From the visible points to where the filter has them `ahead` steps on, on average."""
    dx, dy, count = 0.0, 0.0, 0
    for x in range(0, len(seen), 2):
        if not math.isnan(seen[x]):
            dx += mean[2 * x] + ahead * mean[2 * x + 1] - seen[x]
            dy += mean[2 * x + 2] + ahead * mean[2 * x + 3] - seen[x + 1]
            count += 1
    return dx / max(count, 1), dy / max(count, 1)


@helper
def advance(mean: Floats, covariance: Floats, noise: Floats) -> None:
    """One step at constant velocity."""
    size = len(mean)
    for i in range(0, size, 2):
        mean[i] += mean[i + 1]
        for j in range(size):
            covariance[i, j] += covariance[i + 1, j]
    for i in range(size):
        for j in range(0, size, 2):
            covariance[i, j] += covariance[i, j + 1]
        for j in range(size):
            covariance[i, j] += noise[i, j]


@helper
def correct(filters: Filters, slot: int, top_speed: float) -> None:
    """Absorb `filters.seen`, by conditioning on one visible coordinate after another.

    That is the Kalman update, with no matrix to invert and no harm from a missing node.
    """
    mean, covariance, joint = filters.means[slot], filters.covariances[slot], filters.joint
    n_seen, size = len(filters.seen), len(joint)
    for i in range(size):  # the upper triangle, observation first
        own = 2 * i if i < n_seen else i - n_seen
        for j in range(i, n_seen):
            joint[i, j] = covariance[own, 2 * j] + filters.measurement_noises[slot, i, j]
        for j in range(max(i, n_seen), size):
            joint[i, j] = covariance[own, j - n_seen]
        joint[i, size] = mean[own] - (filters.seen[i] if i < n_seen else 0.0)
    for pivot in range(n_seen):
        if joint[pivot, pivot] > _SINGULAR and not math.isnan(filters.seen[pivot]):
            for i in range(pivot + 1, size):
                gain = joint[pivot, i] / joint[pivot, pivot]
                line, source = joint[i, i:], joint[pivot, i:]
                for j in range(len(line)):
                    line[j] -= gain * source[j]
    for i in range(len(mean)):
        value = joint[n_seen + i, size]
        mean[i] = min(max(value, -top_speed), top_speed) if i % 2 else value
        for j in range(i, len(mean)):
            covariance[i, j] = covariance[j, i] = joint[n_seen + i, n_seen + j]
