"""Tracking every video of a project, and naming the tracks."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.progress import Progress, silent
from earmark.project import MASK, POSE, Project
from earmark.tracking.answers import answers_by_video
from earmark.tracking.carriers import track_masks
from earmark.tracking.classes import has_classes, with_class_vectors
from earmark.tracking.names import Assigned
from earmark.tracking.plan import Contents, Flow, Plan, Task
from earmark.tracking.result import Tracks
from earmark.tracking.run import TrackedVideo, names_to_keep, track_video

_ASSIGNED = "assigned_user_tracks"


class Change(NamedTuple):
    """New tracks for the poses or the masks of one video."""

    carrier: str
    table: Detections
    tracks: Ints  # places in the project's track list with the new tracks appended, or -1
    scores: Floats
    given: Ints


@dataclass(frozen=True)
class NewTracks:
    project: Project
    carrier: str
    videos: list[TrackedVideo]
    given: list[dict[str, Ints]]  # for each video and carrier, the names that a person gave

    def changes(self) -> Iterator[Change]:
        """A track that a person named is the project's own. The others are new."""
        count = len(self.project.track_names)
        for video, result, given in zip(self.project.videos, self.videos, self.given, strict=True):
            is_new = result.names < 0
            places = np.where(is_new, count + is_new.cumsum() - 1, result.names)
            places, count = np.append(places, NO_TRACK), count + is_new.sum()
            by_carrier = dict.fromkeys((POSE, MASK), result.followers)
            by_carrier[self.carrier] = Tracks(result.ids, result.scores)
            for carrier, tracks in by_carrier.items():
                if tracks:
                    table = video.on(carrier)
                    yield Change(carrier, table, places[tracks.ids], tracks.scores, given[carrier])

    def record(self, used: Ints) -> dict[str, Assigned]:
        """For the provenance: the tracks that a later run would otherwise take for a person's.

        They are those given to user instances that correct nothing. See `track_names` for `used`.
        """
        names = dict(zip(used.tolist(), self.track_names(used), strict=True))
        assigned: Assigned = {}
        for change in self.changes():
            if change.table.is_user.any():
                d = change.table.replace(tracks=change.tracks)
                is_alone = ~np.isin(slots := d.track_slots(), slots[~d.is_user])
                for row in np.flatnonzero(is_alone & (d.tracks >= 0) & (change.given < 0)):
                    assigned.setdefault(names[d.tracks[row]], []).append(int(d.frame_idx[row]))
        return {_ASSIGNED: assigned}

    def removed(self) -> Ints:
        """The ids of the poses that the user asked to have deleted."""
        pairs = zip(self.project.videos, self.videos, strict=True)
        ids = [video.on(self.carrier).ids[result.is_removed] for video, result in pairs]
        return np.concatenate([np.zeros(0, np.int64), *ids])

    def track_names(self, used: Ints) -> list[str]:
        """For the places `used`, in order. A new track takes a name that no old one of them has."""
        old = self.project.track_names
        kept = [old[place] for place in used if place < len(old)]
        taken = set(kept)
        fresh = (name for n in itertools.count() if (name := f"track_{n}") not in taken)
        return kept + list(itertools.islice(fresh, len(used) - len(kept)))


@dataclass(frozen=True)
class TrackedProject(NewTracks):
    plan: Plan


def assigned_tracks(project: Project) -> Assigned:
    """What `record` stored, which another program may have changed."""
    stored = project.provenance.get(_ASSIGNED) or {}
    if not isinstance(stored, dict) or not all(
        isinstance(frames, list) and all(isinstance(frame, int) for frame in frames)
        for frames in stored.values()
    ):
        raise InputError(f"{project.path} has a damaged {_ASSIGNED} record. Use another copy.")
    return stored


def track_project(
    project: Project, plan: Plan, progress: Progress = silent, flows: Iterable[Flow] = ()
) -> TrackedProject:
    """Each video by itself, under one progress bar. `flows` has each video's, or is empty."""
    total, before, results = sum(len(v.detections.frames) for v in project.videos), 0, []

    def overall(stage: str, done: int, _: int) -> None:
        progress(stage, before + done, total)

    where, given, assigned = str(project.path), [], assigned_tracks(project)
    answers = [] if plan.config.overwrite_user_tracks else answers_by_video(project)[0]
    try:
        carrier = plan.carrier(
            Contents.of([table for v in project.videos for table in (v.detections, v.masks)])
        )
        for video, flow, own in itertools.zip_longest(project.videos, flows, answers):
            where, poses = f"{project.path}, video {video.source}", video.detections
            if plan.reads_classes and has_classes(project.provenance):
                poses = with_class_vectors(poses)
            given.append({c: names_to_keep(video.on(c), plan, assigned) for c in {POSE, carrier}})
            task = Task(poses, given[-1][carrier], overall, flow, own or ())
            if carrier == MASK:
                task = task._replace(detections=video.masks, flow=None)
                results.append(track_masks(video, task, given[-1][POSE], plan))
            else:
                results.append(track_video(task, plan))
            before += len(poses.frames)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return TrackedProject(project, carrier, results, given, plan)
