"""Writing that never leaves a half-made file under the name that the user asked for."""

import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from earmark.errors import InputError

_BLOCK_BYTES = 2**20


def check_readable(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name one file in it.")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def check_writable(path: Path) -> None:
    """Make `path`'s folder, and find out now, not after the work, whether it can be written."""
    with _explained(path):
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(path.stat().st_mode):
                raise InputError(f"{path} is a folder or a device. Name a file to write.")
            if not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Name another file to write.")
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.resolve().parent).close()


def check_room(path: Path, growth: int) -> None:
    """Raise OSError unless `path` can grow by that many bytes. Trying counts quotas too."""
    with path.open("ab") as file:
        size = file.tell()
        for done in range(0, growth, _BLOCK_BYTES):
            file.write(bytes(min(growth - done, _BLOCK_BYTES)))
        file.truncate(size)


def is_same_file(a: Path, b: Path) -> bool:
    """Whether both exist and are one file."""
    return (identity := file_identity(a)) is not None and identity == file_identity(b)


def file_identity(path: Path) -> tuple[int, int] | None:
    """What all names of a file share. `path` may be any text that a labels file held."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write to. Only if the block succeeds does that file become `path`."""
    target = path.resolve()
    draft = target.with_name(f".earmark-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        with _explained(path):
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was replaced.") from error
