"""Tables of events, as CSV: the switches that scoring finds, and the log of a tracked file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from earmark.evaluation.encounters import Encounter
from earmark.evaluation.report import Event
from earmark.io.cells import has_header, write_csv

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


def is_events_file(path: Path, flag: str = "--events") -> bool:
    return has_header(path, _HEADERS[flag])
