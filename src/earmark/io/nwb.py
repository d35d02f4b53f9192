"""Poses as Neurodata Without Borders, in the ndx-pose extension.

The names are those that sleap-io writes and reads. Its writer leaves out either the corrections or
the predictions, takes frames for seconds, and fails unless they run from 0 without a gap.
"""

import re
import uuid
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Any

import h5py
import ndx_pose
import numpy as np
import pynwb

from earmark.io.chunks import Chunks
from earmark.io.recordings import Recording, distinct
from earmark.io.slp.details import Details

_ORIGIN = "The centre of the picture's top left pixel. x runs to the right, and y downwards."
_CONFIDENCE = "The detector's score for the node. 1 for a person's label, 0 if interpolated."
_MARKS = ["observed or missing", "interpolated"]


def write_nwb(
    path: Path, videos: Sequence[tuple[Recording, Details]], started: datetime | None, version: str
) -> None:
    """Each of the `videos` has a frame rate and a track. `version` is earmark's."""
    nwb = pynwb.NWBFile(
        session_description="Tracked poses",
        identifier=str(uuid.uuid4()),
        session_start_time=started or datetime.fromtimestamp(0, UTC),
    )
    skeletons = ndx_pose.Skeletons()
    nwb.create_processing_module("behavior", "The skeletons of the poses").add(skeletons)
    parts = [_Video(nwb, skeletons, *video, version) for video in videos]
    # pynwb lays out empty arrays, as it would need every full one in memory at once.
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(nwb)
    with h5py.File(path, "r+") as file:
        for part in parts:
            part.fill(file)


def _legal(names: Sequence[str]) -> list[str]:
    return distinct(re.sub(r"[/:]|^\.?$", "_", name) for name in names)


class _Video:
    """A processing module, with an estimation for each track and in it a series for each node."""

    def __init__(
        self, nwb: Any, skeletons: Any, recording: Recording, details: Details, version: str
    ) -> None:
        d, rows = recording.detections, np.flatnonzero(recording.is_tracked)
        used, columns = np.unique(d.tracks[rows], return_inverse=True)
        self.recording, self.n_frames = recording, details.n_frames
        self.chunks = Chunks(rows, columns, d.frame_idx[rows], details.n_frames)
        self.nodes = _legal(recording.nodes)
        self.tracks = _legal([f"track={d.track_names[track]}" for track in used])
        stem = PureWindowsPath(recording.name).stem  # it knows both kinds of slash
        (self.name,) = _legal([f"SLEAP_VIDEO_{details.place:03}_{stem}"])

        edges = np.array(details.edges, np.min_scalar_type(len(self.nodes))).reshape(-1, 2)
        skeleton = ndx_pose.Skeleton(
            name=f"skeleton_{details.place}", nodes=self.nodes, edges=edges
        )
        skeletons.add_skeletons(skeleton)
        module = nwb.create_processing_module(self.name, f"The poses in {recording.name}")
        with warnings.catch_warnings():  # original_videos is on its way out, but sleap-io needs it
            warnings.simplefilter("ignore", DeprecationWarning)
            for name in self.tracks:
                estimation = ndx_pose.PoseEstimation(
                    name=name,
                    pose_estimation_series=list(map(self._series, self.nodes)),
                    skeleton=skeleton,
                    original_videos=[recording.name],
                    source_software="earmark",
                    source_software_version=version,
                )
                module.add(estimation)

    def _series(self, node: str) -> Any:
        marks = {"control": self._array("u1", 0), "control_description": _MARKS}
        return ndx_pose.PoseEstimationSeries(
            name=node,
            description="A sample for each frame of the video, NaN where the node was not seen.",
            data=self._array("f8", np.nan, 2),
            reference_frame=_ORIGIN,
            confidence=self._array("f4", np.nan),
            confidence_definition=_CONFIDENCE,
            rate=float(self.recording.fps or np.nan),
            **(marks if self.recording.is_filled is not None else {}),
        )

    def _array(self, dtype: str, empty: float, *inner: int) -> Any:
        return pynwb.H5DataIO(
            shape=(self.n_frames, *inner),
            dtype=np.dtype(dtype),
            chunks=(self.chunks.length, *inner),
            fillvalue=empty,
            compression=self.chunks.compression,
        )

    def fill(self, file: h5py.File) -> None:
        d, is_filled = self.recording.detections, self.recording.is_filled
        is_seen = ~np.isnan(d.points[..., 0])
        scores = np.where(d.is_user[:, None], 1, d.point_scores).astype(np.float32)
        scores[~is_seen] = np.nan
        arrays: dict[str, Any] = {"data": (d.points, np.nan), "confidence": (scores, np.nan)}
        if is_filled is not None:
            arrays["control"] = ((is_filled[:, None] & is_seen).astype(np.uint8), 0)
        for name, (values, empty) in arrays.items():
            reached, datasets = -1, []
            for column, frame, chunk in self.chunks.filled(values, empty):
                if column != reached:
                    reached, group = column, file["processing"][self.name][self.tracks[column]]
                    datasets = [group[node][name] for node in self.nodes]
                for node, dataset in enumerate(datasets):
                    self.chunks.store(dataset, (frame, 0)[: chunk.ndim - 1], chunk[:, node])
