"""The table of doubtful moments in a labels file. docs/offline.md describes it for other readers.

It names tracks by their place in the file's list, so it goes whenever they are assigned anew.
"""

from pathlib import Path

import h5py
import numpy as np

from earmark.arrays import Ints, Records
from earmark.errors import InputError
from earmark.io.slp import tables
from earmark.io.slp.opening import opened, reporting_damage
from earmark.tracking.project import NewTracks

TABLE = "earmark_doubts"
VERSION = 1  # raised only if a column changes its meaning. Readers ignore columns that are new.
_SUGGESTION_BYTES = 200

STORED = np.dtype(
    [
        ("video", "<u4"),
        ("frame", "<u8"),
        ("first_frame", "<u8"),
        ("last_frame", "<u8"),
        ("track", "<i4"),
        ("other_track", "<i4"),
        ("confidence", "<f4"),
    ]
)


def store_doubts(file: h5py.File, tracked: NewTracks, tracks: Ints) -> None:
    """Replace the file's table. `tracks` is the new track column of the poses or masks tracked."""
    file.pop(TABLE, None)
    parts, tracks = [], np.append(tracks, -1)
    for index, result in enumerate(tracked.videos):
        if result.doubts is not None:
            part = np.empty(len(result.doubts), STORED)
            for name in ("frame", "first_frame", "last_frame", "confidence"):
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
        rows = file[TABLE].fields(STORED.names)[()].astype(STORED)
        for name in ("frame", "first_frame", "last_frame"):
            tables.indices(rows, name, tables.MAX_INDEX)
        return rows


def add_suggestions(path: Path, source: Path, frames: list[tuple[int, int]]) -> None:
    """Put frames, each a video's place and an index, on SLEAP's list in a copy of `source`."""
    with reporting_damage(source), tables.edit(path, _SUGGESTION_BYTES * len(frames)) as file:
        listed = [tables.read_json(row) for row in file.get("suggestions_json", ())]
        known = {(int(row["video"]), row["frame_idx"]) for row in listed}
        group = 1 + max((row.get("group") or 0 for row in listed), default=-1)
        listed += [
            {"video": str(video), "frame_idx": frame, "group": group}
            for video, frame in dict.fromkeys(frames)
            if (video, frame) not in known
        ]
        tables.write_json_rows(file, "suggestions_json", listed)
