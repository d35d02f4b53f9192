"""The identity block's matching: one assignment on each frame, and only then the threshold."""

import math

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.evaluation.sequence import Sequence, largest_matrix
from earmark.geometry.hungarian import Hungarian, assign, new_hungarian
from earmark.jit import kernel
from earmark.project import UNSCORED


def most_similar(sequence: Sequence, threshold: float) -> Ints:
    """For each true row, the found identity that is matched to it, or -1."""
    s = sequence
    pairs = s.match(s.similarity * (s.truth.ids[s.truth.paired] != UNSCORED))
    return s.partners(pairs[s.similarity[pairs] >= threshold])


def nearest(truth: Detections, found: Detections, pixels: float) -> Ints:
    """The same for points, by the least total distance. Every pair counts, however far apart."""
    rows = np.flatnonzero((truth.n_visible > 0) & (truth.tracks != UNSCORED))
    a, b = truth.take(rows), found.take(found.n_visible > 0)
    solver, chosen = new_hungarian(*largest_matrix(a.offsets, b.offsets)), np.full(len(a), -1)
    _assign_points(a.offsets, a.points, b.offsets, b.points, pixels, solver, chosen)
    partners = np.full(len(truth), -1)
    partners[rows] = np.append(b.tracks, -1)[chosen]
    return partners


@kernel
def _assign_points(
    truth_offsets: Ints,
    truth: Floats,
    found_offsets: Ints,
    found: Floats,
    pixels: float,
    solver: Hungarian,
    chosen: Ints,
) -> None:
    for frame in range(len(truth_offsets) - 1):
        top, left = found_offsets[frame], truth_offsets[frame]
        rows, columns = (
            found[top : found_offsets[frame + 1]],
            truth[left : truth_offsets[frame + 1]],
        )
        is_turned = len(rows) > len(columns)
        if is_turned:
            rows, columns = columns, rows
        for i in range(len(rows)):
            for j in range(len(columns)):
                dx, dy = rows[i, 0, 0] - columns[j, 0, 0], rows[i, 0, 1] - columns[j, 0, 1]
                solver.costs[i, j] = math.sqrt(dx * dx + dy * dy)
        assign(solver, len(rows), len(columns))
        for i in range(len(rows)):
            j = solver.rows[i].column
            if solver.costs[i, j] <= pixels:
                chosen[left + (i if is_turned else j)] = top + (j if is_turned else i)
