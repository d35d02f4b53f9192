"""Video files: decoded once, in order, and never by seeking."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import sleap_io

from earmark.arrays import Pixels
from earmark.errors import InputError

log = logging.getLogger(__name__)

_FFMPEG_QUIET = "-8"
_NEARLY_LOSSLESS = 18  # x264's constant rate factor


class VideoFile:
    """A video that has been opened and found readable."""

    def __init__(self, path: Path) -> None:
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_QUIET)
        self.path = path.absolute()
        capture = self._open()
        readable, first = capture.read()
        # The header's count is only an estimate in some containers.
        self.n_frames = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self.fps = capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        if not readable:
            raise InputError(
                f"{path} cannot be read as a video. Check that it plays, or convert it to MP4."
            )
        # sleap-io's test, so that a model sees the channels that it was trained on.
        self.is_grey = np.array_equal(first[..., 0], first[..., 2])
        self.frame_shape = (*first.shape[:2], 1 if self.is_grey else 3)

    def _open(self) -> cv2.VideoCapture:
        return cv2.VideoCapture(str(self.path), cv2.CAP_FFMPEG)

    def __iter__(self) -> Iterator[Pixels]:
        """Yield (height, width, channels) frames, grey or RGB."""
        capture, count = self._open(), 0
        try:
            while (frame := capture.read()[1]) is not None:
                count += 1
                if self.is_grey:
                    yield np.asarray(cv2.extractChannel(frame, 2), np.uint8)[..., None]
                else:
                    yield np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB), np.uint8)
        finally:
            capture.release()
        if count < self.n_frames:
            log.warning(
                "%s claims %d frames, but only %d could be decoded. Check that it is whole.",
                *(self.path.name, self.n_frames, count),
            )
        self.n_frames = count

    def reference(self) -> sleap_io.Video:
        """What a labels file stores to find this video again."""
        return video_reference(self.path, (self.n_frames, *self.frame_shape), self.fps)


def video_reference(path: Path, shape: tuple[int, ...], fps: float) -> sleap_io.Video:
    """A record of a video of `shape` (frames, height, width, channels), made without opening it."""
    backend = {
        "type": "MediaVideo",
        "shape": shape,
        "filename": path.as_posix(),
        "grayscale": shape[-1] == 1,
        "bgr": True,
        "dataset": "",
        "input_format": "",
        "fps": fps,
    }
    return sleap_io.Video(path.as_posix(), backend_metadata=backend, open_backend=False)


def write_video(path: Path, frames: Iterable[Pixels], fps: float) -> None:
    with sleap_io.VideoWriter(path, fps=fps, crf=_NEARLY_LOSSLESS) as writer:
        for frame in frames:
            writer(frame)
