"""The frames that the models are to see, from a video or from the videos of a labels file."""

import functools
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import sleap_io
from sleap_io.io.slp import read_suggestions
from sleap_io.io.video_reading import MediaVideo

from earmark.arrays import Ints, Pixels
from earmark.detections import Detections
from earmark.errors import InputError, UsageError
from earmark.io.pictures import located_videos
from earmark.io.slp.opening import is_labels_file, reporting_damage
from earmark.io.video import UNREADABLE, VideoFile, files_of, silence_ffmpeg, stored_size
from earmark.project import Project
from earmark.selection import FrameSelection

log = logging.getLogger(__name__)

HDF5_SUFFIXES = (".h5", ".hdf5")


@dataclass
class Source:
    """One video, and which of its frames to show."""

    video: sleap_io.Video  # what an output refers to
    file: VideoFile | None = None  # the reader of an ordinary video. sleap-io reads the others.
    wanted: Ints | None = None  # in order. None for all that decode.
    labelled: Detections | None = None  # what the models start from, on the wanted frames

    def __len__(self) -> int:
        return self.n_frames if self.file and self.wanted is None else len(self.frames())

    @property
    def n_frames(self) -> int:
        return self.file.n_frames if self.file else len(self.video)

    @property
    def paths(self) -> list[Path]:
        return list(map(Path, files_of(self.video)))

    def frames(self) -> Ints:
        """The wanted ones, or all that the video claims."""
        return self._held() if self.wanted is None else self.wanted

    def _held(self) -> Ints:
        if self.file and not self.file.is_steady:
            self.file.count()
        embedded = getattr(self.video.backend, "frame_map", None)
        return np.array(sorted(embedded), np.int64) if embedded else np.arange(self.n_frames)

    def pictures(self, after: int) -> Iterator[tuple[int, Pixels]]:
        """Each readable frame whose key is above `after`, with that key. See `numbered`."""
        if self.file and self._counts_frames:
            yield from islice(enumerate(self.file), after + 1, None)
            return
        wanted = self.frames()
        wanted = wanted[wanted > after]
        if self.file:
            yield from self.file.pictures(wanted)
            return
        for number in wanted.tolist():
            try:
                yield number, self.video[number]
            except UNREADABLE:
                continue  # `missing` lists it

    def numbered(self, keys: Ints) -> Ints:
        """The frame numbers of `keys`. In an uneven video they are known only after the last."""
        return self.file.frame_numbers[keys] if self.file and self._counts_frames else keys

    def missing(self, seen: Ints) -> Ints:
        return np.setdiff1d(self.frames(), seen)

    @property
    def _counts_frames(self) -> bool:
        return self.wanted is None and self.file is not None and not self.file.is_steady

    def open(self) -> None:
        """Check that a labels file's video can be read."""
        silence_ffmpeg()
        if absent := next((path for path in self.paths if not os.path.exists(path)), None):  # noqa: PTH110
            raise InputError(f"The video {absent} is not there. Give its place with --video_path.")
        size = stored_size(self.video)
        try:
            self.video.open()
            backend, shape = self.video.backend, self.video.shape
            if type(backend) is MediaVideo:
                self.file = VideoFile(self.paths[0])
                if shape:  # sleap-io cannot measure a video of one frame
                    self.file.is_grey = shape[-1] == 1  # as the labels file has it
        except UNREADABLE as error:
            raise InputError(f"{self.paths[0]} cannot be read as a video. Check it.") from error
        if self.file and self.labelled and size not in ((), self.file.size):
            raise InputError(f"{self.paths[0]} is not of the size that the labels were made on.")

    def narrow(self, selection: FrameSelection) -> None:
        """Keep only the frames that `--frames` names."""
        if not (ranges := selection.ranges()):
            return
        held, name = self._held(), self.paths[0].name
        if getattr(self.video.backend, "frame_map", None):
            if any(np.ptp(held.searchsorted([a, b + 1])) <= b - a for a, b in ranges):
                whose = f"{name} ({self.video.backend.dataset})"
                log.warning("--frames names frames that %s has no pictures of.", whose)
        elif (last := max(last for _, last in ranges)) >= len(held):
            log.warning(
                "--frames goes up to %d, but %s ends at frame %d.", last, name, len(held) - 1
            )
        frames = self.frames()
        is_named = np.zeros(len(frames), bool)
        for first, last in ranges:
            is_named[slice(*frames.searchsorted([first, last + 1]))] = True
        self.wanted = frames[is_named]


def is_video(path: Path) -> bool:
    return path.suffix.lower() in HDF5_SUFFIXES or not is_labels_file(path)


def video_source(path: Path, selection: FrameSelection) -> Source:
    if names := selection.by_labels():
        raise UsageError(f"--{names[0]} needs a .slp file, and {path} is a video. Remove it.")
    if path.suffix.lower() in HDF5_SUFFIXES:
        layout = {"dataset": selection.video_dataset, "input_format": selection.video_input_format}
        try:
            source = Source(sleap_io.Video.from_filename(str(path.absolute()), **layout))
            source.video[0]
        except UNREADABLE as error:
            raise InputError(f"{path} shows no frames. Name them with --video_dataset.") from error
    else:
        file = VideoFile(path)
        source = Source(file.reference(), file)
    source.narrow(selection)
    return source


def labels_sources(
    project: Project,
    selection: FrameSelection,
    moved_to: Path | None,
    labelled: list[Detections] | None,
) -> list[Source]:
    """One for each video, or just the chosen one. `labelled` limits each to the frames it fills."""
    videos, index = located_videos(project, moved_to), selection.video_index
    project.check_video_index(index)
    with reporting_damage(project.path):
        suggestions = read_suggestions(str(project.path), videos)

    # Unless told otherwise, the models see the frames that the file has something for.
    looks_beyond = index is not None or selection.frames or selection.only_suggested_frames
    sources = []
    for place in range(len(videos)) if index is None else [index]:
        source, own = Source(videos[place]), project.videos[place]
        if own.filename == ".":  # in an output, that would mean the output itself
            holder = project.path.absolute().as_posix()
            source.video.filename = source.video.backend_metadata["filename"] = holder
        d = own.detections
        predicted = np.union1d(*(table.frame_idx[~table.is_user] for table in (d, own.masks)))
        by_user = d.frame_idx[d.is_user]
        suggested = [one.frame_idx for one in suggestions if one.video is source.video]
        limits = [
            frames
            for applies, frames in (
                (selection.only_labeled_frames, by_user),
                (selection.only_suggested_frames, np.setdiff1d(suggested, by_user)),
                (selection.only_predicted_frames, predicted),
                (not looks_beyond, d.frames),
            )
            if applies
        ]
        if labelled is not None:
            source.labelled = labelled[place]
            limits.append(source.labelled.frame_idx)
        if limits:
            source.wanted = functools.reduce(np.intersect1d, limits, limits[0]).astype(np.int64)
        if source.wanted is None or len(source.wanted):  # otherwise its video may be absent
            source.open()
            if selection.exclude_user_labeled:
                source.wanted = np.setdiff1d(source.frames(), by_user)
            source.narrow(selection)
        sources.append(source)
    return sources
