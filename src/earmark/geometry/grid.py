"""A uniform grid over one frame's boxes, so that a crowd costs its near pairs and not all pairs."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, records
from earmark.geometry import boxes
from earmark.geometry.boxes import Box
from earmark.jit import helper

# Up to this many boxes share one cell: testing them all is quicker than sorting them.
_FEW = 12

_LAYOUT = np.dtype(
    [(name, "f8") for name in ("left", "top", "cells_per_px", "widest", "tallest")]
    + [("columns", "i8"), ("rows", "i8")]
)


class Grid(NamedTuple):
    """Boxes are filed under the cell of their top-left corner, cells row by row."""

    layout: Records  # one _LAYOUT
    starts: Ints  # cell c holds members[starts[c]:starts[c + 1]]
    members: Ints
    found: Ints  # the answer of the latest `search`


def new_grid(capacity: int) -> Grid:
    """A grid for frames of up to `capacity` boxes."""
    cells = 3 * capacity + 1  # the most that `fill` lays out
    return Grid(records(1, _LAYOUT), *(np.zeros(n, np.int64) for n in (cells + 2, *[capacity] * 2)))


@helper
def fill(grid: Grid, extents: Floats, first: int, stop: int) -> None:
    """File the boxes `extents[first:stop]`, leaving out NaN ones."""
    layout, starts = grid.layout[0], grid.starts
    corners, widest, tallest, count = boxes.EMPTY, 0.0, 0.0, 0
    for row in range(first, stop):
        left, top, right, bottom = boxes.load(extents[row])
        if left <= right:
            corners = boxes.union(corners, (left, top, left, top))
            widest, tallest = max(widest, right - left), max(tallest, bottom - top)
            grid.members[count] = row
            count += 1
    layout.columns = layout.rows = 1
    layout.left = layout.top = layout.cells_per_px = 0.0
    layout.widest, layout.tallest = widest, tallest
    starts[0], starts[1] = 0, count
    if count <= _FEW:
        return

    width, height = boxes.sides(corners)
    cell = max(math.sqrt(width * height / count), max(max(width, height) / count, 1e-9))
    layout.left, layout.top, layout.cells_per_px = corners[0], corners[1], 1 / cell
    layout.columns, layout.rows = int(width / cell) + 1, int(height / cell) + 1
    cells = layout.columns * layout.rows
    for index in range(cells + 2):
        starts[index] = 0
    # A counting sort, two places ahead so that placing the members leaves `starts` right.
    for slot in range(count):
        row = grid.found[slot] = grid.members[slot]
        x, y = _cell(layout, extents[row, 0], extents[row, 1])
        starts[y * layout.columns + x + 2] += 1
    for index in range(cells):
        starts[index + 2] += starts[index + 1]
    for slot in range(count):
        row = grid.found[slot]
        x, y = _cell(layout, extents[row, 0], extents[row, 1])
        index = y * layout.columns + x + 1
        grid.members[starts[index]] = row
        starts[index] += 1


@helper
def search(grid: Grid, extents: Floats, region: Box) -> int:
    """Put the rows whose boxes touch `region` in `grid.found`, and return their number."""
    layout, count = grid.layout[0], 0
    left, top = _cell(layout, region[0] - layout.widest, region[1] - layout.tallest)
    right, bottom = _cell(layout, region[2], region[3])
    for y in range(top, bottom + 1):
        line = y * layout.columns
        for slot in range(grid.starts[line + left], grid.starts[line + right + 1]):
            row = grid.found[count] = grid.members[slot]
            count += boxes.touch(region, boxes.load(extents[row]))
    return count


@helper
def _cell(layout: Records, x: float, y: float) -> tuple[int, int]:
    """The column and row of the cell nearest to a point, which may be infinite or NaN."""
    x, y = (x - layout.left) * layout.cells_per_px, (y - layout.top) * layout.cells_per_px
    column = int(min(x, layout.columns - 1.0)) if x > 0 else 0
    row = int(min(y, layout.rows - 1.0)) if y > 0 else 0
    return column, row
