"""A review as the page's script reads it. Long arrays are packed as base64: see assets/data.js."""

import base64
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.detections import Detections
from earmark.io.timeline import Timeline
from earmark.reviewing.findings import Doubt, Review
from earmark.reviewing.sheets import FOLDER, Sheet
from earmark.reviewing.shots import Shot
from earmark.tracking.calibration import frame_steps

_CROP_UNITS = 16_000  # across a crop's width
_BOX_UNITS = 254  # across an animal's box, so that a node takes two bytes
_NO_NODE, _NO_BOX = 255, -(2**15)
_MOST_GAPS = 50_000  # on the timelines of all videos. The shortest beyond that are left out.


def page_data(review: Review, shots: list[Shot], sheets: dict[int, Sheet]) -> dict[str, Any]:
    tables = [timeline.detections for timeline in review.timelines]
    are_boxes = [_is_boxes(d) for d in tables]
    doubts = [
        _doubt(doubt, shot, sheets.get(place), tables[doubt.video], are_boxes[doubt.video])
        for place, (doubt, shot) in enumerate(zip(review.doubts, shots, strict=True))
    ]
    n_rows = max(sum(map(len, tables)), 1)
    return {
        "file": review.project.path.name,
        "fingerprint": review.fingerprint,
        "expectedSwaps": review.expected_swaps,
        "trackNames": review.project.track_names,
        "videos": [_video(t, _MOST_GAPS * len(t.detections) // n_rows) for t in review.timelines],
        "doubts": doubts,
        "units": {"crop": _CROP_UNITS, "box": _BOX_UNITS, "noNode": _NO_NODE, "noBox": _NO_BOX},
    }


def _packed(values: Any, dtype: str) -> str:
    return base64.b64encode(np.asarray(values).astype(dtype).tobytes()).decode()


def _is_boxes(d: Detections) -> bool:
    """Boxes are stored as a top left and a bottom right node. No head and tail keep that order."""
    return d.n_nodes == 2 and not (d.points[:, 0] > d.points[:, 1]).any()


def _video(timeline: Timeline, most_gaps: int) -> dict[str, Any]:
    """Its counts, and its runs: the stretches on which a track is seen, by track and by frame."""
    d = timeline.detections
    rows = np.flatnonzero(d.tracks >= 0)
    rows = rows[np.argsort(d.tracks[rows], kind="stable")]
    tracks, frames = d.tracks[rows], d.frame_idx[rows]
    is_first = np.diff(tracks, prepend=-1) > 0
    times = frame_steps(d.frames)[d.frame_positions[rows]]
    missed = np.where(is_first, 0, np.diff(times, prepend=0) - 1)
    gaps = np.flatnonzero(missed)
    opens = is_first.copy()
    opens[gaps[np.argsort(-missed[gaps], kind="stable")[:most_gaps]]] = True
    return {
        "name": PureWindowsPath(timeline.name).name,  # it knows both kinds of slash
        "path": timeline.name,
        "fps": timeline.fps,
        "span": d.frames[[0, -1]].tolist() if len(d.frames) else [0, 0],
        "tracks": int(is_first.sum()),
        "tracked": len(rows),
        "untracked": len(d) - len(rows),
        "missed": int(missed.sum()),
        "runTracks": _packed(tracks[opens], "<i4"),
        "runFirsts": _packed(frames[opens], "<f8"),
        "runLasts": _packed(frames[np.roll(opens, -1)], "<f8"),
    }


def _doubt(
    doubt: Doubt, shot: Shot, sheet: Sheet | None, d: Detections, is_boxes: bool
) -> dict[str, Any]:
    def in_crop(points: Floats) -> Floats:
        # A pixel's coordinates are those of its middle.
        return ((points + 0.5 - shot.crop[:2]) * (_CROP_UNITS / shot.crop[2])).round()

    rows = shot.rows.ravel()
    boxes = np.full((len(rows), 2, 2), _NO_BOX)
    corners = d.boxes[rows[rows >= 0]].reshape(-1, 2, 2)
    boxes[rows >= 0] = in_crop(corners)
    n_nodes = 0 if is_boxes else d.n_nodes
    sizes = np.maximum(corners[:, 1:] - corners[:, :1], np.finfo(float).eps)
    nodes = (d.points[rows[rows >= 0], :n_nodes] - corners[:, :1]) * (_BOX_UNITS / sizes)
    others = d.boxes[shot.others]
    return {
        "video": int(doubt.video),
        "frame": int(doubt.frame),
        "tracks": [int(track) for track in doubt.tracks],
        "reason": doubt.reason,
        "confidence": float(doubt.confidence),
        "cells": doubt.cells,
        "sheet": sheet and sheet._asdict() | {"name": f"{FOLDER}/{sheet.name}"},
        "frames": _packed(shot.frames, "<f8"),
        "boxes": _packed(boxes, "<i2"),
        "nNodes": n_nodes,
        "nodes": _packed(np.where(np.isfinite(nodes), nodes.round(), _NO_NODE), "u1"),
        "otherPictures": _packed(np.searchsorted(shot.frames, d.frame_idx[shot.others]), "u1"),
        "otherTracks": _packed(d.tracks[shot.others], "<i4"),
        "otherPlaces": _packed(in_crop((others[:, :2] + others[:, 2:]) / 2), "<i2"),
    }
