"""The re-identification vectors of a labels file."""

from typing import NamedTuple

import h5py
import numpy as np

from earmark import limits
from earmark.arrays import Ints, Singles


class Vectors(NamedTuple):
    values: Singles  # (vectors, length)
    keys: Ints  # of their owners, sorted
    rows: Ints  # of `values`, for each key

    def of(self, owner_type: int, ids: Ints) -> Singles | None:
        """A vector for each of `ids`, NaN where it has none. None if none has one."""
        wanted = _keys(owner_type, ids)
        places = self.keys[:-1].searchsorted(wanted)
        if not len(self.keys) or (is_missing := self.keys[places] != wanted).all():
            return None
        vectors = self.values.take(self.rows[places], axis=0)
        vectors[is_missing] = np.nan
        return vectors


NO_VECTORS = Vectors(np.zeros((0, 0), np.float32), np.zeros(0, np.int64), np.zeros(0, np.int64))


def _keys(owner_types: Ints | int, owners: Ints) -> Ints:
    """An owner is a row of the instance table or of the mask table. Its type is one byte."""
    return owners * 256 + owner_types


def read_vectors(file: h5py.File) -> Vectors:
    if "embeddings/vectors" not in file:
        return NO_VECTORS
    limits.VECTOR_LENGTH.check(max(file["embeddings/vectors"].shape[1:], default=0))
    values = file["embeddings/vectors"][()].astype(np.float32, copy=False)
    types, owners = (
        file["embeddings"][name][()].astype(np.int64) for name in ("owner_type", "owner_id")
    )
    if values.ndim != 2 or not values.shape[:1] == types.shape == owners.shape:
        raise ValueError("its vectors and their owners differ in number")
    keys = _keys(types, owners)
    return Vectors(values, np.sort(keys), np.argsort(keys, kind="stable"))
