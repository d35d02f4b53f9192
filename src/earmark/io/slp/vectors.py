"""The re-identification vectors of a labels file."""

from typing import NamedTuple

import h5py
import numpy as np

from earmark.arrays import Ints, Singles, positions


class Vectors(NamedTuple):
    values: Singles  # (vectors, length)
    owner_types: Ints
    owners: Ints  # rows of the instance table or of the mask table

    def of(self, owner_type: int, ids: Ints) -> Singles | None:
        """A vector for each of `ids`, NaN where it has none. None if none has one."""
        own = np.flatnonzero(self.owner_types == owner_type)
        found = positions(ids, self.owners[own])
        if (found < 0).all():
            return None
        vectors = self.values.take(own[found], axis=0)
        vectors[found < 0] = np.nan
        return vectors


NO_VECTORS = Vectors(np.zeros((0, 0), np.float32), np.zeros(0, np.int64), np.zeros(0, np.int64))


def read_vectors(file: h5py.File) -> Vectors:
    if "embeddings/vectors" not in file:
        return NO_VECTORS
    values = file["embeddings/vectors"][()].astype(np.float32, copy=False)
    types, owners = (
        file["embeddings"][name][()].astype(np.int64) for name in ("owner_type", "owner_id")
    )
    if values.ndim != 2 or not values.shape[:1] == types.shape == owners.shape:
        raise ValueError("its vectors and their owners differ in number")
    return Vectors(values, types, owners)
