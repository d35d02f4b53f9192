"""From a tracked file and a person's answers to the mended file."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark import provenance
from earmark.arrays import Ints, positions
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.io import destination
from earmark.io.answer_sheet import KEEP, SWAP, UNSURE, Reply, read_answers
from earmark.io.named_table import Table
from earmark.io.safe import replacing
from earmark.io.slp.retrack import store_provenance, store_tracks
from earmark.job import StrPath, gather
from earmark.project import MASK, POSE, Project
from earmark.reviewing.doubts import fingerprint
from earmark.reviewing.job import FixOptions
from earmark.reviewing.mending import mend
from earmark.reviewing.run import read_tracked
from earmark.tracking.answers import Answered, answers_record
from earmark.tracking.names import NO_NAME, chosen_names, given_names
from earmark.tracking.project import NewTracks, answers_by_video, assigned_tracks
from earmark.tracking.relinking import Courses
from earmark.tracking.result import Tracks
from earmark.tracking.run import TrackedVideo


class Fixed(NamedTuple):
    output_path: Path
    swapped: int
    kept: int
    unsure: int


def fix(tracked: StrPath, answers: StrPath, **options: Any) -> Fixed:
    """Do what `earmark fix` does."""
    path, o = Path(tracked), FixOptions(**gather((FixOptions,), options))
    project, timelines = read_tracked(path, with_vectors=False)
    output = o.output_path or path.with_suffix(".fixed.slp")
    destination.check_not_a_video(output, destination.video_paths(project))
    destination.check_labels_destination(output, path, o.overwrite)
    table, replies = read_answers(Path(answers), project, timelines, fingerprint(timelines))
    if not replies:
        raise InputError(f"{answers} holds no answers. Fill in its answer column.")

    carrier = MASK if any(t.detections.masks is not None for t in timelines) else POSE
    results, given, record, assigned = [], [], [], assigned_tracks(project)
    for index, earlier in enumerate(answers_by_video(project)):
        video, d = project.videos[index], timelines[index].detections
        own = [reply for reply in replies if reply.video == index and reply.answer != UNSURE]
        _check(table, own, d, earlier)
        given.append({c: given_names(video.on(c), assigned) for c in {POSE, carrier}})
        pinned = np.where(d.tracks >= 0, chosen_names(video.on(carrier), assigned), NO_NAME)
        tracks, names, answered = mend(d, pinned, own, earlier)
        results.append(_result(project, index, carrier, d, tracks, names))
        record += answered

    with replacing(output) as draft:
        shutil.copyfile(path, draft)
        notes = store_tracks(draft, NewTracks(project, carrier, results, given), np.zeros(0, int))
        notes |= provenance.source_record(path) | answers_record(record)
        store_provenance(draft, project, provenance.lineage_record(project) | notes)
    counts = Counter(reply.answer for reply in replies)
    return Fixed(output, counts[SWAP], counts[KEEP], counts[UNSURE])


def _check(table: Table, replies: list[Reply], d: Detections, earlier: list[Answered]) -> None:
    courses = Courses(d.frame_idx, d.tracks)
    applied = {(a.frame, frozenset(a.tracks)) for a in earlier if a.answer == SWAP}
    for row, _, frame, tracks, _ in replies:
        if (frame, frozenset(d.track_names[track] for track in tracks)) in applied:
            raise table.error(row, "is already applied to these tracks. Name the reviewed file")
        if courses.swap(tracks, frame) is None:
            raise table.error(row, f"names tracks that are not seen on both sides of frame {frame}")


def _result(
    project: Project, index: int, carrier: str, d: Detections, tracks: Tracks, names: Ints
) -> TrackedVideo:
    """Whatever shares a frame and a track with a row of `d` goes where that row goes."""
    video, width = project.videos[index], len(project.track_names) + 1
    slots = np.where(d.tracks >= 0, d.frame_positions * width + d.tracks, -1)
    tables = {c: video.on(c) for c in {POSE, carrier}}
    leads = {c: positions(t.frame_positions * width + t.tracks, slots) for c, t in tables.items()}
    # A pose whose track no mask has on its frame stays on it.
    strays = tables[POSE].tracks[(leads[POSE] < 0) & (tables[POSE].tracks >= 0)]
    names, moved = np.append(names, np.setdiff1d(strays, names)), {}
    for c, own in tables.items():
        ids = np.append(tracks.ids, NO_TRACK)[leads[c]]
        ids = np.where(leads[c] >= 0, ids, positions(own.tracks, names))
        moved[c] = Tracks(np.where(own.tracks >= 0, ids, NO_TRACK), own.track_scores)
    nothing, followers = np.zeros(len(d), bool), moved[POSE] if carrier == MASK else None
    return TrackedVideo(
        moved[carrier].ids, tracks.scores, names, nothing, nothing, {}, None, followers
    )
