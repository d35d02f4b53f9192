"""What a video shows without any tracker: how far apart the animals are, and how they move.

Motion is measured along *anchors*: chains of detections, on consecutive frames, whose every link
is beyond doubt.
"""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, quantiles, records
from earmark.detections import Detections
from earmark.geometry import boxes
from earmark.geometry.boxes import Box
from earmark.geometry.grid import Grid, fill, new_grid, search
from earmark.geometry.neighbours import check_piles
from earmark.jit import helper, kernel

_DUPLICATE_OVERLAP = 0.5  # of the smaller box: more, and two detections are one animal
_RUNNER_UP_RATIO = 2.0  # how much farther than a link the next candidate must be
_MIN_ANCHOR_LENGTH = 10

# A detection's two closest candidates on a neighbouring frame, by squared distance.
_CANDIDATES = np.dtype([("row", "i8"), ("closest", "f8"), ("runner_up", "f8")])


class Survey(NamedTuple):
    spacing: float | None  # the median distance to the nearest other animal, in pixels
    strides: Floats  # pixels moved in a step, for each link of each anchor
    anchors: Ints  # for each row, the first row of its anchor, or -1


def survey(detections: Detections, steps: Ints) -> Survey:
    """`steps` holds the time of each of the detections' frames."""
    rows, offsets, most = len(detections), detections.offsets, detections.largest_frame
    check_piles(offsets, detections.boxes)
    grid, extents = new_grid(most), np.empty((rows, 4))
    nearest, is_duplicate = np.full(rows, np.inf), np.zeros(rows, bool)
    _find_neighbours(grid, offsets, detections.boxes, extents, nearest, is_duplicate)
    (spacing,) = quantiles(nearest[nearest < np.inf], 0.5) or (None,)

    anchor, stride = np.arange(rows), np.full(rows, np.nan)
    ahead, behind = records(most, _CANDIDATES), records(most, _CANDIDATES)
    reach = math.inf if spacing is None else spacing
    _chain(grid, offsets, steps, extents, is_duplicate, reach, ahead, behind, anchor, stride)
    is_long = (np.bincount(anchor) >= _MIN_ANCHOR_LENGTH)[anchor]
    return Survey(spacing, stride[is_long & ~np.isnan(stride)], np.where(is_long, anchor, -1))


@helper
def are_duplicates(a: Box, b: Box) -> bool:
    return boxes.intersection(a, b) > _DUPLICATE_OVERLAP * min(boxes.area(a), boxes.area(b))


@kernel
def _find_neighbours(
    grid: Grid, offsets: Ints, raw: Floats, extents: Floats, nearest: Floats, is_duplicate: Bools
) -> None:
    """Fill in `extents` (the `raw` boxes, a pixel wide at least), `nearest` and `is_duplicate`."""
    for frame in range(len(offsets) - 1):
        first, stop, present = offsets[frame], offsets[frame + 1], 0
        for row in range(first, stop):
            boxes.store(extents[row], boxes.at_least(boxes.load(raw[row]), 1.0))
            present += not math.isnan(raw[row, 0])
        fill(grid, extents, first, stop)
        for row in range(first, stop):
            if math.isnan(raw[row, 0]):
                continue
            box = boxes.load(extents[row])
            x, y = boxes.centre(box)
            radius = 1 / grid.layout[0].cells_per_px
            while True:
                count = search(
                    grid, extents, boxes.union(box, boxes.around(x, y, 2 * radius, 2 * radius))
                )
                closest = math.inf
                for slot in range(count):
                    if grid.found[slot] != row:
                        other = boxes.load(extents[grid.found[slot]])
                        if are_duplicates(box, other):
                            is_duplicate[row] = True
                        else:
                            closest = min(closest, boxes.squared_distance(box, other))
                nearest[row] = math.sqrt(closest)
                if nearest[row] <= radius or count == present:
                    break
                radius = min(nearest[row], 2 * radius)


@kernel
def _chain(
    grid: Grid,
    offsets: Ints,
    steps: Ints,
    extents: Floats,
    is_duplicate: Bools,
    spacing: float,
    ahead: Records,
    behind: Records,
    anchor: Ints,
    stride: Floats,
) -> None:
    """Give each linked row its chain's first row, in `anchor`, and its speed, in `stride`.

    A link is under half the `spacing`, so no candidate beyond the `spacing` can cast doubt on it.
    """
    for frame in range(1, len(offsets) - 1):
        earlier, first, stop = offsets[frame - 1], offsets[frame], offsets[frame + 1]
        fill(grid, extents, first, stop)
        for row in range(first, stop):
            _forget(behind[row - first])
        for row in range(earlier, first):
            box = boxes.load(extents[row])
            x, y = boxes.centre(box)
            _forget(ahead[row - earlier])
            for slot in range(search(grid, extents, boxes.around(x, y, 2 * spacing, 2 * spacing))):
                later = grid.found[slot]
                squared = boxes.squared_distance(box, boxes.load(extents[later]))
                _consider(ahead[row - earlier], later, squared)
                _consider(behind[later - first], row, squared)
        for row in range(earlier, first):
            forward = ahead[row - earlier]
            if forward.row < 0 or is_duplicate[row] or is_duplicate[forward.row]:
                continue
            backward, distance = behind[forward.row - first], math.sqrt(forward.closest)
            rival = math.sqrt(min(forward.runner_up, backward.runner_up))
            is_clear = rival > distance and rival >= _RUNNER_UP_RATIO * distance
            if backward.row == row and is_clear and distance < spacing / _RUNNER_UP_RATIO:
                anchor[forward.row] = anchor[row]
                stride[forward.row] = distance / (steps[frame] - steps[frame - 1])


@helper
def _forget(candidates: Records) -> None:
    candidates.row, candidates.closest, candidates.runner_up = -1, math.inf, math.inf


@helper
def _consider(candidates: Records, row: int, squared: float) -> None:
    candidates.runner_up = min(candidates.runner_up, max(candidates.closest, squared))
    candidates.row = row if squared < candidates.closest else candidates.row
    candidates.closest = min(candidates.closest, squared)
