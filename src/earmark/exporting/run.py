"""From a tracked file to files for other programs."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from earmark import __version__
from earmark.errors import InputError, UsageError
from earmark.exporting.gaps import with_gaps_filled
from earmark.exporting.job import ExportJob, split_ending
from earmark.exporting.omissions import (
    ARRAY_FORMATS,
    WHOLE_DETECTIONS,
    listed,
    omissions,
    unread_nodes,
)
from earmark.gathering import StrPath
from earmark.io import motchallenge
from earmark.io.analysis import write_analysis
from earmark.io.destination import check_free, check_not_videos, distinct_stems, video_paths
from earmark.io.imports import read_tracked
from earmark.io.recordings import (
    Recording,
    by_place,
    pose_recordings,
    stored_recordings,
    tracks_in_use,
)
from earmark.io.safe import is_same_file, replacing
from earmark.io.slp.details import Details, count_vectors, other_annotations, read_details
from earmark.io.tidy import write_tidy
from earmark.project import Project

log = logging.getLogger(__name__)

_MOST_SERIES = 10_000  # pynwb takes about a minute to lay out so many, and as long to open them


class _Output(NamedTuple):
    kind: str
    path: Path
    videos: dict[int, Recording]  # by their place in the project

    @property
    def files(self) -> list[Path]:
        beside = [motchallenge.untracked_path(self.path)] if self.kind == "mot" else []
        return [self.path, *beside]


def export(tracked: StrPath, *outputs: StrPath, **options: Any) -> list[Path]:
    """Do what `earmark export` does, with each of `outputs` as a `-o`. Returns the files."""
    if outputs and "output_path" in options:
        raise UsageError("output_path is set twice. Keep one.")
    return run(ExportJob.from_options(tracked, {"output_path": outputs or None} | options))


def run(job: ExportJob) -> list[Path]:
    project = read_tracked(job.tracked, job.options.video_index)
    prepared = cache(partial(_prepared, job, project))
    has_masks = any(len(video.masks) for video in project.videos)
    chosen = {kind: prepared(has_masks and kind in ARRAY_FORMATS) for kind in job.outputs}
    outputs = [one for kind, videos in chosen.items() for one in _planned(job, kind, videos)]
    check_not_videos([path for output in outputs for path in output.files], video_paths(project))
    for output in outputs:
        _check(job, output)

    details = read_details(project) if job.outputs.keys() & {*ARRAY_FORMATS} else []
    others = other_annotations(project) | {"appearance vectors": count_vectors(project)}
    with ExitStack() as drafts:  # no file appears until all are whole
        # MOTChallenge text goes last, as its second file is put in place at once.
        for output in sorted(outputs, key=lambda one: one.kind == "mot"):
            _write(job, project, details, output, drafts.enter_context(replacing(output.path)))
    if count := unread_nodes(project):
        log.warning(
            "Of a table, just x and y are read. For its nodes (%d), export the .slp file.", count
        )
    for kind, videos in chosen.items():
        counts = omissions(kind, project, videos)
        if left_out := listed(counts | others):
            level = logging.WARNING if any(map(counts.get, WHOLE_DETECTIONS)) else logging.INFO
            log.log(level, "%s cannot hold: %s.", job.outputs[kind].name, left_out)
    return [output.path for output in outputs]


def _prepared(job: ExportJob, project: Project, needs_poses: bool) -> dict[int, Recording]:
    options = job.options
    every = (pose_recordings if needs_poses else stored_recordings)(project, options.fps)
    videos = {p: one for p, one in enumerate(every) if options.video_index in (None, p)}
    if not any(one.is_tracked.any() for one in every):
        placed = {place: by_place(one) for place, one in videos.items()}
        if max((len(one.detections.track_names) for one in placed.values()), default=0) == 1:
            log.info("There are no tracks, and one animal at a time. It is named track_0.")
            videos = placed
    if options.fill_gaps:
        _require_tracks(job, videos, "--fill_gaps")
        filled = {place: with_gaps_filled(one, options.fill_gaps) for place, one in videos.items()}
        count = sum(len(filled[p].detections) - len(videos[p].detections) for p in videos)
        log.info("Interpolated positions, each marked as such: %s.", f"{count:,}")
        return filled
    return videos


def _require_tracks(job: ExportJob, videos: dict[int, Recording], user: str) -> None:
    if not any(one.is_tracked.any() for one in videos.values()):
        where = "" if job.options.video_index is None else " in that video"
        raise InputError(
            f"{user} needs tracks, and {job.tracked} has none{where}. Track it first, with "
            "earmark track."
        )


def _planned(job: ExportJob, kind: str, videos: dict[int, Recording]) -> Iterator[_Output]:
    """An analysis file or MOTChallenge text holds one video, so there may be several."""
    path = job.outputs[kind]
    if kind in ARRAY_FORMATS and not any(one.nodes for one in videos.values()):
        raise InputError(f"{path} would hold only poses, and there are none. Write CSV or Parquet.")
    if kind in (*ARRAY_FORMATS, "mot"):
        _require_tracks(job, videos, str(path))
        videos = {
            place: one
            for place, one in videos.items()
            if (one.is_tracked.any() if kind == "nwb" else len(one.detections))
        }
    if kind not in ("analysis_h5", "mot") or len(videos) == 1:
        yield _Output(kind, path, videos)
        return
    stem, ending = split_ending(path)
    names = distinct_stems([one.name for one in videos.values()])
    for name, (place, one) in zip(names, videos.items(), strict=True):
        yield _Output(kind, Path(f"{stem}.{name}{ending}"), {place: one})


def _check(job: ExportJob, output: _Output) -> None:
    for path in output.files:
        if is_same_file(path, job.tracked):
            raise UsageError(f"{path} is the input. Name another file with -o.")
        check_free(path, job.options.overwrite)
    if output.kind != "nwb":
        return
    if not all(one.fps for one in output.videos.values()):
        raise UsageError(f"NWB needs times, and {job.tracked} holds no frame rate. Add --fps.")
    counts = [(len(tracks_in_use(r.detections)), len(r.nodes)) for r in output.videos.values()]
    if sum(tracks * nodes for tracks, nodes in counts) > _MOST_SERIES:
        raise InputError(
            f"{sum(tracks for tracks, _ in counts):,} tracks are too many for NWB, which has a "
            "series for each node of each. Track with --max_tracks, or write Parquet."
        )


def _write(
    job: ExportJob, project: Project, details: list[Details], output: _Output, draft: Path
) -> None:
    kind, recordings = output.kind, list(output.videos.values())
    if kind == "mot":
        (one,) = recordings
        motchallenge.write_tracks(draft, output.path, one.detections, one.is_filled)
    elif kind in ARRAY_FORMATS:
        videos = [(one, details[place]) for place, one in output.videos.items()]
        if kind == "analysis_h5":
            write_analysis(draft, *videos[0], job.tracked, project.provenance)
            return
        from earmark.io.nwb import write_nwb  # pynwb takes a second to load

        if job.session_start is None:
            log.info("The NWB session is dated 1970, for unknown. --session_start gives its time.")
        write_nwb(draft, videos, job.session_start, __version__)
    else:
        write_tidy(draft, kind, project, recordings, is_closed=bool(project.max_tracks))
