"""The table of doubtful moments in a labels file. docs/offline.md describes it for other readers.

It names tracks by their place in the file's list, so it goes whenever they are assigned anew.
"""

from pathlib import Path

import h5py
import numpy as np

from earmark.arrays import Ints, Records
from earmark.errors import InputError
from earmark.io.slp.opening import opened
from earmark.tracking.project import TrackedProject

TABLE = "earmark_doubts"
VERSION = 1  # raised only if a column changes its meaning. Readers ignore columns that are new.

STORED = np.dtype(
    [
        ("video", "<u4"),
        ("first_frame", "<u8"),
        ("last_frame", "<u8"),
        ("track", "<i4"),
        ("other_track", "<i4"),
        ("confidence", "<f4"),
    ]
)


def store_doubts(file: h5py.File, tracked: TrackedProject, tracks: Ints) -> None:
    """Replace the file's table. `tracks` is the new track column of the poses or masks tracked."""
    file.pop(TABLE, None)
    parts, tracks = [], np.append(tracks, -1)
    for index, result in enumerate(tracked.videos):
        if result.doubts is not None:
            part = np.empty(len(result.doubts), STORED)
            for name in ("first_frame", "last_frame", "confidence"):
                part[name] = result.doubts[name]
            part["track"], part["other_track"] = (
                tracks[result.doubts[n]] for n in ("id", "other_id")
            )
            part["video"] = index
            parts.append(part)
    if parts:
        file.create_dataset(TABLE, data=np.concatenate(parts)).attrs["version"] = VERSION


def read_doubts(path: Path) -> Records | None:
    """The STORED rows, or None if the file's tracker lists no doubts."""
    with opened(path) as file:
        if TABLE not in file:
            return None
        if file[TABLE].attrs["version"] > VERSION:
            raise InputError(f"The doubts in {path} need a newer earmark. Upgrade it.")
        return file[TABLE].fields(STORED.names)[()]
