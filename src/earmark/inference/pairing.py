"""One-to-one assignment, for peaks along an edge and for animals to classes."""

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.geometry.hungarian import Hungarian, assign, new_hungarian
from earmark.jit import kernel


def best_pairs(scores: np.ndarray) -> tuple[Ints, Ints]:
    """The rows, in order, and columns of as many pairs as can be made, at the greatest total."""
    if len(scores) > scores.shape[1]:
        columns, rows = best_pairs(scores.T)
        return np.sort(rows), columns[rows.argsort()]
    rows = np.arange(len(scores))
    if not len(rows):
        return rows, rows
    favourites = scores.argmax(axis=1)
    if len(set(favourites.tolist())) == len(rows):  # nearly always, and then nothing is compiled
        return rows, favourites
    solver = new_hungarian(*scores.shape)
    _solve(solver, np.ascontiguousarray(np.nan_to_num(-scores), np.float64))
    return rows, np.array(solver.rows["column"])


@kernel
def _solve(solver: Hungarian, costs: Floats) -> None:
    for row in range(len(costs)):
        for column in range(costs.shape[1]):
            solver.costs[row, column] = costs[row, column]
    assign(solver, len(costs), costs.shape[1])
