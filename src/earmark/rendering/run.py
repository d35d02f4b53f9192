"""From a tracked file and its video to a video to watch."""

import logging
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from earmark.arrays import Pixels
from earmark.errors import InputError, UsageError
from earmark.gathering import StrPath
from earmark.io.destination import check_free, check_not_a_video, video_paths
from earmark.io.imports import read_tracked
from earmark.io.movie import write_movie
from earmark.io.pictures import located_videos
from earmark.io.recordings import pose_recordings, stored_recordings
from earmark.io.safe import replacing
from earmark.io.slp.details import other_annotations, read_details
from earmark.io.sources import Source
from earmark.progress import Progress, silent
from earmark.project import Project
from earmark.rendering.job import RenderJob
from earmark.rendering.painter import Painter

log = logging.getLogger(__name__)

_USUAL_FPS = 30.0
_LARGEST_SIDE = 8192  # pixels: H.264's highest level


def render(
    tracked: StrPath,
    output_path: StrPath | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Path:
    """Do what `earmark render` does. Returns the video that it wrote."""
    return run(RenderJob.from_options(tracked, {"output_path": output_path} | options), progress)


def run(job: RenderJob, progress: Progress = silent) -> Path:
    options = job.options
    project = read_tracked(job.tracked, options.video_index)
    place = _chosen_video(project, options.video_index)
    source = _source(job, project, place)
    with closing(source.video):
        _choose_frames(job, project, place, source)
        painter = _painter(job, project, place)
        pictures = _every_picture(source)
        first = next(pictures)
        height, width = (2 * int(np.ceil(side * options.scale / 2)) for side in first[1].shape[:2])
        if max(height, width) > _LARGEST_SIDE:
            raise UsageError(f"{width} by {height} pixels is too large to play. Lower --scale.")
        own_fps = source.file.fps if source.file else project.videos[place].fps

        def painted() -> Iterator[Pixels]:
            for done, (frame, picture) in enumerate(chain([first], pictures), 1):
                yield painter.paint(frame, picture, (height, width))
                progress("Rendering", done, len(source))

        with replacing(job.output) as draft:
            write_movie(draft, painted(), (height, width), options.fps or own_fps or _USUAL_FPS)
    return job.output


def _chosen_video(project: Project, index: int | None) -> int:
    filled = [
        p for p, video in enumerate(project.videos) if len(video.detections) or len(video.masks)
    ]
    if index is None and len(filled) > 1:
        raise UsageError(
            f"{project.path} has {len(project.videos)} videos. Choose one with --video_index."
        )
    if not filled or index not in (None, *filled):
        where = "" if index is None else " in that video"
        raise InputError(f"{project.path} has no poses or masks{where}, so nothing to draw.")
    return filled[0] if index is None else index


def _source(job: RenderJob, project: Project, place: int) -> Source:
    """Not yet opened. The output is checked against every video, wherever it was found."""
    moved_to, own = job.options.video_path, project.videos[place]
    if moved_to and not moved_to.exists():
        raise InputError(f"{moved_to} is not there. Check --video_path.")
    if project.is_text and (moved_to is None or moved_to.is_dir()):
        raise UsageError(f"{project.path} names no video file. Give it with --video_path.")
    is_one = moved_to is not None and not moved_to.is_dir()
    if is_one and own.filename != "." and len(project.videos) > 1 and not project.is_text:
        videos = located_videos(project, None)  # the file stands for the chosen video alone
        videos[place].filename = str(moved_to)
    else:
        videos = located_videos(project, moved_to)
    sources = [Source(video) for video in videos]
    found = [path for source in sources for path in source.paths]
    check_not_a_video(job.output, [project.path, *found, *video_paths(project)])
    check_free(job.output, job.options.overwrite)
    source = sources[0 if project.is_text else place]
    source.labelled = own.detections or own.masks  # so that a video of another size is refused
    return source


def _choose_frames(job: RenderJob, project: Project, place: int, source: Source) -> None:
    source.open()
    source.narrow(job.selection)
    source.wanted, video = source.frames(), project.videos[place]
    if not len(source.wanted):
        raise UsageError(f"{source.paths[0]} has none of those frames. Change --frames.")
    last = max(d.frame_idx.max(initial=0) for d in (video.detections, video.masks))
    if source.file and job.selection.frames is None and last >= source.n_frames:
        raise InputError(
            f"{source.paths[0]} ends at frame {source.n_frames - 1}, and the tracks at {last}. "
            f"Give their own video with --video_path, or add --frames 0-{source.n_frames - 1}."
        )


def _painter(job: RenderJob, project: Project, place: int) -> Painter:
    video = project.videos[place]
    tracked = stored_recordings(project)[place]
    poses = tracked if tracked.nodes else pose_recordings(project)[place]
    painter = Painter(tracked, poses, video.masks, read_details(project)[place].edges, job.options)
    if not tracked.is_tracked.any():
        log.warning("%s has no tracks, so all is grey. earmark track finds them.", project.path)
    elif job.options.arrows and painter.axis:
        head, tail = (poses.nodes[node] for node in painter.axis)
        log.info("Arrows point from %s through %s.", tail, head)
    elif job.options.arrows:
        hint = " --head_node and --tail_node take them from the body."
        log.info("Arrows show the direction of motion.%s", hint * (len(poses.nodes) > 2))
    for noun, count in other_annotations(project).items():
        log.warning("Not drawn: %s (%s).", noun, f"{count:,}")
    return painter


def _every_picture(source: Source) -> Iterator[tuple[int, Pixels]]:
    """One for each wanted frame, black if it is damaged, so that later ones keep their places."""
    readable, n_damaged = source.pictures(after=-1), 0
    if (ahead := next(readable, None)) is None:
        raise InputError(f"None of those frames of {source.paths[0]} can be read. Check it.")
    black = np.zeros_like(ahead[1])
    for frame in map(int, source.frames()):
        if ahead and ahead[0] == frame:
            yield ahead
            ahead = next(readable, None)
        else:
            n_damaged += 1
            yield frame, black
    if n_damaged:
        log.warning("Frames that could not be read, and are black: %s.", f"{n_damaged:,}")
