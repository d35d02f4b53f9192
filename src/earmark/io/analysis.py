"""SLEAP's analysis file: one video's poses as arrays over tracks, nodes and frames.

The layout is that of sleap-io's writer, which needs an object for each pose and the whole of each
array in memory, and lets a prediction stand in for a correction that has no track.
"""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from earmark.io.chunks import Chunks
from earmark.io.destination import check_free
from earmark.io.recordings import Recording
from earmark.io.slp.details import Details

log = logging.getLogger(__name__)

_REPLACEABLE = "earmark_predictions_only"  # an attribute of the file
_LARGE_BYTES = 2**33


def check_analysis_destination(path: Path, overwrite: bool) -> None:
    """Without `overwrite`, only what a run wrote from its predictions alone may be replaced."""
    try:
        with h5py.File(path, "r") as file:
            overwrite |= bool(file.attrs.get(_REPLACEABLE))
    except OSError:
        pass  # there is no such file, or it is of another kind
    check_free(path, overwrite)


def write_analysis(
    path: Path,
    recording: Recording,
    details: Details,
    labels: Path,
    provenance: dict[str, Any],
    is_replaceable: bool = False,
) -> None:
    """A column for each track in use. `labels` is the poses' file.

    If it `is_replaceable`, a later run may write over it unasked.
    """
    d, nodes, rows = recording.detections, recording.nodes, np.flatnonzero(recording.is_tracked)
    used, columns = np.unique(d.tracks[rows], return_inverse=True)
    chunks, n_frames = Chunks(rows, columns, d.frame_idx[rows], details.n_frames), details.n_frames
    if (size := len(used) * n_frames * len(nodes) * 16) > _LARGE_BYTES:
        log.warning(
            "The analysis file has %s tracks by %s frames, and loading it whole takes %s GB of "
            "memory. Read it in slices, track with --max_tracks, or write Parquet.",
            *(f"{number:,}" for number in (len(used), n_frames, size // 10**9)),
        )

    def add(name: str, values: NDArray[Any], *inner: str, is_by_frame: bool = False) -> None:
        """The axes of a row's `values` are reversed, since MATLAB reverses them again."""
        order, sizes = slice(None, None, -1 if is_by_frame else 1), values.shape[:0:-1]
        empty = np.nan if values.dtype.kind == "f" else 0
        dataset = file.create_dataset(
            name,
            (len(used), *sizes, n_frames)[order],
            values.dtype,
            chunks=(1, *sizes, chunks.length)[order] if len(used) else None,
            fillvalue=empty,
            compression=chunks.compression,
        )
        dataset.attrs["dims"] = json.dumps(("track", *inner, "frame")[order])
        for column, frame, chunk in chunks.filled(values, empty):
            chunks.store(dataset, (column, *[0] * len(sizes), frame)[order], chunk.T)

    with h5py.File(path, "w") as file:
        add("tracks", d.points, "xy", "node")
        add("track_occupancy", np.ones(len(d), np.uint8), is_by_frame=True)
        add("point_scores", d.point_scores, "node")
        add("instance_scores", np.where(d.is_user, np.nan, d.scores))
        add("tracking_scores", d.track_scores)
        if recording.is_filled is not None:
            add("interpolated", recording.is_filled.astype(np.uint8))
        file["track_names"] = _texts([d.track_names[track] for track in used])
        file["node_names"] = _texts(nodes)
        file["edge_inds"] = edges = np.array(details.edges, np.int64).reshape(-1, 2)
        file["edge_names"] = _texts(nodes)[edges]
        file["labels_path"], file["video_path"] = _bytes(str(labels)), _bytes(recording.name)
        file["video_ind"] = details.place
        file["provenance"] = json.dumps(_about_video(provenance, details.place))
        file.attrs.update(
            {
                "preset": "matlab",
                "format": "analysis",
                "skeleton_name": details.skeleton,
                "skeleton_symmetries": json.dumps(
                    [(nodes[a], nodes[b]) for a, b in details.symmetries]
                ),
                "video_backend_metadata": json.dumps(details.backend),
                _REPLACEABLE: int(is_replaceable),
            }
        )
        if recording.fps:
            file.attrs["fps"] = recording.fps


def link_to_labels(analysis: Path, labels: Path) -> None:
    """For when the labels file moves after the two were written."""
    with h5py.File(analysis, "r+") as file:
        del file["labels_path"]
        file["labels_path"] = os.fsencode(labels)


def _about_video(provenance: dict[str, Any], place: int) -> dict[str, Any]:
    """Less what tracking settled for the other videos, or a study's size would be squared."""
    own, tracking = dict(provenance), provenance.get("tracking")
    if isinstance(tracking, dict) and isinstance(videos := tracking.get("videos"), list):
        kept = [one for one in videos if not isinstance(one, dict) or one.get("video") == place]
        own["tracking"] = tracking | {"videos": kept}
    if isinstance(earlier := provenance.get("input_provenance"), dict):
        own["input_provenance"] = _about_video(earlier, place)
    return own


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _texts(names: Sequence[str]) -> NDArray[np.bytes_]:
    return np.array(list(map(_bytes, names)), np.bytes_)
