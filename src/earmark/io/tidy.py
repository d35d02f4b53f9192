"""The tidy table: a row for each animal and frame, and one for each detection with no track."""

import csv
import io
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from earmark.arrays import Bools, Floats, Ints, groups_in_use, spans
from earmark.detections import NO_TRACK, Detections
from earmark.evaluation.encounters import fish_ids
from earmark.io.cells import inert
from earmark.io.recordings import Recording, tracks_in_use
from earmark.project import Project
from earmark.tracking.calibration import usual_gap

log = logging.getLogger(__name__)

_LONGEST_GAP = 1000  # frames with nothing on them. After more, the recording is taken as paused.
_BATCH_LINES = 2**15
_MOST_THREADS = 4
_NO_VIDEO = Recording("", Detections([], []), None, [], np.zeros(0, bool))


def write_tidy(
    path: Path, kind: str, project: Project, videos: Sequence[Recording], is_closed: bool
) -> None:
    """The table of some of a project's `videos`.

    If the population `is_closed`, an animal has rows from the first frame to the last.
    """
    import pyarrow.parquet  # it takes longer to load than most files take to track

    if not all(video.fps for video in videos):
        log.info("The frame rate is unknown, so timestamps are empty. --fps gives it.")
    if project.is_text:  # another detector's points and boxes have no nodes to speak of
        videos = [video._replace(nodes=[]) for video in videos]
    videos = videos or [_NO_VIDEO]
    nodes = list(dict.fromkeys(node for video in videos for node in video.nodes))
    batches = (
        batch
        for video in videos
        for batch in _batches(video, nodes, kind == "csv", len(videos) > 1, is_closed)
    )
    first = next(batches)
    with path.open("wb") as file:
        if kind == "csv":
            _write_csv(file, first, batches)
            return
        names = ["track", "video"]  # a dictionary of coordinates would only cost time
        with pyarrow.parquet.ParquetWriter(file, first.schema, use_dictionary=names) as writer:
            writer.write_batch(first)
            for batch in batches:
                writer.write_batch(batch)


def _write_csv(file: BinaryIO, first: Any, batches: Iterator[Any]) -> None:
    """Turning numbers into text takes most of the time, so batches do that side by side."""
    import pyarrow.csv

    def as_text(batch: Any) -> Any:
        text = pyarrow.BufferOutputStream()
        if len(batch):  # pyarrow writes stray memory for an empty one
            pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
        return text.getvalue()

    header = io.StringIO()  # pyarrow would quote every name
    csv.writer(header).writerow(map(inert, first.schema.names))
    file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    count = min(os.cpu_count() or 1, _MOST_THREADS)
    with ThreadPoolExecutor(count) as pool:
        some = [first, *islice(batches, count - 1)]
        while some:
            texts, some = pool.map(as_text, some), list(islice(batches, count))
            file.writelines(texts)


def _batches(
    video: Recording, nodes: list[str], is_text: bool, names_video: bool, is_closed: bool
) -> Iterator[Any]:
    """At least one. `nodes` are those of all the videos."""
    import pyarrow

    d, text = video.detections, inert if is_text else str
    used, lines = tracks_in_use(d), _layout(d, is_closed)
    names = pyarrow.array([text(d.track_names[track]) for track in used], pyarrow.string())
    numbers = pyarrow.array(fish_ids(d.track_names)[used])
    values = np.column_stack([d.centres, np.where(d.is_user, 1.0, d.scores)])
    values = np.append(values, np.full((1, 3), np.nan), axis=0)
    seen = np.append(d.frame_idx, -1)
    marks = np.append(np.zeros(len(d), bool) if video.is_filled is None else video.is_filled, False)
    for start in range(0, len(lines[0]) or 1, _BATCH_LINES):
        frames, tracks, rows = (column[start : start + _BATCH_LINES] for column in lines)
        places = pyarrow.array(np.searchsorted(used, tracks), mask=tracks == NO_TRACK)
        is_own = seen[rows] == frames
        x, y, confidence = map(_nullable, values[rows].T)
        columns: dict[str, Any] = {
            "frame_number": frames,
            "timestamp": _nullable(frames / (video.fps or np.nan)),
            "fish_id": numbers.take(places),
            "track": names.take(places),
            "x": x,
            "y": y,
            "confidence": confidence,
            "occluded": ~is_own | marks[rows],
        }
        if names_video:
            columns["video"] = pyarrow.repeat(text(video.name), len(frames))
        if video.is_filled is not None:
            columns["interpolated"] = is_own & marks[rows]
        if nodes:
            # Single precision is a thousandth of a pixel or finer, in half the digits.
            found = _node_values(video, nodes, rows, is_own, np.float32 if is_text else np.float64)
            headings = [f"{node}.{part}" for node in nodes for part in ("x", "y", "score")]
            columns |= zip(headings, map(_nullable, found.reshape(len(headings), -1)), strict=True)
        yield pyarrow.record_batch(columns)


def _node_values(
    video: Recording, nodes: list[str], rows: Ints, is_own: Bools, dtype: type
) -> Floats:
    """(nodes, 3, lines): x, y and score. A line that only repeats a position has none."""
    d = video.detections
    found: Floats = np.full((len(nodes), 3, len(rows)), np.nan, dtype)
    if video.nodes and len(d):
        own: Floats = np.empty((len(rows), d.n_nodes, 3), dtype)
        own[..., :2], own[..., 2] = d.points[rows], d.point_scores[rows]
        own[d.is_user[rows], :, 2] = 1
        own[np.isnan(own[..., 0]) | ~is_own[:, None]] = np.nan
        found[[nodes.index(node) for node in video.nodes]] = own.transpose(1, 2, 0)
    return found


def _nullable(values: Floats) -> Any:
    import pyarrow

    return pyarrow.array(values, mask=np.isnan(values))


def _layout(d: Detections, is_closed: bool) -> tuple[Ints, Ints, Ints]:
    """For each line: its frame, its track, and the latest row of `d` that shows it, or -1."""
    timeline, is_seen, parts = _every_frame(d.frames), d.n_visible > 0, []
    for track, rows in groups_in_use(d.tracks).items():
        first, last = np.searchsorted(timeline, d.frame_idx[rows[[0, -1]]])
        frames = timeline if is_closed else timeline[first : last + 1]
        seen = rows[is_seen[rows]]
        latest = np.append(-1, seen)[np.searchsorted(d.frame_idx[seen], frames, side="right")]
        parts.append(np.stack([frames, np.full(len(frames), track), latest]))
    rest = np.flatnonzero(d.tracks == NO_TRACK)
    lines = np.concatenate([*parts, np.stack([d.frame_idx[rest], d.tracks[rest], rest])], axis=1)
    frames, tracks, rows = lines[:, np.argsort(lines[0], kind="stable")]
    return frames, tracks, rows


def _every_frame(frames: Ints) -> Ints:
    """`frames`, and those between them that a regular recording left out for being empty."""
    gaps = np.diff(frames)
    stride, is_regular = usual_gap(*np.unique(gaps, return_counts=True))
    counts = np.ones_like(frames)
    if is_regular:
        counts[:-1] = np.where(gaps <= _LONGEST_GAP, np.maximum(gaps // stride, 1), 1)
    return np.repeat(frames, counts) + stride * spans(np.zeros_like(counts), counts)
