"""Tables of events, as CSV: the switches that scoring finds, and the log of a tracked file."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from earmark.evaluation.encounters import Encounter
from earmark.evaluation.report import Event
from earmark.io.cells import inert

# By the flag that asks for the table.
_HEADERS = {"--events": (*Event._fields, "prediction"), "--event_log": Encounter._fields}


def write_events(path: Path, events: Mapping[str, Iterable[Event]]) -> None:
    """`events` are by the name of their prediction."""
    write_csv(
        path,
        _HEADERS["--events"],
        ((*one, name) for name, listed in events.items() for one in listed),
    )


def write_event_log(path: Path, encounters: Iterable[Encounter]) -> None:
    rows = ((*e[:2], ",".join(map(str, e.fish_ids)), *e[3:]) for e in encounters)
    write_csv(path, _HEADERS["--event_log"], rows)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(inert, row) for row in rows)


def is_events_file(path: Path, flag: str = "--events") -> bool:
    return has_header(path, _HEADERS[flag])


def has_header(path: Path, header: Sequence[str]) -> bool:
    """Whether `path` has these columns, and no others that a person may have filled in."""
    with path.open("rb") as file:
        return file.readline(1000).strip() == ",".join(header).encode()
