"""The review sheet, in which a person lists the errors that they saw."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.errors import InputError, UsageError
from earmark.evaluation.audit import ERROR_TYPES, Incident
from earmark.evaluation.encounters import EVENT_TYPES, fish_ids
from earmark.io.answer_sheet import videos_named
from earmark.io.named_table import Table, read_table
from earmark.io.number_table import Column
from earmark.options import suggestion
from earmark.project import Project, Video

_COLUMNS = [
    Column("run_id", ("runid",), False),
    Column("run_name", ("run(name)?",), False),
    Column("frame_start", ("framestart|startframe", "start")),
    Column("frame_end", ("frameend|endframe", "end")),
    Column("fish_ids", ("(fish|animal|track)ids?", "fish|animals?|tracks?", "ids?")),
    Column("error_type", ("errortype", "type")),
    Column("what_went_wrong", ("whatwentwrong|notes?|comments?",), False),
    Column("video", ("video",), False),
]


def write_empty_sheet(path: Path, with_video: bool) -> None:
    """Semicolons separate its cells, since commas separate the animals in one."""
    names = [column.name for column in _COLUMNS if with_video or column.name != "video"]
    path.write_text(";".join(names) + "\n", encoding="utf-8")


def read_review(path: Path, tracked: Project, run: str | None) -> list[Incident]:
    """The rows about the `run`, checked against the animals and the videos that were tracked."""
    table, incidents = read_table(path, _COLUMNS), []
    numbers = fish_ids(tracked.track_names).tolist()
    animals = {str(number): number for number in numbers}
    animals |= {name.lower(): n for name, n in zip(tracked.track_names, numbers, strict=True)}
    sources = [video.source for video in tracked.videos]
    texts = {column.name: table.texts(column.name) for column in _COLUMNS}
    starts, ends = table.counts("frame_start").tolist(), table.counts("frame_end").tolist()
    rows = _rows_of(table, run)
    if len(sources) == 1 and len(named_videos := {texts["video"][n] for n in rows} - {""}) > 1:
        listed = ", ".join(sorted(named_videos))
        raise InputError(f"{path} reviews {listed}, but {tracked.path} has one video. Split it.")
    present = {video.source: _animals_of(video, numbers) for video in tracked.videos}
    places = videos_named(texts["video"], sources)
    for row in rows:
        typed = texts["error_type"][row]
        kind = re.sub(r"[\s_-]+", "_", typed.lower())
        if kind not in ERROR_TYPES:
            hint = suggestion(kind, ERROR_TYPES)
            raise table.error(
                row, f"has the unknown error type {typed!r}.{hint} Use {', '.join(ERROR_TYPES)}"
            )
        if ends[row] < starts[row]:
            raise table.error(row, "ends before it starts. Check frame_start and frame_end")
        named = _animals(table, row, texts["fish_ids"][row], animals)
        if not named and kind in EVENT_TYPES:
            raise table.error(row, f"names no animal, which a {kind} needs. Fill in fish_ids")
        video = _video(table, row, places[texts["video"][row]], sources)
        if strangers := set(named) - present[video]:
            raise table.error(row, f"names the animal {min(strangers)}, which {video} lacks")
        window, note = (starts[row], ends[row]), texts["what_went_wrong"][row]
        incidents.append(Incident(table.rows[row], video, *window, named, kind, note))
    return incidents


def _animals_of(video: Video, numbers: list[int]) -> set[int]:
    tracks = np.union1d(video.detections.tracks, video.masks.tracks)
    return {numbers[track] for track in tracks[tracks >= 0]}


def _rows_of(table: Table, run: str | None) -> list[int]:
    ids, names = ([text.lower() for text in table.texts(key)] for key in ("run_id", "run_name"))
    runs = max((sorted(set(column) - {""}) for column in (names, ids)), key=len)
    if run is None and len(runs) > 1:
        raise UsageError(f"{table.path} reviews the runs {', '.join(runs)}. Pick one with --run.")
    for row in range(len(ids)) if len(runs) > 1 else ():
        if not ids[row] and not names[row]:
            raise table.error(row, "names no run, and the sheet has several. Fill in run_name")
    rows = [n for n, labels in enumerate(zip(ids, names, strict=True)) if run in (None, *labels)]
    if rows and len(runs) == 1:  # its name may have been typed only once
        return list(range(len(ids)))
    if run is not None and not rows:
        raise InputError(f"No row of {table.path} has the run_name or run_id {run}. Check --run.")
    return rows


def _animals(table: Table, row: int, cell: str, known: dict[str, int]) -> tuple[int, ...]:
    """Numbers or track names. A spreadsheet may have turned "1,2" into "1.2"."""
    words: list[str] = []
    for part in [cell] if cell.lower() in known else re.split(r"[,;&+/]| and ", cell):
        part = part.strip().lower()
        words += [part] if part in known else re.findall(r"[^\s.#]+", part.replace("fish", " "))
    if unknown := [word for word in words if word not in known]:
        raise table.error(row, f"names the animal {unknown[0]!r}, which is no fish_id or track")
    if len(set(words)) < len(words):
        raise table.error(row, f"names an animal twice in {cell!r}. Put & between the animals")
    return tuple(sorted({known[word] for word in words}))


def _video(table: Table, row: int, place: int | None, sources: Sequence[str]) -> str:
    """The one at the `place` that the row names, which it need not if there is no other."""
    if len(sources) == 1:
        return sources[0]
    if place is None:
        raise table.error(row, f"needs a video column that names one of {', '.join(sources)}")
    return sources[place]
