"""The tidy table: a row for each animal and frame, and one for each detection with no track."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.arrays import Ints, groups, spans
from earmark.detections import NO_TRACK, Detections
from earmark.evaluation.encounters import fish_ids
from earmark.io.events import inert
from earmark.io.timeline import Timeline
from earmark.tracking.calibration import usual_gap

_LONGEST_GAP = 1000  # frames with nothing on them. After more, the recording is taken as paused.


def write_tidy(path: Path, kind: str, videos: Sequence[Timeline], is_closed: bool) -> None:
    """If the population `is_closed`, an animal has rows from the first frame to the last."""
    import pyarrow.csv  # it takes longer to load than most files take to track
    import pyarrow.parquet

    parts = []
    for name, d, fps in videos or [Timeline("", Detections([], []), None)]:
        frames, tracks, rows = _layout(d, is_closed)
        text = inert if kind == "csv" else str
        names = pyarrow.array([text(one) for one in d.track_names], pyarrow.string())
        places = pyarrow.array(tracks, mask=tracks == NO_TRACK)
        values = np.column_stack([d.centres, np.where(d.is_user, 1.0, d.scores)])
        x, y, confidence = np.append(values, np.full((1, 3), np.nan), axis=0)[rows].T
        columns: dict[str, Any] = {
            "frame_number": frames,
            "timestamp": frames / (fps or np.nan),
            "fish_id": pyarrow.array(fish_ids(d.track_names)).take(places),
            "track": names.take(places),
            "x": x,
            "y": y,
            "confidence": confidence,
            "occluded": np.append(d.frame_idx, -1)[rows] != frames,
        }
        if len(videos) > 1:
            columns["video"] = pyarrow.repeat(text(name), len(frames))
        for key in ("timestamp", "x", "y", "confidence"):
            columns[key] = pyarrow.array(columns[key], mask=np.isnan(columns[key]))
        parts.append(pyarrow.table(columns))
    with path.open("wb") as file:
        # pyarrow writes stray memory to a CSV file if the first chunk is empty.
        table = pyarrow.concat_tables(parts).combine_chunks()
        if kind == "csv":
            file.write(f"{','.join(table.column_names)}\n".encode())
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
        else:
            pyarrow.parquet.write_table(table, file)


def _layout(d: Detections, is_closed: bool) -> tuple[Ints, Ints, Ints]:
    """For each line: its frame, its track, and the latest row of `d` on that track, or -1."""
    timeline, parts = _every_frame(d.frames), []
    for track, rows in enumerate(groups(d.tracks, len(d.track_names))):
        if len(rows):
            seen = d.frame_idx[rows]
            first, last = np.searchsorted(timeline, seen[[0, -1]])
            frames = timeline if is_closed else timeline[first : last + 1]
            latest = np.append(-1, rows)[np.searchsorted(seen, frames, side="right")]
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
