"""Finding the doubts of a file, whichever tracker made it."""

import hashlib

import numpy as np

from earmark.arrays import Ints, Records, groups, positions
from earmark.detections import NO_TRACK, Detections
from earmark.io.answer_sheet import doubt_cells, video_labels
from earmark.io.timeline import Timeline
from earmark.progress import Progress
from earmark.project import Project
from earmark.review.disputes import Moment, second_opinion
from earmark.review.findings import Doubt, Review
from earmark.tracking.calibration import frame_steps
from earmark.tracking.config import TrackerConfig
from earmark.tracking.names import chosen_names
from earmark.tracking.offline.plan import plain_count
from earmark.tracking.plan import Task
from earmark.tracking.project import answers_by_video, assigned_tracks
from earmark.tracking.relinking import Courses
from earmark.tracking.result import Tracks
from earmark.tracking.run import track_video


def find(
    project: Project,
    timelines: list[Timeline],
    stored: Records | None,
    max_tracks: int | None,
    progress: Progress,
) -> Review:
    """Without `stored` doubts, the whole-video tracker is asked for a second opinion."""
    found, answers = [], answers_by_video(project)
    for video, (_, d, _) in enumerate(timelines):
        if stored is not None:
            own = stored[stored["video"] == video]
            moments = _moments(own, np.column_stack([own["track"], own["other_track"]]))
        elif (d.tracks != NO_TRACK).any():
            given = chosen_names(d, assigned_tracks(project))
            task = Task(d, given, progress, answers=answers[video])
            moments = _retracked(task, max_tracks or _count(project, d))
        else:
            moments = []
        found += [(video, *described) for described in _described(d, moments)]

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
        rows_of, centres = groups(d.tracks, len(d.track_names)), np.nan_to_num(d.centres)
        for name, track in sorted((name, track) for track, name in enumerate(d.track_names)):
            if len(rows := rows_of[track]):
                digest.update(ascii(name).encode())
                digest.update(d.frame_idx[rows].astype("<i8").tobytes())
                digest.update(centres[rows].astype("<f4").tobytes())
    return f"t{digest.hexdigest()[:10]}"


def _count(project: Project, d: Detections) -> int | None:
    """The number of animals, if the file was tracked with one or plainly has one."""
    config = project.provenance.get("tracking_config")
    cap = config.get("max_tracks") if isinstance(config, dict) else None
    if cap == len(np.unique(d.tracks[d.tracks != NO_TRACK])):
        return int(cap)
    return plain_count(d.frame_positions[d.tracks != NO_TRACK])


def _retracked(task: Task, count: int | None) -> list[Moment]:
    d, n_named = task.detections, len(np.unique(task.given[task.given >= 0]))
    config = TrackerConfig(tracker="offline", max_tracks=count and max(count, n_named))
    other = track_video(task, config.plan())
    doubts: Records = other.doubts
    rows = np.column_stack([positions(doubts[name], d.ids) for name in ("id", "other_id")])
    tracks = np.append(d.tracks, NO_TRACK)[rows]
    is_meant = ((tracks >= 0) == (rows >= 0)).all(axis=1) & (tracks[:, 0] != tracks[:, 1])
    ids = np.where(other.is_replaced & (d.tracks == NO_TRACK), NO_TRACK, other.ids)
    return second_opinion(
        d, Tracks(ids, other.scores), _moments(doubts[is_meant], tracks[is_meant])
    )


def _moments(doubts: Records, tracks: Ints) -> list[Moment]:
    columns = (doubts[name].tolist() for name in ("frame", "first_frame", "last_frame"))
    pairs = (tuple(dict.fromkeys(t for t in pair if t >= 0)) for pair in tracks.tolist())
    return list(map(Moment, *columns, pairs, doubts["confidence"].tolist()))


def _described(d: Detections, moments: list[Moment]) -> list[tuple[Moment, str]]:
    """Those that a swap would change, each with its reason and a window that shows both sides."""
    courses, steps, described = Courses(d.frame_idx, d.tracks), frame_steps(d.frames), []
    for m in moments:
        if not (m.tracks and (link := courses.swap(m.tracks, m.frame))):
            continue
        sides = [courses.split(track, m.frame) for track in m.tracks]
        edges = [d.frame_idx[[*past[-1:], *future[:1]]] for past, future in sides]
        if min(map(len, edges)) < 2:
            reason = "broken track"
        elif any(np.ptp(steps[np.searchsorted(d.frames, own)]) > 1 for own in edges):
            reason = "gap"
        else:
            reason = "crossing" if len(m.tracks) == 2 else "jump"
        first, last = d.frame_idx[[link.tail, link.head]].tolist()
        window = min(first, m.first_frame), max(last, m.last_frame)
        pair = tuple(dict.fromkeys(d.tracks[[link.tail, link.head]].tolist()))
        described.append((Moment(m.frame, *window, pair, float(m.confidence)), reason))
    return described
