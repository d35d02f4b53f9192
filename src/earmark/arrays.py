"""Array types, and the NumPy idioms that several modules share."""

import functools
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
    return np.zeros(count, _record_type(dtype)).view(np.recarray)


@functools.cache
def _record_type(dtype: np.dtype[np.void]) -> np.dtype[np.void]:
    """Left to NumPy, each array gets a new one, which takes long to make and to compare."""
    return np.dtype((np.record, dtype))


def enlarged(array: NDArray[Any], count: int) -> Any:
    """`array`, or a zero-extended copy with room to spare if it has under `count` rows."""
    if len(array) >= count:
        return array
    larger = np.zeros((2 * count, *array.shape[1:]), array.dtype).view(type(array))
    larger[: len(array)] = array
    return larger


def rises(values: Ints, before: int) -> Ints:
    """How much each value exceeds the one before it. Far quicker than `np.diff` on a few."""
    return values - np.concatenate([[before], values])[:-1]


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


def groups_in_use(keys: Ints) -> dict[int, Ints]:
    """For each key from 0 up that some row holds, those rows. Keys that none holds cost nothing."""
    used, places = np.unique(keys, return_inverse=True)
    pairs = zip(used.tolist(), groups(places, len(used)), strict=True)
    return {key: rows for key, rows in pairs if key >= 0}
