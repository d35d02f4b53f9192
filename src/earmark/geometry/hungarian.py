"""Complete assignment that chooses among equal optima as SciPy does.

Metrics must equal TrackEval's even where two assignments tie, and that takes SciPy's order of
search (Crouse, 2016). Where ties may fall either way, `matching` is simpler.

The search asks for one row's costs at a time, and may be offered only the negative ones, the others
being 0. It then takes time in proportion to those. `assign` shows the calls, on a whole matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Records, records
from earmark.jit import helper

_ROW = np.dtype([("column", "i8"), ("price", "f8")])
# `queue`, `seen` and `cheap` are lists of columns. `slot` is a column's own place in the queue.
_COLUMN = np.dtype(
    [(name, "i8") for name in ("row", "via", "slot", "queue", "seen", "cheap", "is_cheap")]
    + [("distance", "f8"), ("price", "f8")]
)
# `escape` is the distance to any free column by a cost that was not offered.
_SEARCH = np.dtype(
    [
        (name, "i8")
        for name in ("root", "n_columns", "waiting", "n_seen", "n_cheap", "first_free", "via")
    ]
    + [(name, "f8") for name in ("unoffered", "reached", "escape")]
)


class Hungarian(NamedTuple):
    """The solver's memory, for no more rows than columns."""

    costs: Floats  # the matrix for `assign`
    rows: Records  # in the end, `column` is each row's answer
    columns: Records
    search: Records  # one _SEARCH


def new_hungarian(rows: int, columns: int, with_matrix: bool = True) -> Hungarian:
    costs = np.zeros((rows, columns) if with_matrix else (0, 0))
    return Hungarian(costs, records(rows, _ROW), records(columns, _COLUMN), records(1, _SEARCH))


@helper
def assign(solver: Hungarian, n_rows: int, n_columns: int) -> None:
    """Give each row its own column, at the least total of the finite `costs` in that corner."""
    row = start(solver, n_rows, n_columns, math.inf)
    while row < n_rows:
        for column in range(n_columns):
            offer(solver, row, column, solver.costs[row, column])
        row = advance(solver, row)


@helper
def start(solver: Hungarian, n_rows: int, n_columns: int, unoffered: float) -> int:
    """Returns the first row to offer. Costs that are not offered are `unoffered`: 0 or infinite."""
    search = solver.search[0]
    search.root, search.n_columns, search.first_free, search.unoffered = 0, n_columns, 0, unoffered
    search.waiting, search.n_seen, search.reached, search.escape = n_columns, 0, 0.0, math.inf
    search.n_cheap = 0
    for index in range(n_rows):
        solver.rows[index].column, solver.rows[index].price = -1, 0.0
    for index in range(n_columns):
        column = solver.columns[index]
        column.row, column.price, column.is_cheap = -1, 0.0, False
        _requeue(solver.columns, index, n_columns)
    return 0


@helper
def offer(solver: Hungarian, row: int, index: int, cost: float) -> None:
    """Tell the search the cost of one column for the row that it asked for."""
    search, column = solver.search[0], solver.columns[index]
    distance = search.reached + cost - solver.rows[row].price - column.price
    if column.slot < search.waiting and distance < min(column.distance, search.escape):
        if column.distance == math.inf:
            solver.columns[search.n_seen].seen = index
            search.n_seen += 1
        column.distance, column.via = distance, row


@helper
def advance(solver: Hungarian, row: int) -> int:
    """Settle the nearest column. Returns the next row to offer, or the number of rows if done."""
    search, columns = solver.search[0], solver.columns
    for place in range(search.n_cheap):
        offer(solver, row, columns[place].cheap, search.unoffered)
    escape = search.reached + search.unoffered - solver.rows[row].price
    if escape < search.escape:
        search.escape, search.via = escape, row

    nearest, lowest, best_rank = -1, math.inf, 0
    for place in range(search.n_seen):
        column = columns[columns[place].seen]
        if column.slot < search.waiting and column.distance <= lowest:
            # Of equally near columns, the last free one in the queue wins, or else the first.
            rank = column.slot + 1 if column.row < 0 else -column.slot
            if column.distance < lowest or rank > best_rank:
                nearest, lowest, best_rank = columns[place].seen, column.distance, rank
    if search.escape <= lowest:
        nearest, lowest = _last_free(solver), search.escape
        if lowest < columns[nearest].distance:
            columns[nearest].via = search.via
    search.reached = lowest
    if columns[nearest].row < 0:
        _augment(solver, nearest)
        return search.root

    search.waiting -= 1
    slot, last = columns[nearest].slot, columns[search.waiting].queue
    columns[slot].queue, columns[last].slot = last, slot
    columns[search.waiting].queue, columns[nearest].slot = nearest, search.waiting
    return columns[nearest].row


@helper
def _last_free(solver: Hungarian) -> int:
    search, columns = solver.search[0], solver.columns
    while columns[search.first_free].row >= 0:
        search.first_free += 1
    slot = min(search.waiting, search.n_columns - search.first_free) - 1
    while columns[columns[slot].queue].row >= 0:
        slot -= 1
    return columns[slot].queue


@helper
def _augment(solver: Hungarian, end: int) -> None:
    """Shift the rows along the path to the free column `end`, and ready the next row's search."""
    search, rows, columns = solver.search[0], solver.rows, solver.columns
    rows[search.root].price += search.reached
    for slot in range(search.waiting, search.n_columns):
        column = columns[columns[slot].queue]
        column.price -= search.reached - column.distance
        rows[column.row].price += search.reached - column.distance
        # Only rounding gets here. It can put this column nearer than a free one, which breaks ties.
        if column.price > 0 and not column.is_cheap:
            column.is_cheap, columns[search.n_cheap].cheap = True, columns[slot].queue
            search.n_cheap += 1
    while end >= 0:
        row = columns[end].row = columns[end].via
        rows[row].column, end = end, rows[row].column

    for place in range(search.n_seen):
        _requeue(columns, columns[place].seen, search.n_columns)
    for index in range(search.n_columns - search.waiting):  # these filled the settled ones' slots
        _requeue(columns, index, search.n_columns)
    search.root, search.waiting, search.n_seen = search.root + 1, search.n_columns, 0
    search.reached, search.escape = 0.0, math.inf


@helper
def _requeue(columns: Records, index: int, n_columns: int) -> None:
    """The queue starts with the last column."""
    slot = n_columns - 1 - index
    columns[index].slot, columns[index].distance, columns[slot].queue = slot, math.inf, index
