"""Tracking every video of a project, and naming the tracks."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import NO_TRACK
from earmark.errors import InputError
from earmark.progress import Progress, silent
from earmark.project import MASK, POSE, Project
from earmark.tracking.carriers import track_masks
from earmark.tracking.plan import Contents, Flow, Plan, Task
from earmark.tracking.run import TrackedVideo, names_to_keep, track_video


class Change(NamedTuple):
    """New tracks for some poses or masks."""

    carrier: str
    ids: Ints  # which ones: their `Detections.ids`
    tracks: Ints  # places in the project's track list with the new tracks appended, or -1
    scores: Floats


class TrackedProject(NamedTuple):
    project: Project
    plan: Plan
    carrier: str
    videos: list[TrackedVideo]

    def changes(self) -> Iterator[Change]:
        """A track that a person named is the project's own. The others are new."""
        count = len(self.project.track_names)
        for video, result in zip(self.project.videos, self.videos, strict=True):
            is_new = result.names < 0
            places = np.where(is_new, count + is_new.cumsum() - 1, result.names)
            places, count = np.append(places, NO_TRACK), count + is_new.sum()
            yield Change(
                self.carrier, video.on(self.carrier).ids, places[result.ids], result.scores
            )
            if poses := result.followers:
                yield Change(POSE, video.detections.ids, places[poses.ids], poses.scores)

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


def track_project(
    project: Project, plan: Plan, progress: Progress = silent, flows: Iterable[Flow] = ()
) -> TrackedProject:
    """Each video by itself, under one progress bar. `flows` has each video's, or is empty."""
    total, before, results = sum(len(v.detections.frames) for v in project.videos), 0, []

    def overall(stage: str, done: int, _: int) -> None:
        progress(stage, before + done, total)

    where = str(project.path)
    try:
        carrier = plan.carrier(
            Contents.of([table for v in project.videos for table in (v.detections, v.masks)])
        )
        for video, flow in itertools.zip_longest(project.videos, flows):
            where, poses = f"{project.path}, video {video.source}", video.detections
            if carrier == MASK:
                results.append(track_masks(video, plan, overall))
            else:
                task = Task(poses, names_to_keep(poses, plan), overall, flow)
                results.append(track_video(task, plan))
            before += len(poses.frames)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    return TrackedProject(project, plan, carrier, results)
