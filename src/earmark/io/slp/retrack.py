"""Putting new tracks into a copy of a labels file.

Only the track columns, the track list and the provenance change. Everything else passes through
untouched, including whatever this code has never heard of.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.lib import recfunctions

from earmark.arrays import Ints, Records, positions
from earmark.io.slp import tables
from earmark.io.slp.doubts import store_doubts
from earmark.io.slp.opening import reporting_damage
from earmark.project import MASK, POSE
from earmark.tracking.project import NewTracks

_CARRIER_TABLES = {POSE: "instances", MASK: "masks"}
_TRACK_PARTICIPANT = 1  # an event's subject or target is a track
_MAX_ATTRIBUTE_BYTES = 64_000  # HDF5's limit, less a margin


def store_tracks(path: Path, tracked: NewTracks, doomed: Ints) -> dict[str, Any]:
    """Write the new tracks into `path`, a copy of the project that was tracked.

    An old track stays in the list while a person's name, a mask, a region or an event uses it.
    The poses `doomed` are about to be deleted, so they use none. Returns what the provenance needs.
    """
    changes, n_old = list(tracked.changes()), len(tracked.project.track_names)
    # At worst, the tables are written anew, and each row starts a track.
    growth = 4 * sum(len(change.table) for change in changes) * tables.INSTANCE.itemsize
    with reporting_damage(tracked.project.path), tables.edit(path, growth) as file:
        changed = {"instances": _instances_with_tracking_scores(file)}
        changed["instances"]["track"][doomed] = -1
        if any(change.carrier == MASK for change in changes):
            changed["masks"] = _with_tracking_scores(tables.read_table(file, "masks"))
        others = [found for found in _other_references(file) if found[0] not in changed]
        references = [(table["track"], slice(None)) for table in changed.values()]
        references += [(column, rows) for *_, column, rows in others]
        for column, rows in references:  # a track past the old list must not become a new one
            column[rows] = np.where(column[rows] < n_old, column[rows], -1)
        for change in changes:
            table, ids = changed[_CARRIER_TABLES[change.carrier]], change.table.ids
            table["track"][ids], table["tracking_score"][ids] = change.tracks, change.scores

        places = np.concatenate([column[rows] for column, rows in references]).astype(np.int64)
        used = np.flatnonzero(np.bincount(places[places >= 0]))
        for column, rows in references:
            column[rows] = positions(column[rows].astype(np.int64), used)
        for name, field, column, _ in others:
            tables.write_column(file, name, field, column)
        for name, table in changed.items():
            tables.write_table(file, name, table)
        store_doubts(file, tracked, changed[_CARRIER_TABLES[tracked.carrier]]["track"])
        old = file["tracks_json"][()]
        listed = [
            tables.read_json(old[place]) if place < n_old else [0, name]
            for place, name in zip(used, tracked.track_names(used), strict=True)
        ]
        tables.write_json_rows(file, "tracks_json", listed)
    return tracked.record(used)


def store_provenance(path: Path, source: Path, provenance: dict[str, Any]) -> None:
    """sleap-io reads the dataset. Older programs read the copy in the metadata, if it fits."""
    provenance = {key: value for key, value in provenance.items() if key != tables.OPENED_AS}
    with reporting_damage(source):
        whole = tables.to_json(provenance)
    with reporting_damage(source), tables.edit(path, len(whole)) as file:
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
    return _with_tracking_scores(old)


def _with_tracking_scores(table: Records) -> Records:
    if "tracking_score" in table.dtype.names:
        return table
    empty = np.full(len(table), np.nan, np.float32)
    return recfunctions.append_fields(table, "tracking_score", empty, usemask=False)


def _other_references(file: h5py.File) -> Iterator[tuple[str, str, np.ndarray, Any]]:
    """Each place outside the poses that names tracks: table, field, its values, and which rows."""
    for name in (*tables.ANNOTATIONS, "label_image_objects"):
        if (column := tables.read_column(file, name, "track")) is not None:
            yield name, "track", column, slice(None)
    for role in ("subject", "target"):
        if (column := tables.read_column(file, "events", f"{role}_idx")) is not None:
            kinds = tables.read_column(file, "events", f"{role}_kind")
            yield "events", f"{role}_idx", column, kinds == _TRACK_PARTICIPANT
