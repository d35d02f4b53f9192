"""The identity block's matching: one assignment on each frame, and only then the threshold."""

import math

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.evaluation.sequence import Sequence, largest_matrix
from earmark.geometry import hungarian
from earmark.geometry.poses import mean_distance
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
    solver = hungarian.new_hungarian(*largest_matrix(a.offsets, b.offsets), with_matrix=False)
    chosen = np.full(len(a), -1)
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
    solver: hungarian.Hungarian,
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
        i = hungarian.start(solver, len(rows), len(columns), math.inf)
        while i < len(rows):
            for j in range(len(columns)):
                hungarian.offer(solver, i, j, mean_distance(rows[i], columns[j]))
            i = hungarian.advance(solver, i)
        for i in range(len(rows)):
            j = solver.rows[i].column
            if mean_distance(rows[i], columns[j]) <= pixels:
                chosen[left + (i if is_turned else j)] = top + (j if is_turned else i)
