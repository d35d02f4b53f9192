"""Tables whose columns are found by name: Parquet, or text as programs and spreadsheets save it."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.errors import InputError
from earmark.io.cells import as_typed
from earmark.io.number_table import BLANK, Column, Lines, is_data, open_text
from earmark.io.safe import check_readable
from earmark.io.slp.tables import MAX_INDEX

_SEPARATORS = ";,|\t "  # blanks come last, since they also stray into cells
_HEADER_COLUMNS = 3  # a line that names fewer is a title
_MISSING = ("", "na", "n/a", "#n/a", "null", "none")


class Header(NamedTuple):
    cells: list[str]
    separator: str


class Table(NamedTuple):
    path: Path
    columns: dict[str, Sequence[Any]]  # those that it has: text, or a Parquet file's values
    rows: Sequence[int]  # as a spreadsheet numbers them
    separator: str = ""

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"Row {self.rows[row]:,} of {self.path} {problem}.")

    def only(self, rows: Sequence[int]) -> "Table":
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return Table(self.path, dict(columns), [self.rows[row] for row in rows], self.separator)

    def texts(self, name: str) -> list[str]:
        """Empty where there is no value, or no such column."""
        cells = self.columns.get(name, [None] * len(self.rows))
        return ["" if cell is None else as_typed(str(cell).strip()) for cell in cells]

    def numbers(self, name: str) -> Floats:
        """NaN where there is no value."""
        try:  # a column of lists must not become a second axis
            values = np.array(self.columns[name], float).reshape(len(self.rows))
        except (TypeError, ValueError):
            texts = self.texts(name)
            if self.separator == ";" and any("," in text for text in texts):
                is_plain = np.array(["." not in text for text in texts])
                self.require(is_plain, name, "a number with no thousands separator")
            values = np.array([self._number(name, *cell) for cell in enumerate(texts)])
        self.require(~np.isinf(values), name, "a finite number")
        return values

    def counts(self, name: str) -> Ints:
        values = self.numbers(name)
        is_sound = (values == np.floor(values)) & (values >= 0) & (values < MAX_INDEX)
        self.require(is_sound, name, "a whole number from 0")
        if self.separator == ";":  # there, 2.000 may be two thousand
            is_plain = [not text.endswith(".000") for text in self.texts(name)]
            self.require(np.array(is_plain, bool), name, "a number with no thousands separator")
        return values.astype(np.int64)

    def require(self, is_sound: Bools, name: str, expected: str) -> None:
        for row in np.flatnonzero(~is_sound)[:1].tolist():
            raise self.error(row, f"needs {expected} for {name}, not {self.texts(name)[row]!r}")

    def _number(self, name: str, row: int, text: str) -> float:
        if text.lower() in _MISSING:
            return np.nan
        try:  # between semicolons, spreadsheets write decimal commas
            return float(text.replace(",", ".") if self.separator == ";" else text)
        except ValueError:
            raise self.error(row, f"needs a plain number for {name}, not {text!r}") from None


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def text_header(path: Path, columns: list[Column]) -> Header | None:
    """None if the numbers start without one."""
    with open_text(path) as file:
        return _header(Lines(path, file), columns)


def read_table(path: Path, columns: list[Column]) -> Table:
    """Titles and empty rows are skipped, and other columns ignored."""
    if is_parquet(path):
        return _read_parquet(path, columns)
    with open_text(path) as file:
        lines = Lines(path, file)
        header = _header(lines, columns) or Header([], ",")
        places, width = _places(path, header.cells, columns), len(header.cells)
        cells: dict[str, list[str]] = {name: [] for name in places}
        rows = []
        try:
            for row in _split(lines, header.separator):
                if "".join(row[width:]).strip():
                    raise lines.error("has more cells than the header. Quote any text in it")
                rows.append(lines.number)
                for name, place in places.items():
                    cells[name].append(row[place] if place < len(row) else "")
        except csv.Error as error:
            raise lines.error(f"cannot be read ({error}). Check its quotes") from None
    return Table(path, dict(cells), rows, header.separator)


def _split(lines: Iterable[str], separator: str) -> Iterable[list[str]]:
    """The csv module takes blanks beside a quoted cell for a mistake."""
    blank = " " if separator == "\t" else " \t"
    start, end = rf"(?<![^{separator}])[{blank}]*+", rf"[{blank}]*+(?![^{separator}\n])"
    edge = re.compile(rf'{start}("(?:[^"]|"")*+"){end}|(?<="){end}')  # or a cell of several lines
    tidied = (edge.sub(r"\1", line) if '"' in line else line for line in lines)
    return csv.reader(tidied, delimiter=separator, strict=True, skipinitialspace=True)


def _header(lines: Lines, columns: list[Column]) -> Header | None:
    for line in (line.removeprefix("#") for line in lines):  # NumPy marks its headers so
        readings = [Header(_headings(line, mark), mark) for mark in _SEPARATORS]
        counts = [sum(bool(c.places(reading.cells)) for c in columns) for reading in readings]
        if max(counts) >= _HEADER_COLUMNS:
            return readings[counts.index(max(counts))]
        if any(is_data(reading.cells) for reading in readings):
            break
    return None


def _headings(line: str, separator: str) -> list[str]:
    """Split as the rows will be, or nothing if the quotes do not suit that separator."""
    try:
        return [cell.strip(BLANK) for row in _split([line], separator) for cell in row]
    except csv.Error:
        return []


def _places(path: Path, header: list[str], columns: list[Column]) -> dict[str, int]:
    places = {c.name: found[0] for c in columns if (found := c.places(header))}
    if missing := [c.name for c in columns if c.required and c.name not in places]:
        raise InputError(f"{path} has no {missing[0]} column. Name it in the header.")
    return places


def _read_parquet(path: Path, columns: list[Column]) -> Table:
    import pyarrow.parquet  # it takes longer to load than most files take to track

    check_readable(path)
    try:
        table = pyarrow.parquet.ParquetFile(path).read()
        table.validate(full=True)
        places = _places(path, table.column_names, columns)
        found = {name: table.column(place).to_pylist() for name, place in places.items()}
    except InputError:
        raise
    except (OSError, OverflowError, ValueError, pyarrow.ArrowException) as error:
        raise InputError(f"{path} is not a whole Parquet file. Copy it again.") from error
    return Table(path, found, range(1, len(table) + 1))
