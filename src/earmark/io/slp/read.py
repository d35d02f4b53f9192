"""Reading a labels file into `Detections`. Every index in the file is checked before it is used."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from earmark import limits
from earmark.arrays import Floats, Ints, Records, groups, positions, spans
from earmark.detections import Detections
from earmark.errors import InputError
from earmark.io.slp import tables
from earmark.io.slp.masks import read_masks
from earmark.io.slp.opening import opened, read_provenance
from earmark.io.slp.tables import MAX_INDEX, indices
from earmark.io.slp.vectors import NO_VECTORS, Vectors, read_vectors
from earmark.project import Project, Video, aligned_nodes

_BLOCK_ROWS = 4096  # poses gathered at a time, to stay in the processor's cache
_FEW_POSES = 1000  # opening the file again for a video takes about as long as reading so many

_Source = tuple[str, str, str, float | None]  # a video's filename, dataset, source and frame rate


class _Layout(NamedTuple):
    """What it takes to make sense of a file's points."""

    skeletons: list[list[str]]
    version: float


def read_slp(path: Path, with_vectors: bool = True, with_points: bool = True) -> Project:
    """Without points, the poses have no nodes, and each video's `read_points` fetches them.

    Those of many short videos are read at once all the same.
    """
    with opened(path) as file:
        version = float(file["metadata"].attrs["format_id"])
        if version >= tables.UNREADABLE:
            raise InputError(
                f"{path} has format {version:g}, too new for this earmark. Upgrade it."
            )
        metadata = tables.read_json(file["metadata"].attrs["json"])
        names = [str(tables.read_json(row)[1]) for row in file["tracks_json"][()]]
        vectors = read_vectors(file) if with_vectors else NO_VECTORS
        with_points |= len(file["instances"]) < _FEW_POSES * (len(file["videos_json"]) - 1)
        layout = _Layout(_skeletons(metadata), version)
        posed = list(_read_poses(file, layout, names, vectors, with_points))
        later = None if with_points else functools.partial(_read_points, path, layout)
        masked = read_masks(file, [poses.frames for *_, poses in posed], names, vectors)
        videos = []
        for (source, node_names, poses), (masks, links) in zip(posed, masked, strict=True):
            if len(masks.frames) > len(poses.frames):  # masks need no row in the frame table
                poses = poses.replace(frames=masks.frames)
            links = positions(links, poses.ids) if len(links) else links
            videos.append(Video(*source[:3], node_names, poses, masks, links, later, source[3]))
        return Project(path, videos, names, read_provenance(file))


def _skeletons(metadata: dict[str, Any]) -> list[list[str]]:
    """Each skeleton's node names, in the order of its points."""
    return [
        [str(metadata["nodes"][node["id"]]["name"]) for node in s.get("nx_graph", s)["nodes"]]
        for s in metadata["skeletons"]
    ]


def _read_poses(
    file: h5py.File,
    layout: _Layout,
    track_names: list[str],
    vectors: Vectors,
    with_points: bool,
) -> Iterator[tuple[_Source, list[str], Detections]]:
    """For each video: its `_source`, its node names and its poses."""
    frames, table = tables.read_table(file, "frames"), tables.read_table(file, "instances")
    read = tables.read_table if with_points else tables.StoredTable
    points = {kind: read(file, name) for kind, name in tables.POINT_TABLES.items()}
    frame_idx = indices(frames, "frame_idx", MAX_INDEX)
    starts = indices(frames, "instance_id_start", len(table) + 1)
    stops = indices(frames, "instance_id_end", len(table) + 1)
    filled = stops > starts
    if (stops < starts).any() or (np.sort(starts[filled])[1:] < np.sort(stops[filled])[:-1]).any():
        raise ValueError("its frames' lists of instances overlap")
    limits.DETECTIONS.check((stops - starts).max(initial=0))
    tracks = np.maximum(indices(table, "track", len(track_names), low=-MAX_INDEX), -1)
    links = indices(table, "from_predicted", MAX_INDEX, low=-MAX_INDEX)
    corrects, is_scored = np.full(len(table), -1), "tracking_score" in table.dtype.names
    if (links >= 0).any():
        corrects[links >= 0] = positions(links[links >= 0], table["instance_id"].astype(np.int64))

    sources = [_source(file, tables.read_json(row)) for row in file["videos_json"][()]]
    video_of = _video_indices(indices(frames, "video", MAX_INDEX), [s[1] for s in sources])
    for source, chosen in zip(sources, groups(video_of, len(sources)), strict=True):
        chosen = chosen[np.argsort(frame_idx[chosen], kind="stable")]
        rows = spans(starts[chosen], stops[chosen])
        instances = table.take(rows)
        node_names, xy, point_scores = _poses(instances, points, layout, with_points)
        detections = Detections(
            np.repeat(frame_idx[chosen], (stops - starts)[chosen]),
            xy,
            scores=instances["score"],
            point_scores=point_scores,
            frames=frame_idx[chosen],
            is_user=instances["instance_type"] == tables.USER,
            tracks=tracks[rows],
            track_scores=instances["tracking_score"] if is_scored else np.nan,
            track_names=track_names,
            ids=rows,
            corrects=corrects[rows],
            vectors=vectors.of(tables.POSE_OWNER, rows),
        )
        yield source, node_names, detections


