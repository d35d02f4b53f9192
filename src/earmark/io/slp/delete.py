"""Deleting poses from a labels file, so that all that refers to the others still does.

A mask, box or region of a deleted pose stays, unlinked. Its vectors, identity and class go with it.
"""

from pathlib import Path

import h5py
import numpy as np

from earmark.arrays import Bools, Ints, Records, positions, spans
from earmark.io.slp import tables
from earmark.io.slp.opening import reporting_damage
from earmark.project import Project

_LINKS = ("identity/links", "categories/links")
_VECTOR_PREFIXES = ("embeddings/", "embeddings/category_")
_MEMBERS, _GROUPS = "session_data/instance_group_members", "session_data/instance_groups"
_MEMBERS_KEY = "camcorder_to_lf_and_inst_idx_map"  # where formats before 2.8 have them


def delete_poses(path: Path, project: Project, rows: Ints) -> None:
    """Delete the predictions `rows` from `path`, a copy of `project`.

    Their frames stay, even if that leaves them empty.
    """
    if not len(rows):
        return
    with reporting_damage(project.path), tables.edit(path, path.stat().st_size) as file:
        instances, frames = tables.read_table(file, "instances"), tables.read_table(file, "frames")
        stays = np.ones(len(instances), bool)
        stays[rows] = False
        kept = np.flatnonzero(stays)
        _keep_session_members(file, frames["instance_id_start"].astype(np.int64), stays)
        _close_up(frames, "instance_id", stays)
        tables.write_table(file, "frames", frames)

        instances = instances[kept]
        links, ids = (
            instances[name].astype(np.int64) for name in ("from_predicted", "instance_id")
        )
        instances["from_predicted"] = positions(links, ids)
        instances["instance_id"] = np.arange(len(kept))
        _keep_points(file, instances)
        tables.write_table(file, "instances", instances)

        for name in (*tables.ANNOTATIONS, "label_image_objects"):
            if (column := tables.read_column(file, name, "instance")) is not None:
                tables.write_column(
                    file, name, "instance", positions(column.astype(np.int64), kept)
                )
        _keep_belongings(file, kept)


def _close_up(table: Records, prefix: str, stays: Bools) -> None:
    """Renumber a table's ranges of another table's rows, of which only some stay."""
    before = np.append(0, stays.cumsum())
    for column in (f"{prefix}_start", f"{prefix}_end"):
        table[column] = before[table[column].astype(np.int64)]


def _keep_points(file: h5py.File, instances: Records) -> None:
    """Only predictions are ever deleted, so the user instances' points need no care."""
    name, is_predicted = "pred_points", instances["instance_type"] == tables.PREDICTED
    points, own = tables.read_table(file, name), instances[is_predicted]
    stays = np.zeros(len(points), bool)
    stays[spans(own["point_id_start"].astype(np.int64), own["point_id_end"].astype(np.int64))] = (
        True
    )
    _close_up(own, "point_id", stays)
    instances[is_predicted] = own
    tables.write_table(file, name, points[stays])


def _keep_belongings(file: h5py.File, kept: Ints) -> None:
    """The rows that belong to a pose or to an annotation: links to catalogues, and vectors."""

    def renumbered(types: Ints, owners: Ints) -> Ints:
        owners = owners.astype(np.int64)
        return np.where(types == tables.POSE_OWNER, positions(owners, kept), owners)

    for name in _LINKS:
        if name in file:
            links = tables.read_table(file, name)
            links["owner_id"] = owners = renumbered(links["owner_type"], links["owner_id"])
            tables.write_table(file, name, links[owners >= 0])
    for prefix in _VECTOR_PREFIXES:
        if f"{prefix}vectors" in file:
            names = [prefix + column for column in ("vectors", "owner_type", "owner_id")]
            vectors, types, owners = (file[name][()] for name in names)
            owners = renumbered(types, owners)
            for name, values in zip(names, (vectors, types, owners), strict=True):
                tables.replace_dataset(file, name, values[owners >= 0].astype(file[name].dtype))


def _keep_session_members(file: h5py.File, frame_starts: Ints, stays: Bools) -> None:
    """Several cameras' views of one animal are listed by frame, and by place within the frame."""
    before = np.append(0, stays.cumsum())

    def renumbered(frame: Ints | int, place: Ints | int) -> Ints:
        start = frame_starts[frame]
        return np.where(stays[start + place], before[start + place] - before[start], -1)

    if _MEMBERS in file:
        members, groups = tables.read_table(file, _MEMBERS), tables.read_table(file, _GROUPS)
        places = renumbered(members["lf"].astype(np.int64), members["inst"].astype(np.int64))
        members["inst"] = places
        _close_up(groups, "member", places >= 0)
        tables.write_table(file, _MEMBERS, members[places >= 0])
        tables.write_table(file, _GROUPS, groups)
    sessions = [tables.read_json(row) for row in file.get("sessions_json", ())]
    if frame_groups := [
        one for session in sessions for one in session.get("frame_group_dicts", ())
    ]:
        for group in (group for one in frame_groups for group in one["instance_groups"]):
            group[_MEMBERS_KEY] = {
                camera: (frame, new)
                for camera, (frame, place) in group[_MEMBERS_KEY].items()
                if (new := int(renumbered(int(frame), int(place)))) >= 0
            }
        tables.write_json_rows(file, "sessions_json", sessions)
