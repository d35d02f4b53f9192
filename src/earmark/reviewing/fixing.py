"""From a tracked file and a person's answers to the mended file."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark import provenance
from earmark.arrays import Ints, groups
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.gathering import StrPath, gather
from earmark.io import destination
from earmark.io.answer_sheet import KEEP, SWAP, UNSURE, AnswerRow, read_answers
from earmark.io.named_table import Table
from earmark.io.safe import replacing
from earmark.io.slp.retrack import store_provenance, store_tracks
from earmark.project import MASK, POSE, Video
from earmark.reviewing.doubts import fingerprint
from earmark.reviewing.job import FixOptions
from earmark.reviewing.mending import inherited_names, lasting_answers, revised, swap_links
from earmark.reviewing.run import read_for_review
from earmark.tracking.answers import Answer, Marks, answers_by_video, answers_record
from earmark.tracking.names import Assigned, chosen_names, given_names
from earmark.tracking.project import NewTracks, assigned_tracks
from earmark.tracking.relinking import Courses, Link, relinked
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
    project, timelines = read_for_review(path, with_vectors=False)
    output = o.output_path or path.with_suffix(".fixed.slp")
    destination.check_not_a_video(output, destination.video_paths(project))
    destination.check_labels_destination(output, path, o.overwrite)
    table, replies = read_answers(Path(answers), project, timelines, fingerprint(timelines))
    if not replies:
        raise InputError(f"{answers} holds no answers. Fill in its answer column.")

    carrier = MASK if any(t.detections.masks is not None for t in timelines) else POSE
    (earlier, record), assigned = answers_by_video(project), assigned_tracks(project)
    decided = [reply for reply in replies if reply.answer != UNSURE]
    rows_of = groups(np.array([reply.video for reply in decided], int), len(timelines))
    results, given = [], []
    for index, (video, timeline) in enumerate(zip(project.videos, timelines, strict=True)):
        d, own = timeline.detections, [decided[row] for row in rows_of[index]]
        courses = Courses(d.frame_idx, d.tracks)
        _check(table, own, d, courses, earlier[index])
        result, ids = _swapped(video, carrier, d, swap_links(d, courses, own), assigned)
        new = lasting_answers(d, courses, ids, own, (video.source, index, len(timelines)))
        results.append(
            result._replace(scores=Marks(d, new).honoured(Tracks(ids, result.scores))[1])
        )
        given.append({c: given_names(video.on(c), assigned) for c in (POSE, MASK)})
        record += revised(Marks(d, earlier[index]), d.tracks, ids) + new

    with replacing(output) as draft:
        shutil.copyfile(path, draft)
        notes = store_tracks(draft, NewTracks(project, carrier, results, given), np.zeros(0, int))
        notes |= provenance.source_record(path) | answers_record(record)
        store_provenance(draft, project.path, provenance.lineage_record(project) | notes)
    counts = Counter(reply.answer for reply in replies)
    return Fixed(output, counts[SWAP], counts[KEEP], counts[UNSURE])


def _check(
    table: Table, replies: list[AnswerRow], d: Detections, courses: Courses, earlier: list[Answer]
) -> None:
    applied = {(a.frame, frozenset(a.tracks)) for a in earlier if a.answer == SWAP}
    for row, _, frame, tracks, answer, is_vouched in replies:
        is_repeated = (frame, frozenset(d.track_names[track] for track in tracks)) in applied
        if is_repeated and answer == SWAP and not is_vouched:
            raise table.error(row, "is already applied to these tracks. Name the reviewed file")
        if courses.swap(tracks, frame) is None:
            raise table.error(row, f"names tracks that are not seen on both sides of frame {frame}")


def _swapped(
    video: Video, carrier: str, d: Detections, links: list[Link], assigned: Assigned
) -> tuple[TrackedVideo, Ints]:
    """Every pose and mask goes with its track. Also returns the new tracks of `d`'s own rows."""
    tables = video.on(carrier), video.on(POSE if carrier == MASK else MASK)
    frames, old = (np.concatenate([getattr(t, c) for t in tables]) for c in ("frame_idx", "tracks"))
    new = relinked(frames, old, links)
    given = np.concatenate([chosen_names(table, assigned) for table in tables])
    names, (ids, others) = inherited_names(frames, old, new, given), np.split(new, [len(d)])
    followers = Tracks(others, tables[1].track_scores) if len(others) else None
    nothing = np.zeros(len(d), bool)
    result = TrackedVideo(ids, d.track_scores, names, nothing, nothing, {}, followers=followers)
    return result, np.where(d.tracks == NO_TRACK, NO_TRACK, ids)
