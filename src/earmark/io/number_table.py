"""Text tables of numbers, as programs write them and as spreadsheets save them."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from earmark.arrays import Floats
from earmark.errors import InputError
from earmark.io.safe import check_readable

log = logging.getLogger(__name__)

_SEPARATORS = ";\t,|"  # the first of these that a row holds is the table's. Without any, spaces.
BLANK = _SEPARATORS + ' "\r\n\xa0'
_NUMBER = re.compile(r"[-+]?[.,]?\d[-+\d.,e]*")
_SHOWN = 60  # characters of a bad line


class Column(NamedTuple):
    name: str
    headings: tuple[str, ...]  # patterns, the best first, for a heading's lower-case letters
    required: bool = True

    def places(self, header: list[str]) -> list[int]:
        """The cells that name this column, the best first. Units and punctuation do not count."""
        texts = [re.sub(r"[(\[].*|[\W_]", "", cell.lower()) for cell in header]
        return [i for name in self.headings for i, t in enumerate(texts) if re.fullmatch(name, t)]


def open_text(path: Path) -> TextIO:
    check_readable(path)
    return path.open(encoding="utf-8-sig", errors="replace")


def read_numbers(path: Path, columns: list[Column]) -> Floats:
    """The finite numbers of `columns`, up to the first optional one that the file lacks.

    They are found by a header that names three or more of them, or else stand in that order. Titles
    and empty rows are skipped.
    """
    names = [column.name for column in columns if column.required]
    with open_text(path) as file:
        lines, places = Lines(path, file), None
        for first in (rest := iter(lines)):
            separator = next((mark for mark in _SEPARATORS if mark in first), None)
            text = first.lower().removeprefix("#").rstrip(BLANK)  # NumPy marks its headers so
            cells = [cell.strip(BLANK) for cell in text.split(separator)]
            if is_data(cells):
                break
            places = _places(cells, columns, lines) or places
        else:
            if lines.latest and places is None:
                raise InputError(f"{path} has no rows of {', '.join(names)}. Check the path.")
            return np.zeros((0, len(names)))
        places = places or list(range(min(max(len(cells), len(names)), len(columns))))
        rows = itertools.chain([first], rest)
        try:
            table = np.loadtxt(
                _with_decimal_points(rows, lines) if separator == ";" else rows,
                delimiter=separator,
                comments=None,
                quotechar='"',
                usecols=places,
                ndmin=2,
            )
        except InputError:
            raise
        except ValueError:
            wanted = ", ".join(column.name for column in columns[: len(places)])
            raise lines.error(f"needs a plain number for each of {wanted}") from None
    if len(wrong := table[~np.isfinite(table).all(axis=1)]):
        raise InputError(f"{path} has a number that is not finite, in the row {wrong[0].tolist()}.")
    return table


class Lines:
    """A file's lines that hold something. It remembers the latest, to name it in an error."""

    def __init__(self, path: Path, file: Iterable[str]) -> None:
        self.path, self.file, self.number, self.latest = path, file, 0, ""

    def __iter__(self) -> Iterator[str]:
        for line in self.file:
            self.number += 1
            if "\0" in line:
                raise InputError(f"{self.path} is not UTF-8 text. Save it as CSV UTF-8.")
            if line.strip(BLANK):
                self.latest = line
                yield line

    def error(self, problem: str) -> InputError:
        shown = self.latest.strip()[:_SHOWN]
        return InputError(f"Line {self.number:,} of {self.path} {problem}. It reads {shown!r}.")


def is_data(cells: list[str]) -> bool:
    """Mostly numbers, and more of them than a title has. A damaged row must not pass for one."""
    n_numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    return n_numbers >= 3 and 2 * n_numbers > len(list(filter(None, cells)))


def _places(cells: list[str], columns: list[Column], lines: Lines) -> list[int] | None:
    """Where each column stands, if `cells` are a header."""
    found = [column.places(cells) for column in columns]
    if sum(map(bool, found)) < 3:
        return None
    places: list[int] = []
    for column, named in zip(columns, found, strict=True):
        if not named and column.required:
            raise lines.error(f"is a header with no {column.name} column")
        if not named:
            if any(found[len(places) :]):
                raise lines.error(
                    f"is a header with no {column.name} column, which the later ones need"
                )
            if len(places) in set(range(len(cells))).difference(*found):  # a stranger in its place
                log.warning("%s has no column named %s, so none is read.", lines.path, column.name)
            break
        places.append(named[0])
    return places


def _with_decimal_points(rows: Iterable[str], lines: Lines) -> Iterator[str]:
    """Between semicolons, spreadsheets write decimal commas."""
    marks: set[str] = set()
    for row in rows:
        marks.update(mark for mark in ".," if mark in row)
        if len(marks) > 1:
            raise lines.error("mixes points and commas. Save it without thousands separators")
        yield row.replace(",", ".")
