"""Searching a sorted array, from compiled code."""

from earmark.arrays import Ints
from earmark.jit import helper


@helper
def count_below(values: Ints, limit: int) -> int:
    """NumPy's `searchsorted`, which takes Numba seconds to compile."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < limit else (low, middle)
    return low
