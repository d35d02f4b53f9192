"""The one way from detections to tracks, which holds every tracker to the same contracts."""

from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.progress import Progress, silent
from earmark.tracking.answers import Marks
from earmark.tracking.config import TrackerConfig
from earmark.tracking.corrections import replaced_predictions
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.names import (
    NO_NAME,
    Assigned,
    given_names,
    link_strengths,
    listed,
    spread_names,
)
from earmark.tracking.order import left_to_right
from earmark.tracking.plan import Contents, Plan, Solution, Task
from earmark.tracking.result import Tracks


class TrackedVideo(NamedTuple):
    """What became of one video. Its columns follow the detections' rows, apart from `names`."""

    ids: Ints  # the track, counted from 0, or -1 for none
    scores: Floats  # the tracking score: 0 without a track
    names: Ints  # for each track, the input's track that a person named it after, or -1
    is_replaced: Bools  # a prediction that a user instance stands in for
    is_removed: Bools  # a prediction that the user asked to have deleted
    record: dict[str, Any]  # what calibration settled
    doubts: Records | None = None
    followers: Tracks | None = None  # of its poses if its masks were tracked, or the reverse


def track_detections(
    detections: Detections, config: TrackerConfig, progress: Progress = silent
) -> TrackedVideo:
    """Track one video's detections, honouring a person's corrections and names."""
    plan = config.plan()
    plan.carrier(Contents.of([detections]))
    return track_video(Task(detections, names_to_keep(detections, plan), progress), plan)


def names_to_keep(detections: Detections, plan: Plan, assigned: Assigned | None = None) -> Ints:
    if plan.config.overwrite_user_tracks:
        return np.full(len(detections), NO_NAME)
    return given_names(detections, assigned or {})


def check_names_fit(names: Ints, detections: Detections, plan: Plan) -> int:
    """How many different `names` there are, if that is within the cap."""
    distinct = np.unique(names[names != NO_NAME])
    if plan.max_tracks and len(distinct) > plan.max_tracks:
        raise InputError(
            f"A person named {len(distinct)} tracks, more than --max_tracks {plan.max_tracks}: "
            f"{listed(distinct, detections)}. Raise it, mend the names in SLEAP, or ignore them "
            "with --overwrite_user_tracks."
        )
    return len(distinct)


def track_video(task: Task, plan: Plan) -> TrackedVideo:
    """`task` holds all of a video's rows, as they are stored. `plan` sees what `Task` promises."""
    d, order, back = left_to_right(task.detections)
    given = task.given[order]
    replaces = replaced_predictions(d, plan.body_size)
    is_replaced = np.zeros(len(d), bool)
    is_replaced[replaces[replaces >= 0]] = True
    offered = d.take(~is_replaced) if is_replaced.any() else d

    task = task._replace(detections=offered, given=given[~is_replaced])
    n_named = check_names_fit(given, d, plan)
    solution, marks = plan.track(task), Marks(offered, task.answers)
    solution = solution._replace(tracks=marks.honoured(solution.tracks))
    tracks, names = _named(offered.frame_idx, solution, task.given)
    if plan.max_tracks and len(names) > plan.max_tracks:
        from earmark.tracking.linking.run import cap_tracks

        params = MOTParams(
            plan.config.tracker, max_tracks=plan.max_tracks, body_size=plan.body_size
        )
        tracks = cap_tracks(offered, tracks, task.given != NO_NAME, n_named, params)
        names = names[: plan.max_tracks]
    marks.warn_of_broken(tracks.ids)
    if solution.doubts is not None:
        doubts = marks.unanswered(solution.doubts, offered.ids, tracks.ids)
        solution = solution._replace(
            doubts=doubts, record=solution.record | {"doubts": len(doubts)}
        )

    ids, scores, is_removed = np.full(len(d), NO_TRACK), np.zeros(len(d)), np.zeros(len(d), bool)
    ids[~is_replaced], scores[~is_replaced] = tracks
    if solution.removed is not None:
        is_removed[~is_replaced] = solution.removed
    # A prediction follows its correction, as the SLEAP GUI expects. It does not follow a name
    # that a person gave, or the next run would take that name for a tracker's.
    leads = np.flatnonzero((replaces >= 0) & (given == NO_NAME))
    ids[replaces[leads]], scores[replaces[leads]] = ids[leads], scores[leads]

    flags = is_replaced[back], is_removed[back]
    return TrackedVideo(ids[back], scores[back], names, *flags, solution.record, solution.doubts)


def _named(frames: Ints, solution: Solution, given: Ints) -> tuple[Tracks, Ints]:
    """The tracks after the `given` names have spread, and each one's name. Named ones go first."""
    tracks = solution.tracks
    if (given == NO_NAME).all():
        return tracks, np.full(tracks.ids.max(initial=NO_TRACK) + 1, NO_NAME)
    links = Tracks(tracks.ids, link_strengths(frames, tracks, solution.pieces))
    names, stretches = spread_names(frames, links, given)
    n_names, is_tracked = given.max() + 1, stretches != NO_TRACK
    keys = np.where(names == NO_NAME, n_names + stretches, names)
    ids = np.full(len(given), NO_TRACK)
    keys, ids[is_tracked] = np.unique(keys[is_tracked], return_inverse=True)
    scores = np.where(is_tracked & (tracks.ids == NO_TRACK), 1.0, tracks.scores)
    return Tracks(ids, scores), np.where(keys < n_names, keys, NO_NAME)
