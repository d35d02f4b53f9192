"""The one way from detections to tracks, which holds every tracker to the same contracts."""

from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records
from earmark.detections import NO_TRACK, Detections
from earmark.progress import Progress, silent
from earmark.tracking.config import TrackerConfig
from earmark.tracking.corrections import replaced_predictions
from earmark.tracking.names import NO_NAME, given_names, spread_names
from earmark.tracking.plan import Contents, Plan, Task
from earmark.tracking.result import Tracks


class TrackedVideo(NamedTuple):
    """The answer for one video. Its columns follow the detections' rows, apart from `names`."""

    ids: Ints  # the track, counted from 0, or -1 for none
    scores: Floats  # the tracking score: 0 without a track
    names: Ints  # for each track, the input's track that a person named it after, or -1
    is_replaced: Bools  # a prediction that a user instance stands in for
    is_removed: Bools  # a prediction that the user asked to have deleted
    record: dict[str, Any]  # what calibration settled
    doubts: Records | None = None
    followers: Tracks | None = None  # of the video's poses, if its masks were tracked


def track_detections(
    detections: Detections, config: TrackerConfig, progress: Progress = silent
) -> TrackedVideo:
    """Track one video's detections, honouring a person's corrections and names."""
    plan = config.plan()
    plan.carrier(Contents.of([detections]))
    return track_video(Task(detections, names_to_keep(detections, plan), progress), plan)


def names_to_keep(detections: Detections, plan: Plan) -> Ints:
    if plan.config.overwrite_user_tracks:
        return np.full(len(detections), NO_NAME)
    return given_names(detections)


def track_video(task: Task, plan: Plan) -> TrackedVideo:
    """`task` holds all of a video's rows, as they are stored. `plan` sees what `Task` promises."""
    order = canonical_order(task.detections)
    d, given = task.detections.take(order), task.given[order]
    replaces = replaced_predictions(d, plan.body_size)
    is_replaced = np.zeros(len(d), bool)
    is_replaced[replaces[replaces >= 0]] = True
    offered = d.take(~is_replaced) if is_replaced.any() else d

    task = task._replace(detections=offered, given=given[~is_replaced])
    answer = plan.track(task)
    tracks, names = _named(offered.frame_idx, answer.tracks, task.given)

    ids, scores, is_removed = np.full(len(d), NO_TRACK), np.zeros(len(d)), np.zeros(len(d), bool)
    ids[~is_replaced], scores[~is_replaced] = tracks
    if answer.removed is not None:
        is_removed[~is_replaced] = answer.removed
    # A prediction follows its correction, as the SLEAP GUI expects. It does not follow a name
    # that a person gave, or the next run would take that name for a tracker's.
    leads = np.flatnonzero((replaces >= 0) & (given == NO_NAME))
    ids[replaces[leads]], scores[replaces[leads]] = ids[leads], scores[leads]

    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    flags = is_replaced[back], is_removed[back]
    return TrackedVideo(ids[back], scores[back], names, *flags, answer.record, answer.doubts)


def _named(frames: Ints, tracks: Tracks, given: Ints) -> tuple[Tracks, Ints]:
    """`tracks` after the `given` names have spread, and each one's name. Named tracks go first."""
    if (given == NO_NAME).all():
        return tracks, np.full(tracks.ids.max(initial=NO_TRACK) + 1, NO_NAME)
    names, stretches = spread_names(frames, tracks, given)
    n_names, is_tracked = given.max() + 1, stretches != NO_TRACK
    keys = np.where(names == NO_NAME, n_names + stretches, names)
    ids = np.full(len(given), NO_TRACK)
    keys, ids[is_tracked] = np.unique(keys[is_tracked], return_inverse=True)
    scores = np.where(is_tracked & (tracks.ids == NO_TRACK), 1.0, tracks.scores)
    return Tracks(ids, scores), np.where(keys < n_names, keys, NO_NAME)


def canonical_order(detections: Detections) -> Ints:
    """Each frame's rows from left to right, so that the order of storage decides nothing."""
    d = detections
    # Complex numbers sort by their real part, and then by the imaginary one.
    key = d.frame_positions + 1j * np.nan_to_num(d.boxes[:, 0])
    order = np.argsort(key, kind="stable")
    is_tie = np.diff(key[order]) == 0
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie)) if len(d) else order
    rows = order[tied]
    contents = (*d.point_scores[rows].T, *np.concatenate(d.points[rows].transpose(2, 1, 0)))
    order[tied] = rows[
        np.lexsort((d.tracks[rows], d.is_user[rows], d.scores[rows], *contents, key[rows]))
    ]
    return order
