"""Opening a labels file that may be damaged, or not be one at all."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from earmark import limits
from earmark.errors import EarmarkError, InputError
from earmark.io.safe import check_readable
from earmark.io.slp import tables
from earmark.io.slp.soundness import check_tables

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SYMPTOMS = (
    *(ArithmeticError, AttributeError, LookupError, OSError),
    *(RuntimeError, TypeError, ValueError),
)


def is_labels_file(path: Path) -> bool:
    """Whether `path` starts as a labels file does, whatever its name."""
    return h5py.is_hdf5(path)


def read_provenance(file: h5py.File) -> dict[str, Any]:
    if "provenance_json" in file:
        return dict(tables.read_json(file["provenance_json"][()]))
    return dict(tables.read_json(file["metadata"].attrs["json"]).get("provenance") or {})


@contextmanager
def opened(path: Path, is_checked: bool = False) -> Iterator[h5py.File]:
    """A file that this run has opened before `is_checked` already."""
    check_readable(path)
    if not is_labels_file(path):
        raise InputError(f"{path} is not a SLEAP labels file (.slp).")
    with reporting_damage(path), h5py.File(path, "r") as file:
        if "instances" not in file or "metadata" not in file:
            raise InputError(f"{path} is an HDF5 file, but not a SLEAP labels file (.slp).")
        if not is_checked:
            check_tables(file)
        yield file


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    """Turn whatever a damaged file makes go wrong into a short error that names it."""
    try:
        with limits.naming(path), np.errstate(over="ignore", invalid="ignore"):
            yield
    except EarmarkError:
        raise
    except BlockingIOError as error:
        raise InputError(f"Another program is writing {path}. Wait for it, or close it.") from error
    except MemoryError as error:
        raise InputError(f"{path} is damaged, or too large for this computer's memory.") from error
    except _SYMPTOMS as error:
        if getattr(error, "errno", None) in _OUT_OF_ROOM:
            raise
        if "truncated" in str(error):
            raise InputError(f"{path} is incomplete: its end is cut off. Copy it again.") from error
        raise InputError(f"{path} is damaged ({error}). Use another copy of it.") from error
