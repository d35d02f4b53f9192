"""Timelines as they are exported and drawn: corrections in place, and no two names alike."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools
from earmark.detections import NO_TRACK, Detections
from earmark.io.timeline import Timeline, stored_timelines
from earmark.project import Project
from earmark.tracking.corrections import replaced_predictions


class Recording(NamedTuple):
    """One video, on which a track holds one row a frame, and has a name of its own."""

    name: str
    detections: Detections
    fps: float | None
    nodes: list[str]  # all different. Masks have none.
    is_replaced: Bools  # a prediction that a person corrected. It has no track.
    is_filled: Bools | None = None  # an interpolated row, if gaps were filled at all

    @property
    def is_tracked(self) -> Bools:
        return self.detections.tracks != NO_TRACK


def recordings(project: Project, timelines: Sequence[Timeline]) -> list[Recording]:
    found = []
    for video, (name, d, fps) in zip(project.videos, timelines, strict=True):
        nodes = distinct(video.node_names) if d.masks is None else []
        d, is_replaced = _corrected(d)
        found.append(Recording(name, _named_apart(d), fps, nodes, is_replaced))
    return found


def stored_recordings(project: Project, fps: float | None = None) -> list[Recording]:
    """Of the poses or the masks, whichever were tracked."""
    return recordings(project, stored_timelines(project, fps))


def pose_recordings(project: Project, fps: float | None = None) -> list[Recording]:
    videos = [v._replace(masks=v.masks.take(np.zeros(0, np.int64))) for v in project.videos]
    return stored_recordings(replace(project, videos=videos, provenance={}), fps)


def _corrected(d: Detections) -> tuple[Detections, Bools]:
    """A correction with no track takes its prediction's.

    Two that lie together on different tracks are two animals, unless one was made from the other.
    """
    is_replaced, replaces = np.zeros(len(d), bool), replaced_predictions(d, None)
    users = np.flatnonzero(replaces >= 0)
    if not len(users):
        return d, is_replaced
    under, tracks = replaces[users], d.tracks.copy()
    is_one = (tracks[users] < 0) | (tracks[under] < 0) | (d.corrects[users] == d.ids[under])
    tracks[users] = np.where(tracks[users] < 0, tracks[under], tracks[users])
    tracks[under[is_one]], is_replaced[under[is_one]] = NO_TRACK, True
    return d.replace(tracks=tracks), is_replaced


def _named_apart(d: Detections) -> Detections:
    """Only among the tracks in use, since each of a file's videos may have its own track_0."""
    used = tracks_in_use(d)
    own = [d.track_names[track] for track in used]
    if len(set(own)) == len(own):
        return d
    renamed = dict(zip(used, distinct(own), strict=True))
    return d.replace(track_names=[renamed.get(*one) for one in enumerate(d.track_names)])


def tracks_in_use(d: Detections) -> list[int]:
    return np.flatnonzero(np.bincount(d.tracks[d.tracks != NO_TRACK])).tolist()


def by_place(recording: Recording) -> Recording:
    """For a file without tracks: the first detection of each frame is track_0, and so on."""
    d, rows = recording.detections, np.flatnonzero(~recording.is_replaced)
    tracks, frames = np.full(len(d), NO_TRACK), d.frame_idx[rows]
    tracks[rows] = np.arange(len(rows)) - frames.searchsorted(frames)
    names = [f"track_{place}" for place in range(tracks.max(initial=-1) + 1)]
    return recording._replace(detections=d.replace(tracks=tracks, track_names=names))


def distinct(names: Iterable[str]) -> list[str]:
    """Readers look columns up by name, so a second `a` becomes `a_2`."""
    names, uses = list(names), Counter[str]()
    taken, found = set(names), []
    for name in names:
        uses[name] += 1
        own = name
        while uses[name] > 1 and own in taken:
            own = f"{name}_{uses[name]}"
            uses[name] += own in taken
        taken.add(own)
        found.append(own)
    return found
