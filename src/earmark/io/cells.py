"""CSV files whose cells stay text in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def as_typed(cell: str) -> str:
    """Undoes `inert`."""
    return cell[1:] if cell == inert(cell[1:]) else cell


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(inert, row) for row in rows)


def has_header(path: Path, header: Sequence[str]) -> bool:
    """Whether `path` has these columns, and no others that a person may have filled in."""
    with path.open("rb") as file:
        return file.readline(1000).strip() == ",".join(header).encode()
