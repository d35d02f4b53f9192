"""The table of switches and fragmentations, as CSV."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

from earmark.evaluation.report import Event

HEADER = (*Event._fields, "prediction")

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_events(path: Path, events: Mapping[str, Iterable[Event]]) -> None:
    """`events` are by the name of their prediction."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for prediction, listed in events.items():
            writer.writerows(map(_inert, (*event, prediction)) for event in listed)


def is_events_file(path: Path) -> bool:
    """Whether `path` has this table's columns, and no others that a person may have filled in."""
    with path.open("rb") as file:
        return file.readline(1000).strip() == ",".join(HEADER).encode()


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
