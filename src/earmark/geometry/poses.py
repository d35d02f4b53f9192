"""Poses: (nodes, 2) arrays of x and y in pixels, NaN where a node is missing."""

import math

from earmark.arrays import Bools, Floats, Ints
from earmark.geometry import boxes
from earmark.geometry.boxes import Box
from earmark.jit import helper, kernel

# Coordinates from here on count as missing, so that no area or distance can overflow.
MAX_COORDINATE = 1e12


@helper
def is_visible(x: float, y: float) -> bool:
    return (abs(x) < MAX_COORDINATE) & (abs(y) < MAX_COORDINATE)


def visible_nodes(points: Floats) -> Bools:
    """`is_visible` for an array of any shape whose last axis is x and y."""
    return is_visible(points[..., 0], points[..., 1])  # type: ignore[arg-type,return-value]


@helper
def oks_sum(a: Floats, b: Floats, dx: float, dy: float, scale: float) -> tuple[float, int]:
    """Sum of exp(-d²/scale) over the nodes that `a`, moved by (dx, dy), shares with `b`.

    Returns the sum and the number of those nodes: tracking and evaluation divide differently.
    """
    total, shared = 0.0, 0
    for node in range(len(a)):
        if is_visible(a[node, 0], a[node, 1]) and is_visible(b[node, 0], b[node, 1]):
            x, y = a[node, 0] + dx - b[node, 0], a[node, 1] + dy - b[node, 1]
            total += math.exp(-(x * x + y * y) / scale)
            shared += 1
    return total, shared


@helper
def oks_scale(area: float, stddev: float) -> float:
    """The denominator 2·(2·stddev)²·area of COCO's object keypoint similarity."""
    return 8 * stddev * stddev * area


@helper
def mean_distance(a: Floats, b: Floats) -> float:
    """Over the nodes visible in both poses. Infinite if there are none."""
    total, shared = 0.0, 0
    for node in range(len(a)):
        if is_visible(a[node, 0], a[node, 1]) and is_visible(b[node, 0], b[node, 1]):
            x, y = a[node, 0] - b[node, 0], a[node, 1] - b[node, 1]
            total += math.sqrt(x * x + y * y)
            shared += 1
    return total / shared if shared else math.inf


@helper
def shared_extents(a: Floats, b: Floats) -> tuple[Box, Box, int]:
    """The boxes of two poses over just the nodes visible in both, and the number of those."""
    box_a, box_b, shared = boxes.EMPTY, boxes.EMPTY, 0
    for node in range(len(a)):
        ax, ay, bx, by = a[node, 0], a[node, 1], b[node, 0], b[node, 1]
        if is_visible(ax, ay) and is_visible(bx, by):
            box_a = boxes.union(box_a, (ax, ay, ax, ay))
            box_b = boxes.union(box_b, (bx, by, bx, by))
            shared += 1
    return box_a, box_b, shared


@kernel
def measure(
    points: Floats, point_scores: Floats, extents: Floats, counts: Ints, means: Floats
) -> None:
    """Fill in each pose's box, its number of visible nodes, and their mean score.

    A pose with no visible node gets a NaN box, and one with no finite score a NaN mean.
    """
    for row in range(len(points)):
        box, count, scored, total = boxes.EMPTY, 0, 0, 0.0
        for node in range(points.shape[1]):
            x, y, score = points[row, node, 0], points[row, node, 1], point_scores[row, node]
            if is_visible(x, y):
                box = boxes.union(box, (x, y, x, y))
                count += 1
                if abs(score) < math.inf:
                    scored += 1
                    total += score
        boxes.store(extents[row], box if count else boxes.MISSING)
        counts[row] = count
        means[row] = total / scored if scored else math.nan
