"""A labels file, or sleap-io's `Labels`, as tracking and evaluation see it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.errors import UsageError

POSE, MASK = "pose", "mask"  # the carriers: the two kinds of detection that can hold a track

ANSWERS = "earmark_answers"  # the provenance's key for a person's answers to doubts

# In the place of a track: a true box that is not scored, and that excuses no prediction.
UNSCORED = -2


class Video(NamedTuple):
    """One video, with its poses and its masks. Both tables have the same frames."""

    filename: str  # "." if the frames are embedded in the labels file
    dataset: str  # where the frames are, if in an HDF5 file
    source: str  # the video that embedded frames were taken from, or else `filename`
    node_names: list[str]  # of all the skeletons in use on this video
    detections: Detections  # the poses. Their `ids` are rows of the file's instance table.
    masks: Detections  # their `ids` are rows of its mask table
    mask_poses: Ints  # for each mask, the row of `detections` that it is linked to, or -1
    # If `detections` has no nodes: reads the node names and the points of the poses with given ids.
    read_points: Callable[[Ints], tuple[list[str], Floats]] | None = None
    fps: float | None = None  # if the labels file holds it

    def on(self, carrier: str) -> Detections:
        return self.masks if carrier == MASK else self.detections


@dataclass(frozen=True)
class Project:
    """No video is opened."""

    path: Path
    videos: list[Video]
    track_names: list[str]
    provenance: dict[str, Any]
    is_text: bool = False  # MOTChallenge text: boxes, as two corners, of one unnamed video

    @property
    def tracked_carrier(self) -> str | None:
        """What its latest tracking was of. Any tracks on the other carrier may be older."""
        record = self.provenance.get("tracking")
        return record.get("carrier") if isinstance(record, dict) else None

    @property
    def max_tracks(self) -> Any:
        """The `--max_tracks` of its latest tracking, as the file has it, or None."""
        config = self.provenance.get("tracking_config")
        return config.get("max_tracks") if isinstance(config, dict) else None

    def check_video_index(self, index: int | None) -> None:
        count = len(self.videos)
        if index is not None and index >= count:
            raise UsageError(f"--video_index counts from 0, and {self.path} has {count}.")


def aligned_nodes(skeletons: list[list[str]]) -> tuple[list[str], list[list[int]]]:
    """The node names of all `skeletons`, and where each skeleton's nodes stand among them."""
    # Counting a name's earlier uses keeps apart two nodes of one skeleton that share it.
    keys = [[(n, names[:i].count(n)) for i, n in enumerate(names)] for names in skeletons]
    nodes: dict[tuple[str, int], int] = {}
    places = [[nodes.setdefault(key, len(nodes)) for key in own] for own in keys]
    return [name for name, _ in nodes], places
