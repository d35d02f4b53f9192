"""The segmentation masks of a labels file."""

from collections.abc import Iterator

import h5py
import numpy as np

from earmark.arrays import Ints, Records, groups
from earmark.detections import Detections
from earmark.geometry.masks import UNPLACED, Masks
from earmark.io.slp import tables
from earmark.io.slp.vectors import Vectors

# What the columns that early formats lack stand for.
_DEFAULTS = dict(zip(tables.PLACEMENT, UNPLACED, strict=True)) | {
    "instance": -1,
    "from_predicted": -1,
    "is_predicted": 0,
    "score": np.nan,
}
_REQUIRED = ("height", "width", "video", "frame_idx", "track", "rle_start", "rle_end")


def read_masks(
    file: h5py.File, frames: list[Ints], track_names: list[str], vectors: Vectors
) -> Iterator[tuple[Detections, Ints]]:
    """For each video, whose stored `frames` are given: its masks, and their poses' ids or -1."""
    table, runs = _table(file), np.zeros(0, np.uint32)
    if len(table):
        runs = file["mask_rle"][()].view(np.uint8).view(np.uint32)

    def indices(column: str, stop: int = tables.MAX_INDEX) -> Ints:
        return np.maximum(tables.indices(table, column, stop, low=-tables.MAX_INDEX), -1)

    masks = Masks(
        np.column_stack([indices("height"), indices("width")]),
        np.column_stack([indices("rle_start"), indices("rle_end")]) // runs.itemsize,
        runs,
        np.column_stack([table[name] for name in tables.PLACEMENT]),
    )
    frame_idx, tracks = indices("frame_idx"), indices("track", len(track_names))
    videos, corrects, poses = indices("video"), indices("from_predicted"), indices("instance")
    videos[frame_idx < 0] = -1  # a mask that is on no frame passes through
    for stored, rows in zip(frames, groups(videos, len(frames)), strict=True):
        rows = rows[np.argsort(frame_idx[rows], kind="stable")]
        found = Detections.from_masks(
            frame_idx[rows],
            masks.take(rows),
            scores=table["score"][rows],
            frames=stored,
            is_user=table["is_predicted"][rows] == 0,
            tracks=tracks[rows],
            track_names=track_names,
            ids=rows,
            corrects=corrects[rows],
            vectors=vectors.of(tables.MASK_OWNER, rows),
        )
        yield found, poses[rows]


def _table(file: h5py.File) -> Records:
    """The mask table, with every column as float64."""
    count = len(file.get("masks", ())) if "mask_rle" in file else 0
    table = np.zeros(count, [(name, "f8") for name in (*_REQUIRED, *_DEFAULTS)])
    if count:
        stored = tables.read_table(file, "masks")
        for name in (*_REQUIRED, *_DEFAULTS):
            table[name] = stored[name] if name in stored.dtype.names else _DEFAULTS[name]
    return table
