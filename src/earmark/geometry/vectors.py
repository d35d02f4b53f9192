"""Re-identification vectors: float32, of unit length, or all zeros where there is none."""

import math

import numpy as np

from earmark.arrays import Singles
from earmark.jit import helper, summing_helper


@summing_helper
def cosine(a: Singles, b: Singles) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@helper
def blend(average: Singles, vector: Singles, keep: float) -> None:
    """One step of a moving average that stays of unit length. `keep` is the old value's share."""
    old, new = np.float32(keep), np.float32(1 - keep)
    for i in range(len(average)):
        average[i] = old * average[i] + new * vector[i]
    scale = np.float32(1 / max(math.sqrt(cosine(average, average)), 1e-12))
    for i in range(len(average)):
        average[i] *= scale
