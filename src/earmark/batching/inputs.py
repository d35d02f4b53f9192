"""From folders, patterns and lists to the files that a batch works on."""

import glob
import itertools
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from earmark.batching.job import BatchJob
from earmark.batching.ledger import HIDDEN_FOLDER
from earmark.errors import InputError, UsageError

log = logging.getLogger(__name__)

_VIDEOS = (
    *(".3gp", ".asf", ".avi", ".flv", ".h264", ".h265", ".m2ts", ".m4v", ".mj2", ".mjpeg", ".mjpg"),
    *(".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"),
)
_HDF5 = (".h5", ".hdf5")
_DETECTIONS = (".slp", ".parquet", ".pq")
_TEXT = (".txt", ".csv", ".tsv")  # detections, a list or notes
_LISTS = (*_TEXT, ".lst", ".list")
_HIDDEN_STARTS = (".", "$RECYCLE.BIN")


class Input(NamedTuple):
    path: Path  # absolute
    identity: str  # the same by whichever link or spelling the file is reached
    place: Path  # below the folder that holds all of the batch's arguments


def find_inputs(job: BatchJob) -> list[Input]:
    """Each once, in the order of the arguments, and sorted within a folder or a pattern."""
    search, found, roots = _Search(job), dict[str, Path](), set[Path]()
    among_outputs = []
    for typed in job.inputs:
        for root, path in search.argument(Path(os.path.expanduser(typed))):  # noqa: PTH111
            identity = os.path.realpath(path)
            if search.is_output(path) or search.is_output(Path(identity)):
                among_outputs.append(path)
            elif not path.name.startswith("._"):  # macOS's notes on the file of that name
                found.setdefault(identity, path)
                roots.add(root.parent if path == root else root)  # YOLO's labels are a folder
    if among_outputs and not found:
        raise UsageError(
            "The inputs are in the folder for outputs. Give -o one of its own, such as "
            f"{job.files.output_dir / 'tracked'}."
        )
    _tell_left_out(among_outputs, "in the folder for outputs")
    _tell_left_out(search.notes, "text with no detections")
    if not found:
        kind = "videos" if job.files.model_paths else "labels files or tables"
        hint = "Check the path." if job.files.model_paths else "For videos, add models with -m."
        raise InputError(f"There are no {kind} in {', '.join(job.inputs[:3])}. {hint}")
    levels = zip(*(root.parts for root in roots), strict=False)
    depth = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return [Input(path, identity, _below(path, depth)) for identity, path in found.items()]


class _Search:
    def __init__(self, job: BatchJob) -> None:
        self.output_dir = job.files.output_dir.resolve()
        self.suffixes: tuple[str, ...] = (*_DETECTIONS, *_TEXT)
        if job.files.model_paths:
            self.suffixes = _HDF5 if job.template.selection.video_dataset else _VIDEOS
        self.notes: list[Path] = []

    def is_output(self, path: Path) -> bool:
        return path.is_relative_to(self.output_dir)

    def argument(self, path: Path) -> Iterator[tuple[Path, Path]]:
        """Each input, after the folder that it was looked for in."""
        if not (os.path.lexists(path) or glob.has_magic(str(path))):
            raise InputError(f"There is no {path}. Check the path.")
        if path.suffix.lower() in _LISTS and path.is_file() and not _text().holds_detections(path):
            entries = list(_text().read_list(path.absolute(), self._is_wanted))
            if not any(os.path.lexists(entry) or self._matches(entry) for entry in entries):
                example = f", such as {entries[0]}" if entries else ""
                raise InputError(
                    f"{path} is neither detections nor a list of files that exist{example}. "
                    "A list has one path a line."
                )
            for entry in entries:
                yield from self._entry(entry)
        elif os.path.lexists(path) or self._matches(path):
            yield from self._entry(path)
        else:
            raise InputError(f"Nothing matches {path}. Check the pattern.")

    def _entry(self, path: Path) -> Iterator[tuple[Path, Path]]:
        if os.path.isdir(path):  # noqa: PTH112 (Path's raises on a name that is too long)
            yield from zip(itertools.repeat(path.resolve()), self._walk(path.resolve()))
        elif os.path.lexists(path) or not (matches := self._matches(path)):
            yield (folder := Path(os.path.realpath(path.parent))), folder / path.name
        else:
            yield from self._matched(path, matches)

    def _matched(self, pattern: Path, matches: list[Path]) -> Iterator[tuple[Path, Path]]:
        start = Path(*itertools.takewhile(lambda part: not glob.has_magic(part), pattern.parts))
        root, walked = start.resolve(), set[Path]()
        has_suffix = pattern.suffix and not glob.has_magic(pattern.suffix)
        for match in (root / match.relative_to(start) for match in matches):
            below_root = [path for path in (match, *match.parents) if root in path.parents]
            if walked.intersection(match.parents) or any(map(self._is_a_batch, below_root)):
                continue
            if match.is_dir():
                walked.add(match)
                yield from ((root, found) for found in self._walk(match))
            elif (has_suffix or self._is_wanted(match)) and not self._is_notes(match):
                yield root, match

    def _matches(self, pattern: Path) -> list[Path]:
        return sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207

    def _walk(self, top: Path) -> Iterator[Path]:
        seen = set[str]()
        for name, folders, files in os.walk(top, onerror=_warn, followlinks=True):
            folder, inner, real = Path(name), sorted(folders), os.path.realpath(name)
            folders.clear()
            if real in seen or (folder != top and self._is_a_batch(folder)):
                continue
            seen.add(real)
            paths = [folder / file for file in sorted(files) if not file.startswith(".")]
            paths = list(filter(self._is_wanted, paths))
            may_be_yolo = "labels" in inner or any(path.suffix == ".txt" for path in paths)
            if ".txt" in self.suffixes and may_be_yolo and _text().holds_yolo_labels(folder):
                yield folder
                inner = [name for name in inner if name != "labels"]
                paths = [path for path in paths if path.suffix != ".txt"]
            yield from (path for path in paths if not self._is_notes(path))
            folders += [name for name in inner if not name.startswith(_HIDDEN_STARTS)]

    def _is_a_batch(self, folder: Path) -> bool:
        """Whether it is the folder for the outputs of this batch or another."""
        return folder == self.output_dir or os.path.lexists(folder / HIDDEN_FOLDER)

    def _is_wanted(self, path: Path) -> bool:
        return path.suffix.lower() in self.suffixes

    def _is_notes(self, path: Path) -> bool:
        if is_notes := path.suffix.lower() in _TEXT and not _text().holds_detections(path):
            self.notes.append(path)
        return is_notes


def _text() -> ModuleType:
    """The readers of text take longer to import than a folder of labels files takes to list."""
    from earmark.batching import text_files

    return text_files


def _below(path: Path, depth: int) -> Path:
    """With no folder in common, as on two of Windows's drives, the drive is the first one."""
    drive = [] if depth else ["".join(filter(str.isalnum, path.drive))]
    return Path(*drive, *("up" if part == ".." else part for part in path.parts[depth or 1 :]))


def _tell_left_out(paths: list[Path], reason: str) -> None:
    if paths:
        more = f" and {len(paths) - 1:,} more" if paths[1:] else ""
        log.info("Left out as %s: %s%s.", reason, paths[0], more)


def _warn(error: OSError) -> None:
    log.warning("Cannot look in %s: %s.", error.filename, error.strerror)
