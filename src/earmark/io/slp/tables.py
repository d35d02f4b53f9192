"""The HDF5 tables of a labels file, in either of the two layouts that exist.

SLEAP and sleap-io store compound rows. sleap-io.js stores a matrix, and names its columns in a
`field_names` attribute. Both read as a structured array, and are written back as they were found.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.lib import recfunctions

from earmark import limits
from earmark.arrays import Ints, Records
from earmark.io.safe import check_room

FRAME = np.dtype(
    [
        ("frame_id", "u8"),
        ("video", "u4"),
        ("frame_idx", "u8"),
        ("instance_id_start", "u8"),
        ("instance_id_end", "u8"),
    ]
)
INSTANCE = np.dtype(
    [
        ("instance_id", "i8"),
        ("instance_type", "u1"),
        ("frame_id", "u8"),
        ("skeleton", "u4"),
        ("track", "i4"),
        ("from_predicted", "i8"),
        ("score", "f4"),
        ("point_id_start", "u8"),
        ("point_id_end", "u8"),
        ("tracking_score", "f4"),
    ]
)

USER, PREDICTED = 0, 1  # instance types
POSE_OWNER, MASK_OWNER = 0, 3  # what a vector belongs to
PLACEMENT = ("scale_x", "scale_y", "offset_x", "offset_y")  # a mask's columns
POINT_TABLES = {USER: "points", PREDICTED: "pred_points"}

# Annotations other than poses. Each is a table or, in newer formats, a group of columns.
ANNOTATIONS = ("masks", "rois", "bboxes", "centroids", "label_images")

# All that earmark or sleap-io reads whole. The rest of a file is only ever copied.
READ = (
    *("frames", "instances", *POINT_TABLES.values(), *ANNOTATIONS, "label_image_objects"),
    *("mask_rle", "embeddings", "identity", "categories", "events", "negative_frames"),
    *(f"{name}_json" for name in ("tracks", "videos", "provenance", "sessions", "suggestions")),
    *("session_data", "earmark_doubts"),
)

OPENED_AS = "filename"  # the key under which sleap-io notes, in the provenance, what it loaded

# Format versions.
PIXEL_CENTRES = 1.1  # earlier files put the first pixel's centre at 0.5
TRACKING_SCORES = 1.2  # earlier files have no such column
UNREADABLE = 3.0  # reserved by sleap-io for another layout

MAX_INDEX = limits.FRAME_NUMBER.most + 1  # frame numbers pass through floating point

_OVERHEAD_BYTES = 2**20  # for the metadata, and what HDF5 needs for itself
_SPARE_ROWS = 4096  # reading this many in vain costs about what another read does


def edit(path: Path, growth: int) -> h5py.File:
    """Open a file to add about `growth` bytes. HDF5 crashes the process if the disk fills up."""
    check_room(path, growth + _OVERHEAD_BYTES)
    return h5py.File(path, "r+")


def read_table(file: h5py.File, name: str, part: slice | tuple[()] = ()) -> Records:
    dataset = file[name]
    rows = dataset[part]
    if rows.dtype.names:
        return rows
    names = json.loads(dataset.attrs["field_names"])
    return recfunctions.unstructured_to_structured(rows.reshape(-1, len(names)), names=names)


@dataclass(frozen=True)
class StoredTable:
    """A table that stays in its file, and gives rows as an array's `take` does."""

    file: h5py.File
    name: str

    def __len__(self) -> int:
        return len(self.file[self.name])

    def take(self, rows: Ints) -> Records:
        """There must be some. Rows that lie close together are read in one piece."""
        first, last = rows.min(), rows.max()
        if len(rows) > 1 and last - first > 4 * rows.size + _SPARE_ROWS:
            return np.concatenate([self.take(half) for half in np.array_split(rows, 2)])
        return read_table(self.file, self.name, slice(first, last + 1)).take(rows - first)


def indices(table: Records, column: str, stop: int, low: int = 0) -> Ints:
    """A column, checked to lie from `low` up to `stop`."""
    values = table[column]
    if len(values) and not (low <= values.min().item() and values.max().item() < stop):
        raise ValueError(f"its {column} column points outside the file")
    return values.astype(np.int64)


def write_table(file: h5py.File, name: str, rows: Records) -> None:
    """Store `rows`, in the place of the old ones where they fit, since HDF5 frees no space."""
    attributes = {}
    if (old := file.get(name)) is not None:
        if not old.dtype.names:
            attributes["field_names"] = np.bytes_(json.dumps(rows.dtype.names))
            rows = recfunctions.structured_to_unstructured(rows, old.dtype)
        if (old.shape, old.dtype) == (rows.shape, rows.dtype):
            old[...] = rows
            return
    del old  # or HDF5 could not use its space again
    replace_dataset(file, name, rows).attrs.update(attributes)


def replace_dataset(file: h5py.File, name: str, values: np.ndarray) -> h5py.Dataset:
    """With the old one's attributes and compression, if there was one."""
    old = file.get(name)
    attributes = {} if old is None else dict(old.attrs)
    kept = () if old is None or not values.size else ("compression", "compression_opts", "shuffle")
    storage = {key: getattr(old, key) for key in kept}
    del old
    file.pop(name, None)
    dataset = file.create_dataset(name, data=values, **storage)
    dataset.attrs.update(attributes)
    return dataset


def read_column(file: h5py.File, name: str, column: str) -> np.ndarray | None:
    """One column of a table or of a group of columns, or None if the file lacks it."""
    if name not in file:
        return None
    if isinstance(file[name], h5py.Group):
        return file[name][column][()] if column in file[name] else None
    if not file[name].size:
        return None
    rows = read_table(file, name)
    return rows[column] if column in rows.dtype.names else None


def write_column(file: h5py.File, name: str, column: str, values: np.ndarray) -> None:
    if isinstance(file[name], h5py.Group):
        file[name][column][...] = values
    else:
        rows = read_table(file, name)
        rows[column] = values
        write_table(file, name, rows)


def video_ids(datasets: Iterable[str]) -> Ints:
    """Frames name their video by its place in the list or, if embedded, as in "video7/video"."""
    numbers = [re.match(r"video(\d+)/", dataset) for dataset in datasets]
    return np.array([int(n[1]) if n else place for place, n in enumerate(numbers)], np.int64)


def read_json(stored: Any) -> Any:
    """Parse JSON that HDF5 holds as text or as an array of bytes."""
    return json.loads(stored.tobytes() if isinstance(stored, np.ndarray) else stored)


def write_json_rows(file: h5py.File, name: str, rows: Iterable[Any]) -> None:
    file.pop(name, None)
    lines = [to_json(row) for row in rows]
    file.create_dataset(name, data=lines, dtype=h5py.string_dtype(), maxshape=(None,))


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
