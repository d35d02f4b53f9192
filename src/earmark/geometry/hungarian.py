"""Complete assignment on a dense matrix, choosing among equal optima as SciPy does.

Metrics must equal TrackEval's even where two assignments tie, and that takes SciPy's order of
search (Crouse, 2016) over the whole matrix. Where ties may fall either way, `matching` is quicker.
"""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Records, records
from earmark.jit import helper

_ROW = np.dtype([("column", "i8"), ("price", "f8")])
_COLUMN = np.dtype(
    [("row", "i8"), ("via", "i8"), ("queue", "i8"), ("distance", "f8"), ("price", "f8")]
)


class Hungarian(NamedTuple):
    """A matrix of finite costs, with no more rows than columns, and the solver's memory."""

    costs: Floats
    rows: Records  # after `assign`, `column` is each row's answer
    columns: Records


def new_hungarian(rows: int, columns: int) -> Hungarian:
    return Hungarian(np.zeros((rows, columns)), records(rows, _ROW), records(columns, _COLUMN))


@helper
def assign(solver: Hungarian, n_rows: int, n_columns: int) -> None:
    """Give each row its own column, at the least total of `costs[:n_rows, :n_columns]`."""
    costs, rows, columns = solver
    for index in range(n_rows):
        rows[index].column, rows[index].price = -1, 0.0
    for index in range(n_columns):
        columns[index].row, columns[index].price = -1, 0.0

    for root in range(n_rows):
        for index in range(n_columns):
            columns[index].queue, columns[index].distance = n_columns - 1 - index, math.inf
        row, end, reached, waiting = root, -1, 0.0, n_columns
        while row >= 0:
            nearest, lowest, price = 0, math.inf, rows[row].price
            for slot in range(waiting):
                column = columns[columns[slot].queue]
                distance = reached + costs[row, columns[slot].queue] - price - column.price
                if distance < column.distance:
                    column.distance, column.via = distance, row
                if column.distance < lowest or (column.distance == lowest and column.row < 0):
                    nearest, lowest = slot, column.distance
            end, reached, waiting = columns[nearest].queue, lowest, waiting - 1
            columns[nearest].queue, columns[waiting].queue = columns[waiting].queue, end
            row = columns[end].row

        rows[root].price += reached
        for slot in range(waiting + 1, n_columns):
            column = columns[columns[slot].queue]
            column.price -= reached - column.distance
            rows[column.row].price += reached - column.distance
        while end >= 0:
            row = columns[end].row = columns[end].via
            rows[row].column, end = end, rows[row].column
