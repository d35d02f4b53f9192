"""The video behind the doubts: for each, one JPEG sheet of its cropped pictures."""

import hashlib
import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import filterfalse
from pathlib import Path

import cv2
import numpy as np
import sleap_io
from sleap_io.io.video_reading import MediaVideo

from earmark.arrays import Floats, Pixels
from earmark.errors import InputError
from earmark.io.pictures import checked_pictures, located_videos
from earmark.io.safe import replacing
from earmark.io.video import VideoFile, files_of, silence_ffmpeg, stored_size
from earmark.progress import Progress
from earmark.reviewing.findings import Review
from earmark.reviewing.sheets import Sheet, sheet_name
from earmark.reviewing.shots import ASPECT, Shot

log = logging.getLogger(__name__)

_LARGEST_TILE = 96 * ASPECT  # pixels
_COLUMNS = 8
_QUALITIES, _SMALL_FILE = (85, 50), 300_000  # JPEG's, tried in turn, and bytes


def write_clips(
    folder: Path, review: Review, shots: list[Shot], video_path: Path | None, progress: Progress
) -> dict[int, Sheet]:
    """`shots` are of the first doubts. Returns the sheets of those whose video could be read."""
    viewers: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, shot in enumerate(shots):
        for frame in shot.frames.tolist():
            viewers[review.doubts[place].video][frame].append(place)
    videos, faults = located_videos(review.project, video_path), list[str]()
    done, total = 0, sum(map(len, viewers.values()))
    with tempfile.TemporaryDirectory() as spool:
        cutter = _Cutter(shots, Path(spool), folder)
        for video, places in viewers.items():
            pictures = _readable(videos[video], sorted(places), faults)
            for count, (frame, picture) in enumerate(pictures):
                for place in places[frame]:
                    cutter.add(place, frame, picture)
                progress("Clips", done + count, total)
            progress("Clips", done := done + len(places), total)
        cutter.finish()
    if faults:
        log.warning(
            "%s%s Without a video, the page shows the animals' paths alone. "
            "Give the video's place with --video_path.",
            faults[0],
            f" Of the other videos, {len(faults) - 1} cannot be used." if faults[1:] else "",
        )
    return cutter.sheets


def _readable(
    video: sleap_io.Video, frames: list[int], faults: list[str]
) -> Iterator[tuple[int, Pixels]]:
    """As many of the pictures as can be had. What stops them is added to `faults`."""
    files = files_of(video)
    # Asked first, as sleap-io would download a video whose name is an address.
    if missing := next(filterfalse(os.path.exists, files), None):
        faults.append(f"The video {missing} is not there.")
        return
    try:
        yield from _pictures(video, frames)
    except (LookupError, OSError, RuntimeError, ValueError):
        faults.append(f"{files[0]} cannot be read, or is not the video that was tracked.")


def _pictures(video: sleap_io.Video, frames: list[int]) -> Iterator[tuple[int, Pixels]]:
    silence_ffmpeg()
    size = stored_size(video)
    video.open()
    with closing(video.backend) as backend:
        if isinstance(backend, MediaVideo):  # sleap-io's seeking can land on another frame
            file = VideoFile(Path(video.filename))
            if size not in ((), file.size):
                raise InputError("It has pictures of another size.")
            reached = -1
            for reached, picture in file.pictures(np.array(frames)):
                yield reached, picture
            if reached < frames[-1]:
                raise InputError("It ends early.")
        else:  # a package may hold only some of the frames
            held = [frame for frame in frames if backend.has_frame(frame)]
            yield from zip(held, checked_pictures(video, held), strict=True)


class _Cutter:
    """Makes all sheets in one pass. Tiles wait on disk, since any number of clips may overlap."""

    def __init__(self, shots: list[Shot], spool: Path, folder: Path) -> None:
        self._shots, self._spool, self._folder = shots, spool, folder
        self._filled: dict[int, list[int]] = defaultdict(list)
        self.sheets: dict[int, Sheet] = {}

    def add(self, place: int, frame: int, picture: Pixels) -> None:
        shot = self._shots[place]
        with (self._spool / str(place)).open("ab") as file:
            np.save(file, _tile(picture, shot.crop))
        self._filled[place].append(frame)
        if frame == shot.frames[-1]:
            self._write(place)

    def finish(self) -> None:
        """Write the sheets whose last picture never came."""
        for place in list(self._filled):
            self._write(place)

    def _write(self, place: int) -> None:
        frames, waiting = self._filled.pop(place), self._spool / str(place)
        with waiting.open("rb") as file:
            tiles = [np.load(file) for _ in frames]
        waiting.unlink()
        jpeg = _encoded(_laid_out(tiles))
        name = sheet_name(hashlib.sha256(jpeg).hexdigest())
        with replacing(self._folder / name) as draft:
            draft.parent.mkdir(exist_ok=True)
            draft.write_bytes(jpeg)
        pictures = np.searchsorted(self._shots[place].frames, frames).tolist()
        self.sheets[place] = Sheet(name, _COLUMNS, pictures)


def _tile(picture: Pixels, crop: Floats) -> Pixels:
    """The crop, never enlarged, and black beyond the picture's edges. Grey or RGB."""
    corner, size = crop[:2], crop[2:]
    tile_size = np.minimum(size, _LARGEST_TILE).astype(int)
    tile = np.zeros((*tile_size[::-1], 1 if picture.shape[2] < 3 else 3), np.uint8)
    source = np.clip([corner, corner + size], 0, picture.shape[1::-1])
    (left, top), (right, bottom) = source.astype(int)
    (x, y), (x_end, y_end) = ((source - corner) * tile_size / size).round().astype(int)
    if x < x_end and y < y_end:
        part = picture[top:bottom, left:right, : tile.shape[2]]
        if part.dtype != np.uint8:  # scientific cameras store more bits, and seldom use them all
            part = (part * (255 / max(float(picture.max()), 1))).astype(np.uint8)
        small = cv2.resize(part, (x_end - x, y_end - y), interpolation=cv2.INTER_AREA)
        tile[y:y_end, x:x_end] = np.atleast_3d(small)
    return tile


def _encoded(sheet: Pixels) -> bytes:
    """Small tiles are enlarged on the page, which shows every flaw, and cost little to keep."""
    for quality in _QUALITIES:
        settings = (cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1)
        if len(jpeg := cv2.imencode(".jpg", sheet, settings)[1]) <= _SMALL_FILE:
            break
    return jpeg.tobytes()


def _laid_out(tiles: list[Pixels]) -> Pixels:
    """In reading order, and in OpenCV's order of channels."""
    (height, width), channels = tiles[0].shape[:2], max(tile.shape[2] for tile in tiles)
    sheet = np.zeros((-(-len(tiles) // _COLUMNS), height, _COLUMNS, width, channels), np.uint8)
    for number, tile in enumerate(tiles):
        sheet[number // _COLUMNS, :, number % _COLUMNS] = tile[..., ::-1]
    return sheet.reshape(-1, _COLUMNS * width, channels)
