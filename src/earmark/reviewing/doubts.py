"""Finding the doubts of a file, whichever tracker made it."""

import hashlib
import logging
from collections.abc import Iterator

import numpy as np

from earmark.arrays import Records, groups_in_use
from earmark.detections import NO_TRACK, Detections
from earmark.io.answer_sheet import doubt_cells, video_labels
from earmark.io.timeline import Timeline
from earmark.progress import Progress
from earmark.project import Project
from earmark.reviewing.disputes import second_opinion
from earmark.reviewing.findings import Doubt, Review
from earmark.reviewing.moments import Herd, Moment
from earmark.tracking.answers import answers_by_video
from earmark.tracking.config import TrackerConfig
from earmark.tracking.names import chosen_names
from earmark.tracking.offline.plan import plain_count
from earmark.tracking.plan import Task
from earmark.tracking.project import assigned_tracks
from earmark.tracking.result import Tracks
from earmark.tracking.run import track_video

log = logging.getLogger(__name__)


def find(
    project: Project,
    timelines: list[Timeline],
    stored: Records | None,
    max_tracks: int | None,
    progress: Progress,
) -> Review:
    """Without `stored` doubts, the whole-video tracker is asked for a second opinion."""
    found, answers = [], answers_by_video(project)[0]
    for video, (_, d, _) in enumerate(timelines):
        if (d.tracks == NO_TRACK).all():
            continue
        herd = Herd(d, d.tracks)
        if stored is None:
            given = chosen_names(d, assigned_tracks(project))
            task = Task(d, given, progress, answers=answers[video])
            moments = _retracked(herd, task, max_tracks or _count(project, d))
        else:
            moments = filter(None, map(herd.widened, _moments(stored[stored["video"] == video])))
        found += [(video, moment, herd.reason(moment)) for moment in moments]

    found.sort(key=lambda one: (one[1].confidence, one[0], one[1].frame, one[1].tracks))
    videos, doubts = video_labels(project), []
    for rank, (video, m, reason) in enumerate(found, 1):
        names = [project.track_names[track] for track in m.tracks]
        cells = doubt_cells(rank, videos[video], m.frame, names, reason, m.confidence)
        doubts.append(Doubt(video, *m[:4], reason, m.confidence, cells))
    return Review(project, timelines, doubts, fingerprint(timelines))


def fingerprint(timelines: list[Timeline]) -> str:
    """Of where each name lies, and not of how the file stores it. A letter keeps it text."""
    digest = hashlib.sha256()
    for _, d, _ in timelines:
        rows_of, centres = groups_in_use(d.tracks), np.nan_to_num(d.centres)
        for name, track in sorted((d.track_names[track], track) for track in rows_of):
            digest.update(ascii(name).encode())
            digest.update(d.frame_idx[rows_of[track]].astype("<i8").tobytes())
            digest.update(centres[rows_of[track]].astype("<f4").tobytes())
    return f"t{digest.hexdigest()[:10]}"


def _count(project: Project, d: Detections) -> int | None:
    """The number of animals, if the file was tracked with one or plainly has one."""
    if project.max_tracks == len(np.unique(d.tracks[d.tracks != NO_TRACK])):
        return int(project.max_tracks)
    return plain_count(d.frame_positions[d.tracks != NO_TRACK])


def _retracked(herd: Herd, task: Task, count: int | None) -> Iterator[Moment]:
    n_named = len(np.unique(task.given[task.given >= 0]))
    if count and len(herd.courses.rows) > count:
        log.info(
            "There are %d tracks for what look like %d animals. If so, retrack with --tracker "
            "offline --max_tracks %d first.",
            *(len(herd.courses.rows), count, count),
        )
    config = TrackerConfig(tracker="offline", max_tracks=count and max(count, n_named))
    other = track_video(task, config.plan())
    return second_opinion(herd, Tracks(other.ids, other.scores), other.doubts)


def _moments(stored: Records) -> Iterator[Moment]:
    for _, frame, first, last, *pair, confidence in stored.tolist():
        tracks = tuple(dict.fromkeys(track for track in pair if track >= 0))
        yield Moment(frame, first, last, tracks, confidence)
