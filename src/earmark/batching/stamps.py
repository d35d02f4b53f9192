"""Telling whether a file is still the one that it was."""

import hashlib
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


def model_digest(path: Path) -> str:
    """Of the weights and configuration in a model's folder, for which a file in it may stand."""
    files = sorted((path if path.is_dir() else path.parent).glob("[!.]*"))
    return digest(repr([file_digest(file) for file in files if file.suffix in _MODEL_SUFFIXES]))


def file_digest(path: Path) -> str:
    """Of its contents. Empty if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
