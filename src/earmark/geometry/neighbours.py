"""The pairs of boxes that touch, on every frame of a video."""

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.geometry import boxes
from earmark.geometry.grid import Grid, fill, new_grid, search
from earmark.jit import kernel


def near_pairs(
    offsets: Ints, extents: Floats, reach: Floats, other_offsets: Ints, other_extents: Floats
) -> tuple[Ints, Ints]:
    """The rows of two sets of boxes where one, grown by its `reach`, touches one on its frame.

    Both sets have the same frames. The pairs are in order of the first set's rows.
    """
    grid = new_grid(int(np.diff(other_offsets).max(initial=0)))
    count = 2 * len(extents)  # a guess: if it is too low, the first pass finds the true count
    while True:
        pairs = np.empty((2, count), np.int64)
        count = _list(offsets, extents, reach, other_offsets, other_extents, grid, pairs)
        if count <= pairs.shape[1]:
            return pairs[0, :count], pairs[1, :count]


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
) -> int:
    count = 0
    for frame in range(len(offsets) - 1):
        if offsets[frame] < offsets[frame + 1]:
            fill(grid, other_extents, other_offsets[frame], other_offsets[frame + 1])
        for row in range(offsets[frame], offsets[frame + 1]):
            region = boxes.grown(boxes.load(extents[row]), reach[row])
            for slot in range(search(grid, other_extents, region)):
                if count < pairs.shape[1]:
                    pairs[0, count], pairs[1, count] = row, grid.found[slot]
                count += 1
    return count
