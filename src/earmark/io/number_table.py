"""Text tables of numbers, as programs write them and as spreadsheets save them."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.errors import InputError
from earmark.io.safe import check_readable

_SEPARATORS = ";\t,|"  # the first of these that a row holds is the table's. Without any, spaces.
_BLANK = _SEPARATORS + ' "\r\n\xa0'
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+\d.,eE]*")
_SHOWN = 60  # characters of a bad line


def read_numbers(path: Path, columns: dict[str, str], most: int) -> Floats:
    """The finite numbers of the required `columns`, and of any that follow, up to `most`.

    Titles, a header and empty rows are skipped. A header that names the first column must agree
    with each column's pattern, so that a table in another order is not misread.
    """
    check_readable(path)
    expected, number, line = ", ".join(columns), 0, ""

    def refuse(problem: str) -> InputError:
        shown = line.strip()[:_SHOWN]
        return InputError(f"{path}, line {number:,}, {problem}: {shown!r}")

    def filled(file: Iterator[str]) -> Iterator[str]:
        nonlocal number, line
        for number, line in enumerate(file, 1):  # noqa: B007 (`refuse` reads them)
            if line.strip(_BLANK) and not line.lstrip().startswith("#"):
                yield line

    def rows(lines: Iterator[str], separator: str | None) -> Iterator[str]:
        marks: set[str] = set()
        for row in lines:
            if separator == ";":  # where spreadsheets write decimal commas
                marks.update(mark for mark in ".," if mark in row)
                row = row.replace(",", ".")
            if len(marks) > 1:
                raise refuse(
                    "mixes points and commas in numbers. Save them without thousands marks"
                )
            yield row

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = filled(file)
        for first in lines:
            if "\0" in first:
                raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.")
            separator = next((mark for mark in _SEPARATORS if mark in first), None)
            cells = _cells(first, separator)
            if _is_data(cells):
                break
            if _is_other_header(cells, columns):
                raise refuse(f"names other columns than {expected}. Put them in that order")
        else:
            if number and line.strip(_BLANK) and not _is_header(cells, columns):
                raise InputError(f"{path} has no rows of {expected}. Check that it is the file.")
            return np.zeros((0, len(columns)))
        used = range(min(max(len(cells), len(columns)), most))
        try:
            table = np.loadtxt(
                rows(itertools.chain([first], lines), separator),
                delimiter=separator,
                quotechar='"',
                usecols=used,
                ndmin=2,
            )
        except InputError:
            raise
        except ValueError:
            raise refuse(f"should start with {len(used)} numbers ({expected}), but is") from None
    if not np.isfinite(table).all():
        row = np.argwhere(~np.isfinite(table))[0, 0]
        raise InputError(f"{path} has a number that is not finite: {table[row].tolist()}.")
    return table


def _cells(line: str, separator: str | None) -> list[str]:
    line = line.strip().rstrip(_SEPARATORS)
    return [cell.strip(_BLANK).lower() for cell in line.split(separator)]


def _is_data(cells: list[str]) -> bool:
    """Mostly numbers, and more of them than a title has. A damaged row must not pass for one."""
    n_numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return n_numbers >= 3 and 2 * n_numbers > len(cells)


def _is_header(cells: list[str], columns: dict[str, str]) -> bool:
    return len(cells) >= len(columns) and any(next(iter(columns)) in cell for cell in cells)


def _is_other_header(cells: list[str], columns: dict[str, str]) -> bool:
    return _is_header(cells, columns) and not all(map(re.search, columns.values(), cells))
