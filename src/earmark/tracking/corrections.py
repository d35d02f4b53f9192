"""Which prediction each user instance replaces."""

import numpy as np

from earmark.arrays import Floats, Ints, positions
from earmark.detections import NO_TRACK, Detections
from earmark.geometry.matching import best_matching
from earmark.geometry.neighbours import near_pairs
from earmark.geometry.poses import mean_distance
from earmark.jit import kernel
from earmark.tracking.calibration import calibrate

# Two poses are of one animal if their nodes lie, on average, within this share of a body size.
SAME_ANIMAL = 0.25


def replaced_predictions(detections: Detections, body_size: float | None) -> Ints:
    """For each row, the row of the prediction that it replaces, or -1.

    A user instance replaces one prediction at most, on its own frame. Its link is the strongest
    evidence of which, then lying on the same animal, then a shared track.
    """
    replaces = np.full(len(detections), -1)
    if detections.is_user.all() or not detections.is_user.any():
        return replaces
    user_rows, other_rows = np.flatnonzero(detections.is_user), np.flatnonzero(~detections.is_user)
    users, others = detections.take(user_rows), detections.take(other_rows)
    slots, everyone = detections.track_slots(), np.arange(len(users))
    linked = positions(users.corrects, others.ids)
    is_linked = (linked >= 0) & (others.frame_idx[linked] == users.frame_idx)
    sharing = positions(slots[user_rows], slots[other_rows])
    is_sharing = (sharing >= 0) & (users.tracks != NO_TRACK)
    near, nearby, closeness = _close_pairs(users, others, body_size or calibrate(others).body_size)

    is_taken = np.zeros(len(detections), bool)
    for user, other, gain in (
        (everyone, linked, is_linked * 1.0),
        (near, nearby, closeness * (is_sharing[near] & (sharing[near] == nearby))),
        (near, nearby, closeness),
        (everyone, sharing, is_sharing * 1.0),
    ):
        user, other = user_rows[user], other_rows[other]
        chosen = best_matching(user, other, gain * ~(is_taken[user] | is_taken[other]))
        replaces[user[chosen]] = other[chosen]
        is_taken[user[chosen]] = is_taken[other[chosen]] = True
    return replaces


def _close_pairs(users: Detections, others: Detections, body: float) -> tuple[Ints, Ints, Floats]:
    """Rows of each, and their closeness: 1 if they coincide, 0 if they are two animals."""
    reach = np.full(len(users), SAME_ANIMAL * body)
    rows, columns = near_pairs(users.offsets, users.boxes, reach, others.offsets, others.boxes)
    distances = np.empty(len(rows))
    _measure(users.points, others.points, rows, columns, distances)
    return rows, columns, np.maximum(1 - distances / reach[rows], 0)


@kernel
def _measure(a: Floats, b: Floats, rows: Ints, columns: Ints, distances: Floats) -> None:
    for pair in range(len(rows)):
        distances[pair] = mean_distance(a[rows[pair]], b[columns[pair]])
