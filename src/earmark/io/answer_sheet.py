"""The table of doubts that a review writes, and the same table with a person's answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from earmark.io.cells import inert
from earmark.io.named_table import Table, read_table
from earmark.io.number_table import Column
from earmark.io.timeline import Timeline
from earmark.project import Project

DOUBT_COLUMNS = ("rank", "video", "frame", "tracks", "reason", "confidence")
KEEP, SWAP, UNSURE = "keep", "swap", "unsure"

_BETWEEN = "&"  # two names. No program takes it for the end of a cell.
_ANSWERS = {typed: word for word in (KEEP, SWAP, UNSURE) for typed in (word, word[0])}
_COLUMNS = [
    Column("video", ("video",), False),
    Column("frame", ("frame(number|idx|index)?",)),
    Column("tracks", ("tracks?",)),
    Column("answer", ("answers?",)),
    Column("fingerprint", ("fingerprint",), False),
]


class AnswerRow(NamedTuple):
    row: int  # of the table
    video: int
    frame: int
    tracks: tuple[int, ...]
    answer: str
    is_vouched: bool  # by a fingerprint, to be about these very tracks


def doubt_cells(
    rank: int, video: str, frame: int, names: Sequence[str], reason: str, confidence: float
) -> tuple[str, ...]:
    cells = rank, video, frame, f" {_BETWEEN} ".join(names), reason, f"{confidence:.3f}"
    return tuple(str(inert(cell)) for cell in cells)


def video_labels(project: Project) -> list[str]:
    """Each video's path, or its number where that does not tell it from the others."""
    counts = Counter(video.source for video in project.videos)
    return [v.source if counts[v.source] == 1 else str(n) for n, v in enumerate(project.videos)]


def videos_named(cells: Iterable[str], labels: Sequence[str]) -> dict[str, int | None]:
    """For each cell, the one video with that path or, failing that, that file name or number."""
    exact, loose = defaultdict(list), defaultdict(list)
    numbered = {"": [0]} if len(labels) == 1 else {}
    for n, label in enumerate(labels):
        path, numbered[str(n)] = PureWindowsPath(label.lower()), [n]
        exact[label].append(n)
        for name in {label.lower(), path.name, path.stem}:
            loose[name].append(n)
    found = {cell: exact[cell] or loose[cell.lower()] or numbered.get(cell, []) for cell in cells}
    return {cell: own[0] if len(own) == 1 else None for cell, own in found.items()}


def read_answers(
    path: Path, project: Project, timelines: Sequence[Timeline], fingerprint: str
) -> tuple[Table, list[AnswerRow]]:
    """The rows that hold an answer, each once, checked against the file that was reviewed."""
    table, labels = read_table(path, _COLUMNS), video_labels(project)
    texts = {column.name: table.texts(column.name) for column in _COLUMNS}
    rows = [row for row, typed in enumerate(texts["answer"]) if typed]
    table, texts = table.only(rows), {name: [own[r] for r in rows] for name, own in texts.items()}
    videos = videos_named(texts["video"], labels)
    names = [_names(timeline) for timeline in timelines]
    replies: dict[tuple[int, int, frozenset[int]], AnswerRow] = {}
    for row, frame in enumerate(table.counts("frame").tolist()):
        if texts["fingerprint"][row].lower() not in ("", fingerprint):
            raise table.error(
                row, f"is about other tracks than those of {project.path}. Name the reviewed file"
            )
        if (answer := _ANSWERS.get(texts["answer"][row].lower())) is None:
            raise table.error(row, f"needs keep, swap or unsure, not {texts['answer'][row]!r}")
        if (video := videos[texts["video"][row]]) is None:
            raise table.error(row, f"needs a video column that names {' or '.join(labels[:5])}")
        tracks = _tracks(table, row, texts["tracks"][row], names[video])
        reply = AnswerRow(row, video, frame, tracks, answer, bool(texts["fingerprint"][row]))
        first = replies.setdefault((video, frame, frozenset(tracks)), reply)
        if first.answer != answer:
            raise table.error(row, f"contradicts row {table.rows[first.row]:,}. Delete one")
    return table, list(replies.values())


def _names(timeline: Timeline) -> dict[str, list[int]]:
    """The video's tracks, by their exact names and, where those differ, in lower case."""
    d, exact, loose = timeline.detections, dict[str, list[int]](), dict[str, list[int]]()
    for track in np.unique(d.tracks[d.tracks >= 0]).tolist():
        exact.setdefault(d.track_names[track].strip(), []).append(track)
        loose.setdefault(d.track_names[track].strip().lower(), []).append(track)
    return loose | exact


def _tracks(table: Table, row: int, cell: str, known: dict[str, list[int]]) -> tuple[int, ...]:
    """A name may hold any mark, so every way to read the cell is tried."""

    def named(text: str) -> list[int]:
        return known.get(text.strip()) or known.get(text.strip().lower(), [])

    readings: set[tuple[int, ...]] = {(track,) for track in named(cell)}
    for marks in (_BETWEEN, ",;|+/ "):
        for cut in [] if readings and marks != _BETWEEN else range(len(cell)):
            if cell[cut] in marks:
                readings |= {(a, b) for a in named(cell[:cut]) for b in named(cell[cut + 1 :])}
    if not readings:
        raise table.error(row, f"needs one or two of the video's tracks, as a & b, not {cell!r}")
    if len(readings) > 1:
        raise table.error(row, f"names {cell!r}, which fits several tracks. Rename one in SLEAP")
    tracks = readings.pop()
    if len(set(tracks)) < len(tracks):
        raise table.error(row, f"names a track twice in {cell!r}")
    return tracks
