"""Video files, decoded in order, with frame numbers that survive damage and an uneven clock."""

import logging
import os
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import sleap_io

from earmark.arrays import Floats, Ints, Pixels
from earmark.errors import InputError

log = logging.getLogger(__name__)

# What sleap-io and its decoders raise for a file that they cannot read.
UNREADABLE = (AttributeError, LookupError, OSError, RuntimeError, TypeError, ValueError)
_FFMPEG_QUIET = "-8"
_LONGEST_DAMAGE = 100_000  # frames in a row
_ON_TIME = 0.25  # of a frame's duration
_WORTH_SEEKING = 100  # frames ahead. A seek decodes from the key frame before its goal.
_UNDECODED = (cv2.CAP_PROP_FORMAT, -1)
_DEPENDENT_FRAMES = (ord("P"), ord("B"))  # the types that decode from other frames
_NEARLY_LOSSLESS = 18  # x264's constant rate factor


def silence_ffmpeg() -> None:
    """Before OpenCV opens a video: damage is reported by earmark, and once."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_QUIET)


def files_of(video: sleap_io.Video) -> list[str]:
    """Its one file, or its images."""
    return [video.filename] if isinstance(video.filename, str) else video.filename


def stored_size(video: sleap_io.Video) -> tuple[int, ...]:
    """The height and width that a labels file gives for it. Empty if it gives none."""
    return tuple(video.backend_metadata.get("shape") or ())[1:3]


class VideoFile:
    """A video that has been opened and found readable."""

    def __init__(self, path: Path) -> None:
        silence_ffmpeg()
        self.path = path.absolute()
        capture = self._open()
        readable, first = capture.read()
        # The header's count is only an estimate in some containers.
        self.n_frames = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self.fps = capture.get(cv2.CAP_PROP_FPS)
        self._first_place = self._place(capture)
        is_dependent = capture.get(cv2.CAP_PROP_FRAME_TYPE) in _DEPENDENT_FRAMES
        capture.release()
        if not readable:
            raise InputError(
                f"{path} cannot be read as a video. Check that it plays, or convert it to MP4."
            )
        # sleap-io's test, so that a model sees the channels that it was trained on.
        self.is_grey = np.array_equal(first[..., 0], first[..., 2])
        self.size = first.shape[:2]
        # Trimming without re-encoding keeps the frames back to a key frame, counted but hidden.
        is_trimmed = is_dependent and abs(self._first_place) < _ON_TIME
        self._n_hidden = max(self.n_frames - self._end(), 0) if is_trimmed else 0
        self.n_frames -= self._n_hidden

    def _end(self) -> int:
        """The time at which the last frame ends, in frames."""
        start, step, end = self.n_frames, _WORTH_SEEKING, 0
        while start and not end:
            capture, start, step = self._open(), max(start - step, 0), 2 * step
            capture.set(cv2.CAP_PROP_POS_FRAMES, start)
            while capture.grab():
                end = round(self._place(capture)) + 1
            capture.release()
        return end or self.n_frames

    def _open(self, *settings: int) -> cv2.VideoCapture:
        return cv2.VideoCapture(str(self.path), cv2.CAP_FFMPEG, settings)

    @cached_property
    def _packet_times(self) -> Floats:
        """Of the stored frames, in order, whether or not they decode."""
        capture, times = self._open(*_UNDECODED), array("d")
        while capture.grab():
            times.append(self._place(capture))
        capture.release()
        return np.sort(times)

    @cached_property
    def is_steady(self) -> bool:
        """Whether the frames are as many as claimed and evenly timed, so that time numbers them."""
        times = self._packet_times
        return (
            len(times) - self._n_hidden == self.n_frames
            and abs(self._first_place) < _ON_TIME
            and bool((abs(times - np.arange(len(times))) < _ON_TIME).all())
        )

    def pictures(self, wanted: Ints) -> Iterator[tuple[int, Pixels]]:
        """Those of the `wanted` frames, which are in order, that decode, each with its number."""
        if len(wanted) and self.is_steady:
            yield from self._sought(wanted)
        elif len(wanted):
            self.count()
            is_wanted = np.isin(self.frame_numbers[self.frame_numbers <= wanted[-1]], wanted)
            for place, (is_shown, picture) in enumerate(zip(is_wanted, self, strict=False)):
                if is_shown:
                    yield int(self.frame_numbers[place]), picture

    def count(self) -> None:
        """Settle `frame_numbers` and `n_frames`, by decoding the whole video if none has yet."""
        if not hasattr(self, "frame_numbers"):
            for _ in self:
                pass

    def _sought(self, wanted: Ints) -> Iterator[tuple[int, Pixels]]:
        capture, reached, failures = self._open(), -1, 0
        try:
            for number in map(int, wanted):
                if number - reached > _WORTH_SEEKING and not failures:
                    capture.set(cv2.CAP_PROP_POS_FRAMES, number)
                    if capture.grab() and abs(self._place(capture) - number) < _ON_TIME:
                        reached = number
                    else:  # some formats cannot seek exactly
                        capture, reached = self._open(), -1
                while reached < number and failures <= min(self.n_frames, _LONGEST_DAMAGE):
                    failures = 0 if capture.grab() else failures + 1
                    if not failures:
                        reached = max(round(self._place(capture)), reached + 1)
                if reached == number and (frame := capture.retrieve()[1]) is not None:
                    yield number, self._with_channels(frame)
        finally:
            capture.release()

    def __iter__(self) -> Iterator[Pixels]:
        """Yield the frames that decode, as (height, width, channels), grey or RGB.

        After the last, `frame_numbers` holds their places in the video.
        """
        capture, times, failures, is_damaged = self._open(), array("d"), 0, False
        try:
            # A failure means the end or a damaged frame, and only trying again tells which.
            while failures <= min(max(self.n_frames - len(times), 0), _LONGEST_DAMAGE):
                readable, frame = capture.read()
                is_damaged |= readable and failures > 0
                failures = 0 if readable else failures + 1
                if readable:
                    times.append(self._place(capture))
                    yield self._with_channels(frame)
        finally:
            capture.release()
        self.frame_numbers = self._numbered(np.array(times), is_damaged)
        self.n_frames = int(self.frame_numbers[-1]) + 1

    def _with_channels(self, bgr: np.ndarray) -> Pixels:
        if self.is_grey:
            return np.asarray(cv2.extractChannel(bgr, 2), np.uint8)[..., None]
        return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)

    def _place(self, capture: cv2.VideoCapture) -> float:
        """The time of the frame that was just read, in frames."""
        return capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 * self.fps

    def _numbered(self, times: Floats, is_damaged: bool) -> Ints:
        """Frames count from 0. If some are missing, they go by time, as a viewer's seeking does."""
        if len(times) >= self.n_frames:
            return np.arange(len(times))
        capture = self._open()
        capture.set(cv2.CAP_PROP_POS_FRAMES, self.n_frames - 1)
        ends_later = capture.grab() and self._place(capture) > times[-1] + 0.5
        capture.release()
        numbers = np.round(times).astype(np.int64)
        is_steady = (abs(times - numbers) < _ON_TIME).all()
        is_steady &= (np.diff(numbers, prepend=-1) > 0).all()
        # A clock that ran on over the gap, or that is uneven anyway, hides where the gap is.
        if ends_later or (is_damaged and not is_steady):
            raise InputError(
                f"{self.path} is damaged: {self.n_frames - len(times)} frames are missing at an "
                "unknown place, so poses would land on the wrong frames. Re-encode it with FFmpeg."
            )
        has_lost = is_damaged or len(self._packet_times) - self._n_hidden > len(times)
        if not has_lost and times[-1] > len(times) - 0.5:  # the count was a guess from the duration
            log.warning(
                "The clock of %s has gaps. Its %d frames are numbered in order, not by time.",
                *(self.path.name, len(times)),
            )
            return np.arange(len(times))
        numbers = numbers if is_steady else np.arange(len(times))
        missing = np.flatnonzero(np.append(numbers != np.arange(len(numbers)), True))[0]
        log.warning(
            "%s claims %d frames, but %d could be decoded. The first one missing is frame %d.",
            *(self.path.name, self.n_frames, len(times), missing),
        )
        return numbers

    def reference(self) -> sleap_io.Video:
        """What a labels file stores to find this video again."""
        shape = (self.n_frames, *self.size, 1 if self.is_grey else 3)
        return video_reference(self.path, shape, self.fps)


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
