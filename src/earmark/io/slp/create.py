"""New labels files. sleap-io writes the skeleton and the video; the rows go in as columns."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import sleap_io

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.geometry.masks import Masks
from earmark.geometry.poses import visible_nodes
from earmark.io.safe import check_room
from earmark.io.slp import tables
from earmark.io.slp.amend import raise_format, store_vectors
from earmark.project import POSE

_MASKS_FORMAT = 1.9  # the first version that holds predicted masks
_HEADER_BYTES = 2**20
_SEGMENTATION = 2  # sleap-io's annotation type for masks


class Places(NamedTuple):
    """For each of a file's frames: its video's place in the list, and its number in that video."""

    videos: Ints
    numbers: Ints


def create_slp(
    path: Path,
    detections: Detections,
    skeleton: sleap_io.Skeleton,
    video: sleap_io.Video,
    masks: Masks | None = None,
) -> None:
    """Write one video's poses. `masks` has one for each, linked to it."""
    d = detections
    write_header(path, [video], skeleton, d.track_names)
    places = Places(np.zeros_like(d.frames), d.frames)
    write_rows(path, places, d, None if masks is None else d.replace(masks=masks))
    if d.vectors is not None:
        store_vectors(path, POSE, np.arange(len(d)), d.vectors)


def write_header(
    path: Path,
    videos: Sequence[sleap_io.Video],
    skeleton: sleap_io.Skeleton | None,
    track_names: Sequence[str],
    restores_videos: bool = False,
) -> None:
    """Start a file. With `restores_videos`, embedded ones give way to those they came from."""
    header = sleap_io.Labels(
        videos=list(videos),
        skeletons=[] if skeleton is None else [skeleton],
        tracks=[sleap_io.Track(name) for name in track_names],
    )
    check_room(path, _HEADER_BYTES)
    sleap_io.save_slp(header, str(path), False, restores_videos, verbose=False)


def write_rows(
    path: Path,
    places: Places,
    poses: Detections,
    masks: Detections | None,
    tracking_scores: Floats | float = np.nan,
) -> None:
    """Fill a file that has its header. `places` is for `poses.frames`, which `masks` shares.

    If there are both poses and masks, they are linked row for row.
    """
    rows = len(poses) * tables.INSTANCE.itemsize + len(poses.frames) * tables.FRAME.itemsize
    drawn = 0 if masks is None or masks.masks is None else masks.masks.runs.nbytes
    with tables.edit(path, rows + 2 * poses.points.nbytes + 2 * drawn) as file:
        _write_poses(file, places, poses, tracking_scores)
        if masks is not None and masks.masks is not None:
            links = np.arange(len(masks)) if len(poses) else -1
            _write_masks(file, places, masks, masks.masks, links)
            raise_format(file, _MASKS_FORMAT)


def _write_poses(
    file: h5py.File, places: Places, d: Detections, tracking_scores: Floats | float
) -> None:
    frames = np.zeros(len(d.frames), tables.FRAME)
    frames["frame_id"], frames["frame_idx"] = np.arange(len(frames)), places.numbers
    backends = [tables.read_json(row)["backend"] for row in file["videos_json"][()]]
    frames["video"] = tables.video_ids(one.get("dataset") or "" for one in backends)[places.videos]
    frames["instance_id_start"], frames["instance_id_end"] = d.offsets[:-1], d.offsets[1:]
    tables.write_table(file, "frames", frames)

    rows = np.zeros(len(d), tables.INSTANCE)
    rows["instance_id"], rows["from_predicted"] = d.ids, d.corrects
    rows["instance_type"] = np.where(d.is_user, tables.USER, tables.PREDICTED)
    rows["frame_id"] = d.frame_positions
    rows["track"], rows["score"], rows["tracking_score"] = d.tracks, d.scores, tracking_scores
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


def _write_masks(
    file: h5py.File, places: Places, detections: Detections, masks: Masks, poses: Ints | int
) -> None:
    columns = {
        "height": ("u4", masks.shapes[:, 0]),
        "width": ("u4", masks.shapes[:, 1]),
        "annotation_type": ("u1", _SEGMENTATION),
        "video": ("i4", places.videos[detections.frame_positions]),
        "frame_idx": ("i8", places.numbers[detections.frame_positions]),
        "track": ("i4", detections.tracks),
        "instance": ("i4", poses),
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
