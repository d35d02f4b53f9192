"""Changes to a labels file's vectors and to its list of frames."""

import logging
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from earmark.arrays import Bools, Ints, Records, Singles, positions
from earmark.io.slp import tables
from earmark.project import MASK

log = logging.getLogger(__name__)

_VECTORS_FORMAT = 2.5  # the first version that holds them


def store_vectors(path: Path, carrier: str, ids: Ints, vectors: Singles) -> None:
    """Put `vectors` on the poses or masks `ids`, in the place of all that the file had."""
    is_usable = np.isfinite(vectors).all(axis=1)
    owner = tables.MASK_OWNER if carrier == MASK else tables.POSE_OWNER
    owners = np.full(len(ids), owner, np.uint8)
    columns: dict[str, np.ndarray] = {"vectors": vectors, "owner_id": ids, "owner_type": owners}
    with tables.edit(path, sum(column.nbytes for column in columns.values())) as file:
        for name, column in columns.items():
            file.pop(f"embeddings/{name}", None)
            if is_usable.any():
                file[f"embeddings/{name}"] = column[is_usable]
                raise_format(file, _VECTORS_FORMAT)
        if "embeddings" in file and not len(file["embeddings"]):
            del file["embeddings"]


def drop_empty_frames(path: Path, is_spared: Callable[[Records], Bools] | None = None) -> None:
    """Masks and other annotations name their frame themselves, so they need no row here.

    `is_spared` takes the frame table.
    """
    with tables.edit(path, path.stat().st_size) as file:
        if len(file.get("negative_frames", ())) or len(file.get("sessions_json", ())):
            log.warning("The empty frames stay, since negative frames or camera views use them.")
            return
        frames, instances = tables.read_table(file, "frames"), tables.read_table(file, "instances")
        is_filled = frames["instance_id_end"] > frames["instance_id_start"]
        frames = frames[is_filled | is_spared(frames) if is_spared else is_filled]
        old = (table["frame_id"].astype(np.int64) for table in (instances, frames))
        instances["frame_id"], frames["frame_id"] = positions(*old), np.arange(len(frames))
        tables.write_table(file, "frames", frames)
        tables.write_table(file, "instances", instances)


def raise_format(file: h5py.File, version: float) -> None:
    file["metadata"].attrs["format_id"] = max(version, float(file["metadata"].attrs["format_id"]))
