"""Putting new tracks into a copy of a labels file.

Only the track columns, the track list and the provenance change. Everything else passes through
untouched, including whatever this code has never heard of.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from earmark.arrays import Ints, Records
from earmark.io.slp import tables
from earmark.io.slp.opening import reporting_damage
from earmark.io.slp.read import Project
from earmark.tracking.run import TrackedVideo

_TRACK_PARTICIPANT = 1  # an event's subject or target is a track
_MAX_ATTRIBUTE_BYTES = 64_000  # HDF5's limit, less a margin


def store_tracks(path: Path, project: Project, results: Sequence[TrackedVideo]) -> None:
    """Write a result for each of `project`'s videos into `path`, a copy of that project.

    An old track stays in the list while a person's name, a mask, a region or an event uses it.
    """
    # At worst, the instance table is written anew, and each row starts a track.
    n_rows = sum(len(video.detections) for video in project.videos)
    growth = 2 * n_rows * tables.INSTANCE.itemsize
    with reporting_damage(project.path), tables.edit(path, growth) as file:
        instances = _instances_with_tracking_scores(file)
        old_tracks = [tables.read_json(row) for row in file["tracks_json"][()]]
        tracks = instances["track"].astype(np.int64)
        for video, result in zip(project.videos, results, strict=True):
            tracks[video.detections.ids] = np.append(result.names, -1)[result.ids]
        others = list(_other_references(file))
        used = np.concatenate([tracks, *(column[rows] for *_, column, rows in others)])
        kept = np.unique(used[(used >= 0) & (used < len(old_tracks))]).astype(np.int64)

        def renumbered(old: np.ndarray) -> Ints:
            return np.where(np.isin(old, kept), np.searchsorted(kept, old), -1)

        for name, field, column, rows in others:
            column[rows] = renumbered(column[rows])
            tables.write_column(file, name, field, column)

        tracks, listed = renumbered(tracks), [old_tracks[index] for index in kept]
        taken = {project.track_names[index] for index in kept}
        fresh = (name for n in itertools.count() if (name := f"track_{n}") not in taken)
        for video, result in zip(project.videos, results, strict=True):
            places, is_new = renumbered(result.names), result.names < 0
            places[is_new] = len(listed) + np.arange(is_new.sum())
            listed += [[0, name] for name in itertools.islice(fresh, is_new.sum())]
            tracks[video.detections.ids] = np.append(places, -1)[result.ids]
            instances["tracking_score"][video.detections.ids] = result.scores
        instances["track"] = tracks
        tables.write_table(file, "instances", instances)
        tables.write_json_rows(file, "tracks_json", listed)


def store_provenance(path: Path, project: Project, provenance: dict[str, Any]) -> None:
    """sleap-io reads the dataset. Older programs read the copy in the metadata, if it fits."""
    whole = tables.to_json(provenance)
    with reporting_damage(project.path), tables.edit(path, len(whole)) as file:
        file.pop("provenance_json", None)
        file["provenance_json"] = np.bytes_(whole)
        metadata = tables.read_json(file["metadata"].attrs["json"])
        for copy in (provenance, {}):
            if len(text := tables.to_json(metadata | {"provenance": copy})) <= _MAX_ATTRIBUTE_BYTES:
                file["metadata"].attrs["json"] = np.bytes_(text)
                break


def _instances_with_tracking_scores(file: h5py.File) -> Records:
    """The instance table, after raising an early file to the first format with that column."""
    old, version = tables.read_table(file, "instances"), file["metadata"].attrs["format_id"]
    if float(version) < tables.PIXEL_CENTRES:
        for name in tables.POINT_TABLES.values():
            points = tables.read_table(file, name)
            points["x"], points["y"] = points["x"] - 0.5, points["y"] - 0.5
            tables.write_table(file, name, points)
    if float(version) < tables.TRACKING_SCORES:
        file["metadata"].attrs["format_id"] = tables.TRACKING_SCORES
    if "tracking_score" in old.dtype.names:
        return old
    instances = np.zeros(len(old), tables.INSTANCE)
    for name in old.dtype.names:
        instances[name] = old[name]
    return instances


def _other_references(file: h5py.File) -> Iterator[tuple[str, str, np.ndarray, Any]]:
    """Each place outside the poses that names tracks: table, field, its values, and which rows."""
    for name in (*tables.ANNOTATIONS, "label_image_objects"):
        if (column := tables.read_column(file, name, "track")) is not None:
            yield name, "track", column, slice(None)
    for role in ("subject", "target"):
        if (column := tables.read_column(file, "events", f"{role}_idx")) is not None:
            kinds = tables.read_column(file, "events", f"{role}_kind")
            yield "events", f"{role}_idx", column, kinds == _TRACK_PARTICIPANT
