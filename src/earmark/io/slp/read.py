"""Reading a labels file into `Detections`. Every index in the file is checked before it is used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from earmark.arrays import Floats, Ints, Records, groups, positions, spans
from earmark.detections import Detections
from earmark.errors import InputError
from earmark.io.slp import tables
from earmark.io.slp.opening import opened

_MAX_INDEX = 2**53  # frame numbers pass through floating point
_BLOCK_ROWS = 4096  # poses gathered at a time, to stay in the processor's cache


class Video(NamedTuple):
    """One video of a labels file, with its poses."""

    filename: str  # "." if the frames are embedded in the labels file
    dataset: str  # where the frames are, if in an HDF5 file
    source: str  # the video that embedded frames were taken from, or else `filename`
    node_names: list[str]  # of all the skeletons in use on this video
    detections: Detections  # their `ids` are rows of the file's instance table


@dataclass(frozen=True)
class Project:
    """What tracking and evaluation need from a labels file. No video is opened."""

    path: Path
    videos: list[Video]
    track_names: list[str]
    provenance: dict[str, Any]
    n_masks: int


def read_slp(path: Path) -> Project:
    with opened(path) as file:
        version = float(file["metadata"].attrs["format_id"])
        if version >= tables.UNREADABLE:
            raise InputError(
                f"{path} has format {version:g}, too new for this earmark. Upgrade it."
            )
        metadata = tables.read_json(file["metadata"].attrs["json"])
        names = [str(tables.read_json(row)[1]) for row in file["tracks_json"][()]]
        provenance = metadata.get("provenance") or {}
        if "provenance_json" in file:
            provenance = tables.read_json(file["provenance_json"][()])
        videos = list(_read_videos(file, _skeletons(metadata), names, version))
        return Project(path, videos, names, dict(provenance), len(file.get("masks", ())))


def _skeletons(metadata: dict[str, Any]) -> list[list[str]]:
    """Each skeleton's node names, in the order of its points."""
    return [
        [str(metadata["nodes"][node["id"]]["name"]) for node in s.get("nx_graph", s)["nodes"]]
        for s in metadata["skeletons"]
    ]


def _read_videos(
    file: h5py.File, skeletons: list[list[str]], track_names: list[str], version: float
) -> Iterator[Video]:
    frames, table = tables.read_table(file, "frames"), tables.read_table(file, "instances")
    points = {kind: tables.read_table(file, name) for kind, name in tables.POINT_TABLES.items()}
    frame_idx = _indices(frames, "frame_idx", _MAX_INDEX)
    starts = _indices(frames, "instance_id_start", len(table) + 1)
    stops = _indices(frames, "instance_id_end", len(table) + 1)
    filled = stops > starts
    if (stops < starts).any() or (np.sort(starts[filled])[1:] < np.sort(stops[filled])[:-1]).any():
        raise ValueError("its frames' lists of instances overlap")
    tracks = np.maximum(_indices(table, "track", len(track_names), low=-_MAX_INDEX), -1)
    links = _indices(table, "from_predicted", _MAX_INDEX, low=-_MAX_INDEX)
    corrects = np.full(len(table), -1)
    if (links >= 0).any():
        corrects[links >= 0] = positions(links[links >= 0], table["instance_id"].astype(np.int64))

    sources = [_source(file, tables.read_json(row)) for row in file["videos_json"][()]]
    video_of = _video_indices(_indices(frames, "video", _MAX_INDEX), [s[1] for s in sources])
    for source, chosen in zip(sources, groups(video_of, len(sources)), strict=True):
        chosen = chosen[np.argsort(frame_idx[chosen], kind="stable")]
        rows = spans(starts[chosen], stops[chosen])
        instances = table.take(rows)
        node_names, xy, point_scores = _poses(instances, points, skeletons)
        if version < tables.PIXEL_CENTRES:
            xy -= 0.5
        detections = Detections(
            np.repeat(frame_idx[chosen], (stops - starts)[chosen]),
            xy,
            scores=instances["score"],
            point_scores=point_scores,
            frames=frame_idx[chosen],
            is_user=instances["instance_type"] == tables.USER,
            tracks=tracks[rows],
            track_names=track_names,
            ids=rows,
            corrects=corrects[rows],
        )
        yield Video(*source, node_names, detections)


