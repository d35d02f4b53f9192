"""Writing that never leaves a half-made file under the name that the user asked for."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark.errors import InputError


def check_readable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file in it.")
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def check_writable(path: Path) -> None:
    """Make `path`'s folder, and find out now, not after the work, whether it can be written."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file to write.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Name another file to write.")
    with _explained(path):
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.resolve().parent).close()


def is_same_file(a: Path, b: Path) -> bool:
    """Whether both exist and are one file. Either may be any text that a labels file held."""
    try:
        return a.samefile(b)
    except (OSError, ValueError):
        return False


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
