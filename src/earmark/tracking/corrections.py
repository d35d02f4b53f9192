"""Which prediction each user instance replaces."""

import numpy as np

from earmark.arrays import Floats, Ints, spans
from earmark.detections import NO_TRACK, Detections
from earmark.geometry.matching import best_matching
from earmark.geometry.poses import mean_distance
from earmark.jit import kernel
from earmark.tracking.calibration import calibrate

# Two poses are of one animal if their nodes lie, on average, within this share of its size.
_SAME_ANIMAL = 0.25


def replaced_predictions(detections: Detections) -> Ints:
    """For each row, the row of the prediction that it replaces, or -1.

    The evidence, strongest first: the user instance's link, a shared track, lying on the same
    animal. A user instance replaces one prediction at most, on its own frame.
    """
    d, replaces = detections, np.full(len(detections), -1)
    if d.is_user.all() or not d.is_user.any():
        return replaces
    users = np.flatnonzero(d.is_user)
    frame = np.searchsorted(d.frames, d.frame_idx[users])
    others = spans(d.offsets[frame], d.offsets[frame + 1])
    users = np.repeat(users, np.diff(d.offsets)[frame])
    users, others = users[~d.is_user[others]], others[~d.is_user[others]]

    closeness = _closeness(d, users, others)
    is_linked = d.corrects[users] == d.ids[others]
    shares_track = (d.tracks[users] == d.tracks[others]) & (d.tracks[users] != NO_TRACK)
    is_taken = np.zeros(len(d), bool)
    for gain in (is_linked * (1 + closeness), shares_track * (1 + closeness), closeness):
        chosen = best_matching(users, others, gain * ~(is_taken[users] | is_taken[others]))
        replaces[users[chosen]] = others[chosen]
        is_taken[users[chosen]] = is_taken[others[chosen]] = True
    return replaces


def _closeness(detections: Detections, users: Ints, others: Ints) -> Floats:
    """From 1 for poses that coincide to 0 for those too far apart to be one animal."""
    extent = detections.boxes[:, 2:] - detections.boxes[:, :2]
    size = np.fmax(np.hypot(*extent[users].T), np.hypot(*extent[others].T))
    if (is_point := ~(size >= 1)).any():
        size[is_point] = max(calibrate(detections).body_size, 1.0)
    distances = np.empty(len(users))
    _measure(detections.points, users, others, distances)
    return np.maximum(1 - distances / (_SAME_ANIMAL * size), 0)


@kernel
def _measure(points: Floats, users: Ints, others: Ints, distances: Floats) -> None:
    for pair in range(len(users)):
        distances[pair] = mean_distance(points[users[pair]], points[others[pair]])
