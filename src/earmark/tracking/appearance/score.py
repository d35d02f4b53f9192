"""The link score: how much the start of one stretch of track looks like the end of another.

A *gallery* is the latest vectors before a moment, and a *query* the first ones after it.
"""

import math

from earmark.arrays import Ints, Singles
from earmark.geometry.vectors import cosine
from earmark.jit import helper, kernel

GALLERY, QUERY = 30, 10  # the most vectors in each
OVERLAP = 0.1  # the IoU of padded boxes from which two animals are in each other's crops
_BEST = 5


@kernel
def link_score(vectors: Singles, gallery: Ints, query: Ints) -> float:
    """The mean `resemblance` of the `query` rows. NaN if either side has none."""
    total = 0.0
    for row in query:
        total += resemblance(vectors, gallery, row)
    return total / len(query) if len(gallery) else math.nan


@helper
def resemblance(vectors: Singles, gallery: Ints, row: int) -> float:
    """The mean of a vector's five best cosines with the `gallery` rows, or of all if fewer."""
    a = b = c = d = e = -2.0  # the best so far, in falling order, and below any cosine
    for other in gallery:
        new = cosine(vectors[other], vectors[row])
        a, new = max(a, new), min(a, new)
        b, new = max(b, new), min(b, new)
        c, new = max(c, new), min(c, new)
        d, new = max(d, new), min(d, new)
        e = max(e, new)
    count = min(len(gallery), _BEST)
    return (a + b + c + d + e + 2.0 * (_BEST - count)) / count
