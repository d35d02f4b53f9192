"""Telling whether a file is still the one that it was."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

_MODEL_SUFFIXES = (".ckpt", ".h5", ".json", ".yaml")


def stamp(path: Path) -> str:
    """Its size and time of change, or those of a folder's files. Empty if it is not there."""
    try:
        if path.is_dir():
            files = (file for file in path.rglob("[!.]*") if file.is_file())
            return digest(repr(sorted((file.name, stamp(file)) for file in files)))
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def model_stamps(paths: Iterable[Path]) -> list[str]:
    """Of the weights and configurations in model folders. A file may stand for its folder."""
    folders = [path if path.is_dir() else path.parent for path in paths]
    files = [file for folder in folders for file in sorted(folder.glob("[!.]*"))]
    return [stamp(file) for file in files if file.suffix in _MODEL_SUFFIXES]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