def _source(file: h5py.File, video: dict[str, Any]) -> tuple[str, str, str]:
    """A video's filename, dataset and source."""
    filename = str(video["backend"].get("filename") or video["filename"])
    dataset = str(video["backend"].get("dataset") or "")
    original = file.get(f"{dataset.removesuffix('/video')}/source_video") if dataset else None
    if filename != "." or original is None:
        return filename, dataset, filename
    stored = original["json"][()] if "json" in original else original.attrs["json"]
    source = tables.read_json(stored)
    return filename, dataset, str(source["backend"].get("filename") or source["filename"])


def _video_indices(ids: Ints, datasets: list[str]) -> Ints:
    """Frames name their video by its place in the list or, if embedded, as in "video7/video"."""
    listed = np.arange(len(datasets))
    if not np.array_equal(np.unique(ids), listed):
        numbers = [re.match(r"video(\d+)/", dataset) for dataset in datasets]
        known = np.array([int(n[1]) if n else i for i, n in enumerate(numbers)], np.int64)
        ids = np.where((found := positions(ids, known)) >= 0, found, ids)
    if (ids >= len(datasets)).any():
        raise ValueError("a frame belongs to a video that it does not list")
    return ids


def _poses(
    instances: Records, points: dict[int, Records], skeletons: list[list[str]]
) -> tuple[list[str], Floats, Floats]:
    """Node names, coordinates and scores. Nodes of different skeletons line up by name."""
    kinds = _indices(instances, "instance_type", len(points))
    skeleton_of = _indices(instances, "skeleton", len(skeletons))
    in_use = np.flatnonzero(np.bincount(skeleton_of))
    # Counting a name's earlier uses keeps apart two nodes of one skeleton that share it.
    keys = {s: [(n, skeletons[s][:i].count(n)) for i, n in enumerate(skeletons[s])] for s in in_use}
    nodes = list(dict.fromkeys(key for s in in_use for key in keys[s]))

    starts = _indices(instances, "point_id_start", _MAX_INDEX)
    stops = _indices(instances, "point_id_end", _MAX_INDEX)
    if (stops - starts != np.array([len(names) for names in skeletons])[skeleton_of]).any():
        raise ValueError("an instance has more or fewer points than its skeleton has nodes")
    if (stops > np.array([len(points[kind]) for kind in range(len(points))])[kinds]).any():
        raise ValueError("an instance refers to points that are not there")

    xy = np.full((len(instances), len(nodes), 2), np.nan)
    scores = np.full(xy.shape[:2], np.nan)
    for skeleton in in_use:
        columns: Any = [nodes.index(key) for key in keys[skeleton]]
        if columns == list(range(len(columns))):
            columns = slice(len(columns))  # several times quicker to assign to than a list
        for kind, table in points.items():
            chosen = np.flatnonzero((skeleton_of == skeleton) & (kinds == kind))
            for first in range(0, len(chosen), _BLOCK_ROWS):
                rows = chosen[first : first + _BLOCK_ROWS]
                block = table.take(starts[rows, None] + np.arange(len(keys[skeleton])))
                place = (rows, columns) if isinstance(columns, slice) else np.ix_(rows, columns)
                found = np.stack([block["x"], block["y"]], axis=-1)
                found[block["visible"] == 0] = np.nan
                xy[place] = found
                if kind == tables.PREDICTED:
                    scores[place] = block["score"]
    return [name for name, _ in nodes], xy, scores


def _indices(table: Records, column: str, stop: int, low: int = 0) -> Ints:
    values = table[column]
    if len(values) and not (low <= values.min().item() and values.max().item() < stop):
        raise ValueError(f"its {column} column points outside the file")
    return values.astype(np.int64)
