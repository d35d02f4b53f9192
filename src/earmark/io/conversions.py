"""The forms of output that go through sleap-io's objects, and so are slow for a long video."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path, PureWindowsPath

import shapely
import sleap_io

from earmark.errors import InputError
from earmark.io.destination import analysis_path
from earmark.io.safe import replacing

log = logging.getLogger(__name__)


def rewrite(path: Path, changes: Sequence[Callable[[sleap_io.Labels], None]], embeds: bool) -> None:
    """Apply `changes` to a labels file. If it `embeds`, it takes in its frames' pictures."""
    labels = sleap_io.load_slp(str(path), open_videos=embeds)
    for change in changes:
        change(labels)
    frames = [(frame.video, frame.frame_idx) for frame in labels] if embeds else False
    with replacing(path) as draft:
        try:
            sleap_io.save_slp(
                labels, str(draft), frames, False, verbose=False, save_embedding_vectors=True
            )
        except (FileNotFoundError, IndexError) as error:
            raise InputError(f"--embed could not read the video ({error}). Check it.") from error


def add_centroids(labels: sleap_io.Labels, origin: str, keeps_poses: bool) -> None:
    """A centroid for each one-node pose. `origin` says which point of the animal that is."""
    for frame in labels:
        frame.centroids = [
            sleap_io.PredictedCentroid(*pose.numpy()[0].tolist(), source=origin, **_shared(pose))
            for pose in frame.instances
        ]
        frame.instances = frame.instances if keeps_poses else []


def add_outlines(labels: sleap_io.Labels, tolerance: float, keeps_masks: bool) -> None:
    """A region for each mask. `tolerance` is a share of the length of each part's outline."""
    for frame in labels:
        for mask in frame.masks:
            parts = shapely.get_parts(mask.to_polygon().geometry)
            parts = shapely.simplify(parts, tolerance * shapely.length(parts))
            shape = parts[0] if len(parts) == 1 else shapely.MultiPolygon(list(parts))
            frame.rois.append(sleap_io.PredictedROI(shape, video=frame.video, **_shared(mask)))
        frame.masks = frame.masks if keeps_masks else []


def add_identities(labels: sleap_io.Labels, names: Sequence[str]) -> None:
    """An identity for each pose that is on one of the tracks `names`."""
    identities = {name: sleap_io.Identity(name) for name in names}
    labels.identities = list(identities.values())
    for pose in (pose for frame in labels for pose in frame.instances):
        if pose.track is not None and pose.track.name in identities:
            pose.identity, pose.identity_score = identities[pose.track.name], pose.tracking_score


def write_analysis(path: Path, output: Path) -> list[Path]:
    """Write an analysis file beside `output` for each video in `path` that has poses."""
    labels, written = sleap_io.load_slp(str(path), open_videos=False), []
    filled = {frame.video for frame in labels if frame.instances}
    stems = [PureWindowsPath(str((v.source_video or v).filename)).stem for v in labels.videos]
    if len(set(stems)) < len(stems):
        stems = [f"{index:03}_{stem}" for index, stem in enumerate(stems)]
    if not labels.tracks and any(len(frame.instances) > 1 for frame in labels):
        log.warning("Without tracks, an analysis file's rows are not individuals. Add -t.")
    for video, stem in zip(labels.videos, stems, strict=True):
        if video in filled:
            written.append(analysis_path(output, stem if len(stems) > 1 else ""))
            with replacing(written[-1]) as draft:
                sleap_io.save_analysis_h5(labels, str(draft), video=video, labels_path=str(output))
    if not written:
        log.warning("There are no poses, so no analysis file was written.")
    return written


def _shared(detection: sleap_io.PredictedInstance) -> dict[str, object]:
    names = ("score", "track", "tracking_score", "identity_embedding")
    return {name: getattr(detection, name) for name in names}
