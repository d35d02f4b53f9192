"""Results on disk as they come, so that a run that was killed can go on from where it was."""

import contextlib
import hashlib
import itertools
import logging
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from earmark.inference.found import Found, joined
from earmark.io.safe import check_writable, replacing

log = logging.getLogger(__name__)

# A part is saved at whichever comes first. They bound the work that a kill can cost.
_PART_SHARE, _PART_SECONDS = 0.04, 30.0


def stamps(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    """What tells these files, as they are now, from other versions of them."""
    return [(path.name, (s := path.stat()).st_size, s.st_mtime_ns) for path in files]


class Journal:
    """A folder beside the output, of numbered parts whose names begin with the run's signature."""

    def __init__(self, output: Path, files: Iterable[Path], settings: Any, total: int) -> None:
        """Parts from a run with other `files` or `settings` go unused. `total` is in frames."""
        self.folder = output.with_name(f"{output.name}.partial")
        self.part_frames = total * _PART_SHARE
        self.signature = hashlib.sha256(repr((stamps(files), settings)).encode()).hexdigest()[:16]
        if self._files() and not any(self.folder.glob(f"{self.signature}-*")):
            log.info("The video, the models or the options have changed, so the run starts again.")

    def parts(self, video: int) -> list[Found]:
        """What was saved for a video, up to the first part that is lost or damaged."""
        parts: list[Found] = []
        with contextlib.suppress(EOFError, OSError, TypeError, ValueError, zipfile.BadZipFile):
            for index in itertools.count():
                with self._path(video, index).open("rb") as file:
                    parts.append(Found(**np.load(file)))
        kept = {self._path(video, index) for index in range(len(parts))}
        for path in set(self.folder.glob(f"{self.signature}-{video}-*.npz")) - kept:
            path.unlink()  # the frames that follow may be cut into parts differently this time
        return parts

    def saving(self, video: int, parts: list[Found], results: Iterable[Found]) -> Iterator[Found]:
        """Pass `results` on, while adding them to `parts`, both here and on disk."""
        recent: list[Found] = []
        frames, due = 0, time.monotonic() + _PART_SECONDS
        for found in results:
            recent.append(found)
            frames += len(found.frames)
            if frames >= self.part_frames or time.monotonic() > due:
                self._save(video, parts, recent)
                recent, frames, due = [], 0, time.monotonic() + _PART_SECONDS
            yield found
        if recent:
            self._save(video, parts, recent)

    def _save(self, video: int, parts: list[Found], recent: list[Found]) -> None:
        check_writable(path := self._path(video, len(parts)))
        parts.append(joined(recent))
        with replacing(path) as draft:
            np.savez(draft, **{name: a for name, a in parts[-1]._asdict().items() if len(a)})

    def discard(self) -> None:
        for path in self._files():
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # it was never made, or holds something of the user's
            self.folder.rmdir()

    def _path(self, video: int, index: int) -> Path:
        return self.folder / f"{self.signature}-{video}-{index}.npz"

    def _files(self) -> list[Path]:
        patterns = ("[0-9a-f]" * len(self.signature) + "-*-*.npz", ".earmark-*.npz")
        return [path for pattern in patterns for path in self.folder.glob(pattern)]
