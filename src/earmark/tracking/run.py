"""The one way from detections to tracks, which holds every tracker to the same contracts."""

from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.detections import NO_TRACK, Detections
from earmark.progress import Progress, silent
from earmark.tracking.config import TrackerConfig
from earmark.tracking.corrections import replaced_predictions
from earmark.tracking.names import NO_NAME, given_names, spread_names
from earmark.tracking.registry import tracker_class
from earmark.tracking.result import Tracks


class TrackedVideo(NamedTuple):
    """The answer for one video. `ids`, `scores` and `is_replaced` follow the detections' rows."""

    ids: Ints  # the track, counted from 0, or -1 for none
    scores: Floats  # the tracking score: 0 without a track
    names: Ints  # for each track, the input's track that a person named it after, or -1
    is_replaced: Bools  # a prediction that a user instance stands in for
    record: dict[str, Any]  # what calibration settled


def track_detections(
    detections: Detections, config: TrackerConfig, progress: Progress = silent
) -> TrackedVideo:
    """Track one video's detections, honouring a person's corrections and names."""
    d, order, params = detections, _canonical_order(detections), config.params()
    given = np.full(len(d), NO_NAME) if config.overwrite_user_tracks else given_names(d)
    d, given = d.take(order), given[order]
    replaces = replaced_predictions(d, params.body_size)
    is_replaced = np.zeros(len(d), bool)
    is_replaced[replaces[replaces >= 0]] = True
    offered = d.take(~is_replaced) if is_replaced.any() else d

    tracker = tracker_class(config.tracker)(params)
    tracker.prepare(offered)
    tracker.track(offered, progress)
    tracks, names = _named(offered.frame_idx, tracker.finalize(), given[~is_replaced])

    ids, scores = np.full(len(d), NO_TRACK), np.zeros(len(d))
    ids[~is_replaced], scores[~is_replaced] = tracks
    # A prediction follows its correction, as the SLEAP GUI expects. It does not follow a name
    # that a person gave, or the next run would take that name for a tracker's.
    leads = np.flatnonzero((replaces >= 0) & (given == NO_NAME))
    ids[replaces[leads]], scores[replaces[leads]] = ids[leads], scores[leads]

    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return TrackedVideo(ids[back], scores[back], names, is_replaced[back], tracker.record())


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


def _canonical_order(detections: Detections) -> Ints:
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
