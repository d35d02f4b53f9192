"""Each video's tracks as they stand, just made or stored: what events and reviews start from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earmark.detections import NO_TRACK, Detections
from earmark.evaluation.encounters import Encounter, encounters
from earmark.project import MASK, POSE, Project, Video
from earmark.tracking.calibration import calibrate, frame_steps
from earmark.tracking.project import TrackedProject


class Timeline(NamedTuple):
    """One video, on which a track holds one row a frame."""

    name: str
    detections: Detections
    fps: float | None

    def crossing_distance(self, given: float | None) -> float:
        return given or calibrate(self.detections).body_size

    def events(self, crossing_distance: float | None) -> list[Encounter]:
        d, distance = self.detections, self.crossing_distance(crossing_distance)
        return encounters(d, frame_steps(d.frames), distance, self.name)


def stored_timelines(project: Project, fps: float | None) -> list[Timeline]:
    """Of the poses, unless the masks were tracked last, or only they have tracks or exist."""

    def weight(carrier: str) -> tuple[bool, bool, bool]:
        tables = [video.on(carrier) for video in project.videos]
        return (
            any((d.tracks >= 0).any() for d in tables),
            project.tracked_carrier == carrier,
            any(map(len, tables)),
        )

    carrier = max((POSE, MASK), key=weight)
    return [_timeline(video, video.on(carrier), fps) for video in project.videos]


def tracked_timelines(tracked: TrackedProject, fps: float | None) -> Iterator[Timeline]:
    changes = list(tracked.changes())
    used = np.unique(np.concatenate([[NO_TRACK], *(change.tracks for change in changes)]))[1:]
    names, own = tracked.track_names(used), [c for c in changes if c.carrier == tracked.carrier]
    for video, result, change in zip(tracked.project.videos, tracked.videos, own, strict=True):
        tracks = np.where(change.tracks < 0, NO_TRACK, np.searchsorted(used, change.tracks))
        d = change.table.replace(tracks=tracks, track_names=names).take(~result.is_removed)
        yield _timeline(video, d, fps)


def _timeline(video: Video, d: Detections, fps: float | None) -> Timeline:
    """Where rows share a track and a frame, a person's keeps the track, or else the first."""
    order = np.argsort(~d.is_user, kind="stable")
    holders = order[np.unique(d.track_slots()[order], return_index=True)[1]]
    tracks = np.full(len(d), NO_TRACK)
    tracks[holders] = d.tracks[holders]
    return Timeline(video.source, d.replace(tracks=tracks), fps or video.fps)
