"""Fitting a track's Kalman filter to its latest detections, with pykalman's EM."""

import numpy as np

from earmark.arrays import Floats, Ints, Record
from earmark.tracking.classic.kalman import Filters, observe
from earmark.tracking.classic.state import State, Table

# As in sleap-nn. All three start as identity matrices.
_LEARNT = ("transition_covariance", "observation_covariance", "initial_state_covariance")
_EM_ITERATIONS = 20


def fit_waiting(state: State, table: Table, filters: Filters) -> None:
    for slot in np.flatnonzero(filters.status.run).tolist():
        own, rows = filters.status[slot], [state.tracks[slot].last]
        while len(rows) < own.run:
            rows.append(table.rows[rows[-1]].previous)
        own.run = 0
        if _fit(state.rules[0], table.points[rows[::-1]], filters, slot):
            own.is_fitted, own.step, own.accepted = True, *[table.rows[rows[0]].step] * 2


def _fit(rules: Record, poses: Floats, filters: Filters, slot: int) -> bool:
    """Fails unless two of the `poses` show enough."""
    seen = _observations(poses, filters.nodes, rules.filters_nodes)
    if np.isfinite(seen).any(axis=1).sum() < 2:
        return False
    from pykalman import KalmanFilter  # it takes longer to import than most files take to track

    own, speed = filters.status[slot], _speed(_observations(poses, filters.nodes, False))
    own.gate = max(rules.kf_min_gate_px, rules.kf_gate_step_mult * speed)
    own.top_speed = top = max(rules.kf_min_velocity_cap_px, rules.kf_velocity_cap_mult * speed)
    seen, coordinates = _completed(seen), np.eye(seen.shape[1])
    velocity = _first_finite(np.diff(seen, axis=0)).clip(-top, top)
    model = KalmanFilter(
        transition_matrices=np.kron(coordinates, [[1, 1], [0, 1]]),
        observation_matrices=np.kron(coordinates, [[1, 0]]),
        initial_state_mean=np.column_stack([_first_finite(seen), velocity]).ravel(),
    )
    observations = np.ma.masked_invalid(seen)
    model.em(observations, n_iter=_EM_ITERATIONS, em_vars=_LEARNT)
    means, covariances = model.filter(observations)
    means[-1, 1::2] = means[-1, 1::2].clip(-top, top)
    filters.means[slot], filters.covariances[slot] = means[-1], covariances[-1]
    filters.step_noises[slot] = model.transition_covariance
    filters.measurement_noises[slot] = model.observation_covariance
    return True


def _observations(poses: Floats, nodes: Ints, filters_nodes: bool) -> Floats:
    seen = np.empty((len(poses), 2 * len(nodes) if filters_nodes else 2))
    for pose, row in zip(poses, seen, strict=True):
        observe(pose, nodes, filters_nodes, row)
    return seen


def _speed(centroids: Floats) -> float:
    """In pixels a step, from the first that is defined to the last."""
    steps = np.flatnonzero(np.isfinite(centroids[:, 0]))
    if len(steps) < 2:
        return 0.0
    return np.linalg.norm(centroids[steps[-1]] - centroids[steps[0]]) / (steps[-1] - steps[0])


def _completed(seen: Floats) -> Floats:
    """With each missing node at its usual place among the visible ones.

    pykalman would skip the whole of an observation that lacks one.
    """
    points = np.ma.masked_invalid(seen.reshape(len(seen), -1, 2))
    places = (points - points.mean(axis=1, keepdims=True)).mean(axis=0).filled(0.0)
    guesses = (points - places).mean(axis=1, keepdims=True).filled(np.nan) + places
    return np.where(np.isnan(seen), guesses.reshape(seen.shape), seen)


def _first_finite(values: Floats) -> Floats:
    """The first row without NaN, or zeros."""
    return next((row for row in values if np.isfinite(row).all()), np.zeros(values.shape[1]))
