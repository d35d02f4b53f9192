"""The pictures behind a labels file: a video, a list of images, or frames embedded in it."""

import contextlib
import copy
import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import sleap_io
from sleap_io.io.video_reading import MediaVideo

from earmark.arrays import Pixels
from earmark.errors import InputError, UsageError
from earmark.io.slp.details import listed_videos
from earmark.io.video import UNREADABLE, VideoFile, files_of, silence_ffmpeg, stored_size
from earmark.project import Project

# Seeking decodes from the last key frame on, and x264 puts one at least this often.
_KEY_FRAME_INTERVAL = 250

_MOST_FOLDERS = 6  # of a stored path, that a moved video may still be in


def located_videos(project: Project, moved_to: Path | None) -> list[sleap_io.Video]:
    """A project's videos, unopened, and pointed at where they are if they can be found.

    `moved_to` is the one video, or a folder to look in first. The last place is beside the labels.
    """
    labels, is_file = project.path, moved_to is not None and not moved_to.is_dir()
    if project.is_text:
        if not is_file:
            raise UsageError(f"{labels} names no video for --use_flow. Give it with --video_path.")
        return [sleap_io.Video(str(moved_to), open_backend=False)]
    videos = listed_videos(labels)
    if is_file and len(videos) > 1:
        raise UsageError(f"{labels} has {len(videos)} videos, so give --video_path their folder.")

    def located(stored: str) -> str:
        if is_file:
            return str(moved_to)
        parts = PureWindowsPath(stored).parts[-_MOST_FOLDERS:]  # it knows both kinds of slash
        tails = [Path(*parts[first:]) for first in range(len(parts))]
        places = [moved_to / tail for tail in tails] if moved_to else []
        places += [Path(stored), labels.parent / stored, *(labels.parent / tail for tail in tails)]
        return str(next(filter(os.path.isfile, places), stored))

    origins: dict[str, str] = {}
    for video, own in zip(videos, project.videos, strict=True):
        is_one = isinstance(video.filename, str)
        if is_file and (own.filename == "." or not is_one):
            raise UsageError(
                f"The frames of {labels} are not a video file. Give a folder, or none."
            )
        found = {stored: located(stored) for stored in files_of(video)}
        for stored, place in found.items():
            if origins.setdefault(place, stored) != stored:
                raise InputError(
                    f"{stored} and {origins[place]} would both be read from {place}. "
                    "Give --video_path a folder that holds both."
                )
        video.filename = found[video.filename] if is_one else [found[s] for s in video.filename]
    return videos


def checked_pictures(video: sleap_io.Video, frames: Sequence[int]) -> Iterator[Pixels]:
    """The pictures of `frames`, which are in order. Checks at once that the video has them."""
    if not frames:
        return iter(())
    silence_ffmpeg()
    files = files_of(video)
    if missing := next((file for file in files if not os.path.exists(file)), None):  # noqa: PTH110
        raise InputError(
            f"--use_flow needs the video {missing}, which is not there. Give its new place with "
            "--video_path (in Python, labels.replace_filenames), or leave out --use_flow."
        )
    try:
        with _opened(video) as backend:
            size = tuple(backend.shape[1:3])
            lacks = next((frame for frame in frames if not backend.has_frame(frame)), None)
    except UNREADABLE as error:
        raise InputError(f"{files[0]} cannot be read as a video. Check that it plays.") from error
    if lacks is not None or stored_size(video) not in ((), size):
        fault = "has pictures of another size" if lacks is None else f"has no frame {lacks}"
        raise InputError(f"{files[0]} {fault}. Use the video that the poses came from.")
    return _pictures(video, frames)


def _pictures(video: sleap_io.Video, frames: Sequence[int]) -> Iterator[Pixels]:
    with _opened(video) as backend:
        stream, reached = getattr(backend, "inner", backend), 0
        # sleap-io seeks by time, which in an uneven video leads to another frame.
        can_seek = functools.cache(lambda: VideoFile(Path(stream.filename)).is_steady)
        for frame in frames:
            is_near = frame - reached < _KEY_FRAME_INTERVAL
            if isinstance(stream, MediaVideo) and (is_near or not can_seek()):
                for skipped in range(reached, frame):
                    with contextlib.suppress(IndexError):
                        backend[skipped]
            try:
                picture, reached = backend[frame], frame + 1
            except UNREADABLE as error:
                raise InputError(f"Its frame {frame} is damaged. Use another copy.") from error
            yield picture


@contextlib.contextmanager
def _opened(video: sleap_io.Video) -> Iterator[Any]:
    """The video's reader. A video that was closed is left as it was."""
    if video.backend is not None:
        yield video.backend
        return
    own = copy.deepcopy(video)
    own.open()
    with contextlib.closing(own.backend) as backend:
        yield backend
