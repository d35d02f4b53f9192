"""Run-length masks: their boxes, areas and overlaps, without ever drawing their pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark import limits
from earmark.arrays import Bools, Floats, Ints
from earmark.geometry import boxes
from earmark.jit import helper, kernel

UNPLACED = (1.0, 1.0, 0.0, 0.0)


class Masks(NamedTuple):
    """A run-length mask for each row: line by line of pixels, starting with a background run."""

    shapes: Ints  # (rows, 2): height and width
    spans: Ints  # (rows, 2): where each mask starts and stops in `runs`
    runs: NDArray[np.uint32]
    placements: Floats  # (rows, 4): scale x, y and offset x, y. Image = mask / scale + offset.

    def take(self, rows: Ints | Bools) -> "Masks":
        return Masks(self.shapes[rows], self.spans[rows], self.runs, self.placements[rows])

    def _is_sound(self) -> bool:
        (starts, stops), scales = self.spans.T, self.placements[:, :2]
        return bool(
            ((starts >= 0) & (starts <= stops) & (stops <= len(self.runs))).all()
            and ((self.shapes >= 0) & (scales >= 1 / limits.MASK_SIDE.most)).all()
            and np.isfinite(self.placements).all()
        )

    def check(self) -> None:
        """Refuse what compiled code may not read."""
        if not self._is_sound():
            raise limits.LimitError("A mask is damaged: its runs, size or scale are impossible.")
        zooms = 1 / np.minimum(self.placements[:, 1::-1], 1)  # by its own grid or by the image's
        limits.MASK_SIDE.check(np.append(self.shapes * zooms, abs(self.placements)).max(initial=0))
        strips = (self.spans[:, 1] - self.spans[:, 0]) // 2 + self.shapes[:, 0]
        limits.MASK_STRIPS.check((strips * zooms[:, 0]).max(initial=0))


def no_masks() -> Masks:
    pairs = np.zeros((0, 2), np.int64)
    return Masks(pairs, pairs, np.zeros(0, np.uint32), np.zeros((0, 4)))


def extents(masks: Masks) -> Floats:
    """(rows, 4): each mask's box on the image, around the whole of its pixels. NaN if empty."""
    found = np.empty((len(masks.shapes), 4))
    if len(found):  # most files have no masks, and need not load this kernel
        _find_extents(masks, found)
    return found / np.tile(masks.placements[:, :2], 2) + np.tile(masks.placements[:, 2:], 2)


@kernel
def _find_extents(masks: Masks, found: Floats) -> None:
    for row in range(len(found)):
        height, width = masks.shapes[row, 0], masks.shapes[row, 1]
        box, stop = boxes.EMPTY, 0
        for run in range(masks.spans[row, 0], masks.spans[row, 1] - 1, 2):
            start = stop + masks.runs[run]
            stop = min(start + masks.runs[run + 1], height * width)
            if start < stop:
                top, left = divmod(start, width)
                right, bottom = left + stop - start, top + 1
                if right > width:  # it runs on into the next line
                    left, right, bottom = 0, width, (stop - 1) // width + 1
                box = boxes.union(box, (float(left), float(top), float(right), float(bottom)))
        boxes.store(found[row], box if box[0] < box[2] else boxes.MISSING)


class Strips(NamedTuple):
    """Masks on the image's own pixels, as horizontal strips in reading order."""

    offsets: Ints  # mask i has the strips offsets[i]:offsets[i + 1]
    strips: NDArray[np.int32]  # (strips, 3): y, first x, and the x after the last
    areas: Ints
    centroids: Floats  # (rows, 2): the mean x and y of the pixels. NaN if there are none.


def on_image(masks: Masks) -> Strips:
    """Scaled by nearest neighbour, as sleap-io does, and moved by the rounded offset."""
    rows, count = len(masks.shapes), len(masks.runs) // 2  # a guess: a pass finds the true count
    while True:
        found = Strips(
            np.zeros(rows + 1, np.int64),
            np.empty((count, 3), np.int32),
            np.zeros(rows, np.int64),
            np.zeros((rows, 2)),
        )
        _cut_strips(masks, found)
        if (count := found.offsets[-1]) <= len(found.strips):
            return found


@kernel
def _cut_strips(masks: Masks, found: Strips) -> None:
    count = 0
    for row in range(len(found.areas)):
        height, width = masks.shapes[row, 0], masks.shapes[row, 1]
        scale_x, scale_y, offset_x, offset_y = boxes.load(masks.placements[row])
        tall, wide = int(height / scale_y), int(width / scale_x)
        first, last, reached = masks.spans[row, 0], masks.spans[row, 1] - 1, 0
        area, sum_x, sum_y, y = 0, 0.0, 0.0, 0
        while y < tall and first < last:
            line = y * height // tall * width  # where this image line starts in the mask
            run, stop = first, reached
            while run < last and stop + masks.runs[run] < line + width:
                start = stop + masks.runs[run]
                stop, run = start + masks.runs[run + 1], run + 2
                if stop <= line:  # no later line needs it
                    first, reached = run, stop
                    continue
                left = -(-max(start - line, 0) * wide // width) + round(offset_x)
                right = -(-min(stop - line, width) * wide // width) + round(offset_x)
                if count < len(found.strips):
                    strip = found.strips[count]
                    strip[0], strip[1], strip[2] = y + round(offset_y), left, right
                count, area = count + 1, area + right - left
                sum_x += (right - left) * (left + right - 1) / 2
                sum_y += (right - left) * (y + round(offset_y))
            y += 1
            if first < last:  # skip the blank lines before the next run
                y = max(y, -(-((reached + masks.runs[first]) // max(width, 1)) * tall // height))
        found.offsets[row + 1], found.areas[row] = count, area
        found.centroids[row, 0], found.centroids[row, 1] = sum_x / area, sum_y / area


@helper
def iou(a: Strips, row_a: int, b: Strips, row_b: int) -> float:
    """The pixel IoU of two masks. 0 if both are empty."""
    i, j, shared = a.offsets[row_a], b.offsets[row_b], 0
    while i < a.offsets[row_a + 1] and j < b.offsets[row_b + 1]:
        p, q = a.strips[i], b.strips[j]
        if p[0] == q[0]:
            shared += max(min(p[2], q[2]) - max(p[1], q[1]), 0)
        if p[0] < q[0] or (p[0] == q[0] and p[2] < q[2]):
            i += 1
        else:
            j += 1
    return shared / (a.areas[row_a] + b.areas[row_b] - shared) if shared else 0.0
