"""From a tracked file to its table of doubts and its page."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

from earmark.errors import InputError, UsageError
from earmark.gathering import StrPath, gather
from earmark.io import destination
from earmark.io.answer_sheet import DOUBT_COLUMNS
from earmark.io.cells import has_header, write_csv
from earmark.io.safe import check_writable, replacing
from earmark.io.slp.doubts import add_suggestions, read_doubts
from earmark.io.slp.read import read_slp
from earmark.io.timeline import Timeline, stored_timelines
from earmark.progress import Progress, silent
from earmark.project import Project
from earmark.reviewing.doubts import find
from earmark.reviewing.findings import Doubt
from earmark.reviewing.job import ReviewOptions
from earmark.reviewing.page import PAGE, write_page


class Reviewed(NamedTuple):
    page: Path
    table: Path
    doubts: list[Doubt]
    expected_swaps: float
    clips: int


def review(tracked: StrPath, *, progress: Progress = silent, **options: Any) -> Reviewed:
    """Do what `earmark review` does."""
    path, o = Path(tracked), ReviewOptions(**gather((ReviewOptions,), options))
    if o.video_path and not o.clips:
        raise UsageError("--video_path has no effect with --clips 0. Remove one.")
    stored = None if o.max_tracks else read_doubts(path)
    project, timelines = read_for_review(path, with_vectors=stored is None)
    folder = o.output_dir or path.with_suffix(".review")
    page, table = folder / PAGE, folder / "doubts.csv"
    _check_outputs(project, page, table, o)

    found = find(project, timelines, stored, o.max_tracks, progress)
    with replacing(table) as draft:
        write_csv(draft, DOUBT_COLUMNS, (doubt.cells for doubt in found.doubts))
    if o.suggestions:
        with replacing(o.suggestions) as draft:
            shutil.copyfile(path, draft)
            add_suggestions(draft, path, [(doubt.video, doubt.frame) for doubt in found.doubts])
    clips = write_page(folder, found, o.clips, o.video_path, progress)
    return Reviewed(page, table, found.doubts, found.expected_swaps, clips)


def read_for_review(path: Path, with_vectors: bool) -> tuple[Project, list[Timeline]]:
    project = read_slp(path, with_vectors)
    timelines = stored_timelines(project, None)
    tables = [timeline.detections for timeline in timelines]
    has_predictions = not all(d.is_user.all() for d in tables)
    if not any(((d.tracks >= 0) & (d.is_user != has_predictions)).any() for d in tables):
        where = " on its predictions" * has_predictions
        raise InputError(f"{path} has no tracks{where}. Track it first, with earmark track.")
    return project, timelines


def _check_outputs(project: Project, page: Path, table: Path, o: ReviewOptions) -> None:
    if o.suggestions:
        destination.check_not_a_video(o.suggestions, destination.video_paths(project))
        destination.check_labels_destination(o.suggestions, project.path, o.overwrite)
    for path in (page, table):
        check_writable(path)
    # A person may have typed answers into the table, in a column of their own.
    if not (o.overwrite or (table.exists() and has_header(table, DOUBT_COLUMNS))):
        for path in filter(Path.exists, (table, page)):
            raise UsageError(
                f"{path} exists, and may hold your own work. Name another folder with -o, or add "
                "--overwrite."
            )
