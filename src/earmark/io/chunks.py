"""Tracks as HDF5 arrays with a place for every frame, in time and room that go by the detections.

An array is cut into chunks of one track and a stretch of frames. Only chunks that hold a detection
are stored, and the others read as the array's fill value.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Ints
from earmark.errors import InputError

_LENGTHS = (4096, 512, 64)  # frames in a chunk. Long ones are quick, and short ones waste less.
_MOST_PADDING = 1.5  # places stored for each detection, before compression is worth its time
_BATCH_PLACES = 2**14
_MOST_PLACES = 2**46  # HDF5 counts an array's bytes in 64 bits


class Chunks:
    """Where each of the `rows` goes. `columns` and `frames` are theirs, in order of frame."""

    def __init__(self, rows: Ints, columns: Ints, frames: Ints, n_frames: int) -> None:
        if n_frames * (int(columns.max(initial=0)) + 1) > _MOST_PLACES:
            raise InputError(
                f"This format has a place for each of {n_frames:,} frames, which is too many. "
                "Write Parquet or CSV."
            )
        order = np.argsort(columns, kind="stable")
        self._rows, columns, frames = rows[order], columns[order], frames[order]
        for length in _LENGTHS:
            self.length = min(length, n_frames)
            steps = np.diff(columns, prepend=-1) | np.diff(frames // self.length, prepend=-1)
            firsts = np.flatnonzero(steps)
            self._is_sparse = len(firsts) * self.length > _MOST_PADDING * len(rows)
            if not self._is_sparse:
                break
        self._edges = np.append(firsts, len(rows))
        self._places = frames % self.length
        self._corners = np.column_stack([columns[firsts], (frames - self._places)[firsts]])

    @property
    def compression(self) -> str | None:
        return "gzip" if self._is_sparse else None

    def filled(self, values: NDArray[Any], empty: float) -> Iterator[tuple[int, int, NDArray[Any]]]:
        """Each chunk's column, its first frame and its (frames, ...) of the rows' `values`."""
        step = max(_BATCH_PLACES // self.length, 1)
        for first in range(0, len(self._corners), step):
            edges = self._edges[first : first + step + 1]
            own = slice(edges[0], edges[-1])
            batch = np.full((len(edges) - 1, self.length, *values.shape[1:]), empty, values.dtype)
            chunks = np.repeat(np.arange(len(batch)), np.diff(edges))
            batch[chunks, self._places[own]] = values[self._rows[own]]
            for (column, frame), chunk in zip(
                self._corners[first : first + step].tolist(), batch, strict=True
            ):
                yield column, frame, chunk

    def store(self, dataset: h5py.Dataset, corner: tuple[int, ...], chunk: NDArray[Any]) -> None:
        """Assigning to a slice would take ten times as long for a short chunk."""
        data = chunk.tobytes()
        dataset.id.write_direct_chunk(corner, zlib.compress(data, 1) if self._is_sparse else data)
