"""How closely each tracked pose resembles each true pose on its frame."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, enlarged, records
from earmark.detections import Detections
from earmark.evaluation.sequence import Sequence, Side
from earmark.geometry import boxes, poses
from earmark.geometry.grid import Grid, fill, new_grid, search
from earmark.geometry.matching import PAIR
from earmark.jit import kernel

# OKS is relative to the true pose's area, so a pose with less than this is matched by distance.
_LEAST_AREA = 1e-9


class _Poses(NamedTuple):
    offsets: Ints
    points: Floats
    extents: Floats


def compare(truth: Detections, found: Detections, stddev: float, radius: float) -> Sequence:
    """Pair up two sets of poses with the same frames and nodes, identified by their `tracks`.

    The similarity is OKS. For a true pose with no area, it falls from 1 to 0 over `radius` pixels.
    """
    sides = [_Poses(d.offsets, d.points, d.boxes) for d in (truth, found)]
    grid, offsets = new_grid(found.largest_frame), np.zeros_like(truth.offsets)
    pairs, done = records(2 * len(truth), PAIR), 0
    while True:
        done = _compare(
            sides[0], sides[1], truth.n_visible, stddev, radius, grid, done, offsets, pairs
        )
        if done == len(truth.frames):
            break
        pairs = enlarged(pairs, len(pairs) + 1)
    pairs = pairs[: offsets[-1]]
    return Sequence(
        Side(truth.offsets, truth.tracks, np.array(pairs.left)),
        Side(found.offsets, found.tracks, np.array(pairs.right)),
        offsets,
        np.array(pairs.similarity),
    )


def centres(detections: Detections) -> Detections:
    """Each pose as one point, the mean of its visible nodes."""
    points = detections.points
    total = points.sum(axis=1, where=poses.visible_nodes(points)[..., None])
    count = np.where(detections.n_visible > 0, detections.n_visible, np.nan)
    means = (total / count[:, None])[:, None]
    return detections.take(np.arange(len(points)), points=means, point_scores=np.nan)


@kernel
def _compare(
    truth: _Poses,
    found: _Poses,
    n_visible: Ints,
    stddev: float,
    radius: float,
    grid: Grid,
    first: int,
    offsets: Ints,
    pairs: Records,
) -> int:
    """List the pairs from frame `first` on. Returns the frame at which `pairs` ran out of room."""
    count = offsets[first]
    for frame in range(first, len(offsets) - 1):
        fill(grid, found.extents, found.offsets[frame], found.offsets[frame + 1])
        for row in range(truth.offsets[frame], truth.offsets[frame + 1]):
            extent = boxes.load(truth.extents[row])
            has_area = boxes.area(extent) >= _LEAST_AREA
            scale = poses.oks_scale(boxes.area(extent), stddev)
            reach = math.sqrt(poses.EXP_UNDERFLOW * scale) if has_area else radius
            for slot in range(search(grid, found.extents, boxes.grown(extent, reach))):
                pose, other = truth.points[row], found.points[grid.found[slot]]
                if has_area:
                    similarity = poses.oks_sum(pose, other, 0.0, 0.0, scale)[0] / n_visible[row]
                else:
                    similarity = 1 - poses.mean_distance(pose, other) / radius
                if similarity > 0:
                    if count == len(pairs):
                        return frame
                    pair, count = pairs[count], count + 1
                    pair.left, pair.right, pair.similarity = row, grid.found[slot], similarity
        offsets[frame + 1] = count
    return len(offsets) - 1
