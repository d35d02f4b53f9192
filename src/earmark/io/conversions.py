"""The forms of output that go through sleap-io's objects, and so are slow for a long video."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import shapely
import sleap_io
from sleap_io.io.video_reading import MediaVideo

from earmark.errors import InputError
from earmark.io.safe import replacing
from earmark.io.slp.details import listed_videos
from earmark.io.slp.retrack import store_provenance
from earmark.io.video import VideoFile

_SLEAP_IO_FAULTS = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


@contextmanager
def _loaded(path: Path, needs_pictures: bool = False) -> Iterator[sleap_io.Labels]:
    # sleap-io finds the video that a frame names by number, as in "video7/video", only if open.
    opens = needs_pictures or any(v.backend_metadata.get("dataset") for v in listed_videos(path))
    try:
        labels = sleap_io.load_slp(str(path), open_videos=opens)
    except _SLEAP_IO_FAULTS as error:
        raise InputError(
            f"This form of output needs sleap-io, which cannot load the labels ({error}). "
            "Write a plain .slp file."
        ) from error
    try:
        yield labels
    finally:
        for video in labels.videos:
            if video.backend is not None:
                video.close()


def check_embeddable(videos: Iterable[Path]) -> None:
    """sleap-io finds a picture by its time, which in an uneven video leads to another frame's."""
    for path in dict.fromkeys(videos):
        is_stream = path.suffix[1:].lower() in MediaVideo.EXTS and os.path.isfile(path)  # noqa: PTH113
        if is_stream and not VideoFile(path).is_steady:
            raise InputError(
                f"The frames of {path} are not evenly timed, so --embed would store the wrong "
                "pictures. Leave it out, or re-encode the video at a constant frame rate."
            )


def rewrite(path: Path, changes: Sequence[Callable[[sleap_io.Labels], None]], embeds: bool) -> None:
    """Apply `changes` to a labels file. If it `embeds`, it takes in its frames' pictures."""
    with replacing(path) as draft, _loaded(path, embeds) as labels:
        for change in changes:
            change(labels)
        shown = [*labels, *labels.suggestions] if embeds else []
        frames = [(one.video, one.frame_idx) for one in shown]
        check_embeddable(map(Path, {v.filename for v, _ in frames if isinstance(v.filename, str)}))
        try:
            sleap_io.save_slp(
                labels,
                str(draft),
                frames or False,
                restore_original_videos=False,
                verbose=False,
                preserve_unknown=True,
                save_embedding_vectors=True,
            )
        except (FileNotFoundError, IndexError) as error:
            raise InputError(f"--embed could not read the video ({error}). Check it.") from error
        store_provenance(draft, path, labels.provenance)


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


def _shared(detection: sleap_io.PredictedInstance) -> dict[str, object]:
    names = ("score", "track", "tracking_score", "identity_embedding")
    return {name: getattr(detection, name) for name in names}