def _read_points(path: Path, layout: _Layout, ids: Ints) -> tuple[list[str], Floats]:
    with opened(path, is_checked=True) as file:
        points = {
            kind: tables.StoredTable(file, name) for kind, name in tables.POINT_TABLES.items()
        }
        return _poses(tables.StoredTable(file, "instances").take(ids), points, layout)[:2]


def _source(file: h5py.File, video: dict[str, Any]) -> _Source:
    fps = video["backend"].get("fps")
    fps = fps if isinstance(fps, int | float) and 0 < fps < np.inf else None
    filename = str(video["backend"].get("filename") or video["filename"])
    dataset = str(video["backend"].get("dataset") or "")
    original = file.get(f"{dataset.removesuffix('/video')}/source_video") if dataset else None
    if filename != "." or original is None:
        return filename, dataset, filename, fps
    stored = original["json"][()] if "json" in original else original.attrs["json"]
    source = tables.read_json(stored)
    return filename, dataset, str(source["backend"].get("filename") or source["filename"]), fps


def _video_indices(ids: Ints, datasets: list[str]) -> Ints:
    """For each frame, its video's place in the list."""
    listed = np.arange(len(datasets))
    if not np.array_equal(np.unique(ids), listed):
        ids = np.where((found := positions(ids, tables.video_ids(datasets))) >= 0, found, ids)
    if (ids >= len(datasets)).any():
        raise ValueError("a frame belongs to a video that it does not list")
    return ids


def _poses(
    instances: Records, points: dict[int, Records], layout: _Layout, with_points: bool = True
) -> tuple[list[str], Floats, Floats]:
    """Node names, coordinates and scores. Nodes of different skeletons line up by name."""
    kinds, skeletons = indices(instances, "instance_type", len(points)), layout.skeletons
    skeleton_of = indices(instances, "skeleton", len(skeletons))
    in_use = np.flatnonzero(np.bincount(skeleton_of))
    limits.check_nodes([skeletons[index] for index in in_use])
    nodes, columns_of = aligned_nodes([skeletons[index] for index in in_use])

    starts = indices(instances, "point_id_start", MAX_INDEX)
    stops = indices(instances, "point_id_end", MAX_INDEX)
    if (stops - starts != np.array([len(names) for names in skeletons])[skeleton_of]).any():
        raise ValueError("an instance has more or fewer points than its skeleton has nodes")
    if (stops > np.array([len(points[kind]) for kind in range(len(points))])[kinds]).any():
        raise ValueError("an instance refers to points that are not there")
    if not with_points:
        return nodes, np.zeros((len(instances), 0, 2)), np.zeros((len(instances), 0))

    xy = np.full((len(instances), len(nodes), 2), np.nan)
    scores = np.full(xy.shape[:2], np.nan)
    for skeleton, listed in zip(in_use, columns_of, strict=True):
        columns: Any = listed
        if columns == list(range(len(columns))):
            columns = slice(len(columns))  # several times quicker to assign to than a list
        for kind, table in points.items():
            chosen = np.flatnonzero((skeleton_of == skeleton) & (kinds == kind))
            for first in range(0, len(chosen), _BLOCK_ROWS):
                rows = chosen[first : first + _BLOCK_ROWS]
                block = table.take(starts[rows, None] + np.arange(len(listed)))
                place = (rows, columns) if isinstance(columns, slice) else np.ix_(rows, columns)
                found = np.stack([block["x"], block["y"]], axis=-1)
                found[block["visible"] == 0] = np.nan
                xy[place] = found
                if kind == tables.PREDICTED:
                    scores[place] = block["score"]
    if layout.version < tables.PIXEL_CENTRES:
        xy -= 0.5
    return nodes, xy, scores
