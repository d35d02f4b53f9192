"""The pairs of boxes that touch, on every frame of a video."""

import numpy as np

from earmark import limits
from earmark.arrays import Floats, Ints
from earmark.geometry import boxes
from earmark.geometry.grid import Grid, fill, new_grid, search
from earmark.jit import kernel

_SAME_SPOT = 1.0  # pixels. Trackers take no animal for smaller, though it be only a point.
_SAMPLED = 16  # one box in this many. Counting all would slow the tracking of a crowd.


def near_pairs(
    offsets: Ints, extents: Floats, reach: Floats, other_offsets: Ints, other_extents: Floats
) -> tuple[Ints, Ints]:
    """The rows of two sets of boxes where one, grown by its `reach`, touches one on its frame.

    Both sets have the same frames. The pairs are in order of the first set's rows.
    """
    grid = new_grid(int(np.diff(other_offsets).max(initial=0)))
    count = 2 * len(extents)  # a guess: if it is too low, the first pass finds the true count
    limit = limits.NEAR_PAIRS.most
    while True:
        pairs = np.empty((2, count), np.int64)
        count, most = _list(
            offsets, extents, reach, other_offsets, other_extents, grid, pairs, limit
        )
        limits.NEAR_PAIRS.check(most)
        if count <= pairs.shape[1]:
            return pairs[0, :count], pairs[1, :count]


def check_piles(offsets: Ints, extents: Floats) -> None:
    """Refuse a frame with too many near pairs. They are counted only if a sample has many."""
    if len(extents) <= limits.PILE or np.diff(offsets).max() <= limits.PILE:
        return
    limit, suspect = limits.NEAR_PAIRS.most, limits.NEAR_PAIRS.most // (2 * _SAMPLED**2)
    if _most_near(-(-offsets // _SAMPLED), extents[::_SAMPLED].copy(), suspect) > suspect:
        limits.NEAR_PAIRS.check(_most_near(offsets, extents, limit))


def _most_near(offsets: Ints, extents: Floats, limit: int) -> int:
    grid, reach = new_grid(int(np.diff(offsets).max())), np.full(len(extents), _SAME_SPOT)
    unlisted = np.empty((2, 0), np.int64)
    return _list(offsets, extents, reach, offsets, extents, grid, unlisted, limit)[1]


def overlaps(
    offsets: Ints, extents: Floats, other_offsets: Ints, other_extents: Floats
) -> tuple[Ints, Ints, Floats]:
    """The `near_pairs` that touch, and their IoU."""
    rows, others = near_pairs(
        offsets, extents, np.zeros(len(extents)), other_offsets, other_extents
    )
    ious = np.empty(len(rows))
    _overlap(extents, other_extents, rows, others, ious)
    return rows, others, ious


@kernel
def _overlap(
    extents: Floats, other_extents: Floats, rows: Ints, others: Ints, ious: Floats
) -> None:
    for pair in range(len(ious)):
        box, other = boxes.load(extents[rows[pair]]), boxes.load(other_extents[others[pair]])
        ious[pair] = boxes.iou(box, other)


@kernel
def _list(
    offsets: Ints,
    extents: Floats,
    reach: Floats,
    other_offsets: Ints,
    other_extents: Floats,
    grid: Grid,
    pairs: Ints,
    limit: int,
) -> tuple[int, int]:
    """The number of pairs, and the most on one frame. It stops at a frame with over `limit`."""
    count = most = 0
    for frame in range(len(offsets) - 1):
        before = count
        if offsets[frame] < offsets[frame + 1]:
            fill(grid, other_extents, other_offsets[frame], other_offsets[frame + 1])
        for row in range(offsets[frame], offsets[frame + 1]):
            region = boxes.grown(boxes.load(extents[row]), reach[row])
            for slot in range(search(grid, other_extents, region)):
                if count < pairs.shape[1]:
                    pairs[0, count], pairs[1, count] = row, grid.found[slot]
                count += 1
        most = max(most, count - before)
        if most > limit:
            break
    return count, most
