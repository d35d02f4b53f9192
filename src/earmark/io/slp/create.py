"""New labels files. sleap-io writes the skeleton and the video; the rows go in as columns."""

from pathlib import Path

import h5py
import numpy as np
import sleap_io

from earmark.detections import Detections
from earmark.geometry.masks import Masks
from earmark.geometry.poses import visible_nodes
from earmark.io.safe import check_room
from earmark.io.slp import tables

# The first format versions that hold predicted masks, and vectors.
_MASKS_FORMAT, _VECTORS_FORMAT = 1.9, 2.5
_HEADER_BYTES = 2**20
_SEGMENTATION = 2  # sleap-io's annotation type for masks


def create_slp(
    path: Path,
    detections: Detections,
    skeleton: sleap_io.Skeleton,
    video: sleap_io.Video,
    masks: Masks | None = None,
) -> None:
    """Write one video's poses. `masks` has one for each, linked to it."""
    header = sleap_io.Labels(
        videos=[video],
        skeletons=[skeleton],
        tracks=[sleap_io.Track(name) for name in detections.track_names],
    )
    check_room(path, _HEADER_BYTES)
    sleap_io.save_slp(header, str(path), embed=False, verbose=False)
    rows = (
        len(detections) * tables.INSTANCE.itemsize + len(detections.frames) * tables.FRAME.itemsize
    )
    with tables.edit(path, rows + 2 * detections.points.nbytes) as file:
        _write_poses(file, detections)
        if masks is not None:
            _write_masks(file, detections, masks)
            file["metadata"].attrs["format_id"] = _MASKS_FORMAT
        if detections.vectors is not None:
            owners = np.flatnonzero(np.isfinite(detections.vectors).all(axis=1))
            file["embeddings/vectors"] = detections.vectors[owners]
            file["embeddings/owner_id"] = owners
            file["embeddings/owner_type"] = np.full(len(owners), tables.POSE_OWNER, np.uint8)
            file["metadata"].attrs["format_id"] = _VECTORS_FORMAT


def _write_poses(file: h5py.File, detections: Detections) -> None:
    d = detections
    frames = np.zeros(len(d.frames), tables.FRAME)
    frames["frame_id"], frames["frame_idx"] = np.arange(len(frames)), d.frames
    frames["instance_id_start"], frames["instance_id_end"] = d.offsets[:-1], d.offsets[1:]
    tables.write_table(file, "frames", frames)

    rows = np.zeros(len(d), tables.INSTANCE)
    rows["instance_id"], rows["from_predicted"] = d.ids, d.corrects
    rows["instance_type"] = np.where(d.is_user, tables.USER, tables.PREDICTED)
    rows["frame_id"] = d.frame_positions
    rows["track"], rows["score"], rows["tracking_score"] = d.tracks, d.scores, np.nan
    for kind, name in tables.POINT_TABLES.items():
        chosen = np.flatnonzero(rows["instance_type"] == kind)
        xy = d.points[chosen]
        points = np.zeros(xy.shape[:2], file[name].dtype)
        points["x"], points["y"], points["visible"] = xy[..., 0], xy[..., 1], visible_nodes(xy)
        if kind == tables.PREDICTED:
            points["score"] = d.point_scores[chosen]
        tables.write_table(file, name, points.ravel())
        rows["point_id_start"][chosen] = np.arange(len(chosen)) * d.n_nodes
    rows["point_id_end"] = rows["point_id_start"] + d.n_nodes
    tables.write_table(file, "instances", rows)


def _write_masks(file: h5py.File, detections: Detections, masks: Masks) -> None:
    columns = {
        "height": ("u4", masks.shapes[:, 0]),
        "width": ("u4", masks.shapes[:, 1]),
        "annotation_type": ("u1", _SEGMENTATION),
        "video": ("i4", 0),
        "frame_idx": ("i8", detections.frame_idx),
        "track": ("i4", detections.tracks),
        "instance": ("i4", np.arange(len(detections))),
        "is_predicted": ("u1", ~detections.is_user),
        "score": ("f4", detections.scores),
        "rle_start": ("u8", masks.spans[:, 0] * masks.runs.itemsize),
        "rle_end": ("u8", masks.spans[:, 1] * masks.runs.itemsize),
    } | {name: ("f4", masks.placements[:, i]) for i, name in enumerate(tables.PLACEMENT)}
    rows = np.zeros(len(detections), [(name, kind) for name, (kind, _) in columns.items()])
    for name, (_, values) in columns.items():
        rows[name] = values
    tables.write_table(file, "masks", rows)
    file["mask_rle"] = masks.runs.view(np.uint8)
