"""Array types, and the NumPy idioms that several modules share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Pixels: TypeAlias = NDArray[np.uint8]

# A structured array and one of its rows. Kernels read their fields as attributes.
Records: TypeAlias = Any
Record: TypeAlias = Any


def records(count: int, dtype: np.dtype[np.void]) -> Records:
    """`count` zeroed rows whose fields are attributes, in Python as in a kernel."""
    return np.zeros(count, dtype).view(np.recarray)


def enlarged(array: NDArray[Any], count: int) -> Any:
    """`array`, or a zero-extended copy with room to spare if it has under `count` rows."""
    if len(array) >= count:
        return array
    larger = np.zeros_like(array, shape=(2 * count, *array.shape[1:]))
    larger[: len(array)] = array
    return larger


def spans(starts: Ints, stops: Ints) -> Ints:
    """The ranges `starts[i]:stops[i]`, joined end to end."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)


def positions(wanted: Ints, among: Ints) -> Ints:
    """Where each of `wanted` stands in `among`, or -1 if it is not there."""
    if not len(among):
        return np.full(len(wanted), -1)
    order = np.argsort(among, kind="stable")
    found = order[np.minimum(np.searchsorted(among, wanted, sorter=order), len(among) - 1)]
    return np.where(among[found] == wanted, found, -1)


def quantiles(values: Floats, *shares: float) -> list[float]:
    """As NumPy's, which takes several times as long. Empty if there are no `values`."""
    ordered, last = np.sort(values), len(values) - 1
    ends = [(ordered[int(s * last) :][:2], s * last % 1) for s in shares if len(values)]
    return [float(pair[0] + share * (pair[-1] - pair[0])) for pair, share in ends]


def groups(keys: Ints, count: int) -> list[Ints]:
    """For each key from 0 to `count - 1`, the rows that hold it, in order."""
    order = np.argsort(keys, kind="stable")
    edges = np.searchsorted(keys[order], np.arange(count + 1))
    return [order[edges[key] : edges[key + 1]] for key in range(count)]
