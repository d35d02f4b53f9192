"""How far animals move between frames, for their size: is this a video, or scattered frames?"""

import math
from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.evaluation.changes import predecessors
from earmark.evaluation.notes import Notes
from earmark.evaluation.rows import Rows, stretches
from earmark.evaluation.similarity import centres
from earmark.geometry.masks import on_image
from earmark.project import Video

_CONTINUOUS = 0.5  # body sizes a frame: from here on, an animal hardly overlaps its last position


def motion(rows: Rows) -> dict[str, Any]:
    """Medians over all tracked detections. A step over several frames is divided among them."""
    measured = [_measure(rows, video) for video in rows.project.videos if len(rows.table(video))]
    step = size = gap = ratio = math.nan
    note = {"note": "No track has detections on two frames, so motion cannot be judged."}
    if any(len(steps) for steps, *_ in measured):
        step, size, gap = (float(np.median(np.concatenate(m))) for m in zip(*measured, strict=True))
        note = {} if size else {"note": "Points have no size, so motion cannot be judged."}
        ratio = step / size if size else math.nan
    return {
        "median_step_px": round(step, 2),
        "median_size_px": round(size, 2),
        "step_over_size": round(ratio, 3),
        "median_frame_gap": gap,
        "is_continuous": ratio < _CONTINUOUS,
    } | note


def warn_if_sparse(diagnostic: dict[str, Any], notes: Notes) -> None:
    if not diagnostic["is_continuous"] and "note" not in diagnostic:
        notes.warn(
            f"The true animals move {diagnostic['step_over_size']:g} body sizes a frame, as in "
            "sparse labels or a training split. No tracker can follow that. Score a video clip."
        )


def _measure(rows: Rows, video: Video) -> tuple[Floats, Floats, Ints]:
    """One video's steps, sizes and gaps."""
    table, names = rows.table(video), rows.names(video, Notes())
    places, sizes = np.full((len(table), 2), np.nan), np.full(len(table), np.nan)
    for frames, (part,) in stretches(table.frames, [table], [names >= 0]):
        stretch = rows.stretch(video, part, frames, names[part], video.node_names)
        places[part], sizes[part] = _centres_and_sizes(stretch)
    is_seen = ~np.isnan(places[:, 0])
    before = predecessors(np.where(is_seen, names, -1))
    after = np.flatnonzero((before >= 0) & (table.frame_idx > table.frame_idx[before]))
    before = before[after]
    gaps = table.frame_idx[after] - table.frame_idx[before]
    return np.hypot(*(axis[after] - axis[before] for axis in places.T)) / gaps, sizes[is_seen], gaps


def _centres_and_sizes(d: Detections) -> tuple[Floats, Floats]:
    """A pose's size is the longer side of its box, and a mask's the width of an equal disc."""
    if d.masks is None:
        return centres(d).points[:, 0], (d.boxes[:, 2:] - d.boxes[:, :2]).max(axis=1)
    pixels = on_image(d.masks)
    return pixels.centroids, 2 * np.sqrt(pixels.areas / math.pi)
