"""What a tracker is to the rest of earmark: a `Plan`, which solves a `Task` for each video."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from earmark.arrays import Bools, Floats, Ints, Records
from earmark.detections import Detections
from earmark.errors import InputError
from earmark.progress import Progress
from earmark.project import MASK, POSE
from earmark.tracking.result import Tracks

if TYPE_CHECKING:
    from earmark.tracking.answers import Answer
    from earmark.tracking.config import TrackerConfig


class Flow(Protocol):
    """How the pixels of a video move."""

    def follow(self, poses: Floats, origins: Ints, step: int) -> Floats:
        """Where `poses` are at `step`, the next frame that holds any. NaN for a node that is lost.

        `origins`, in order, are the poses' own steps. Only those and `step` can come up again.
        """


class Task(NamedTuple):
    """One video to track."""

    detections: Detections  # each frame's from left to right, without corrected predictions
    given: Ints  # for each row, the name that a person gave it, or -1
    progress: Progress
    flow: Flow | None = None
    answers: "Sequence[Answer]" = ()  # to doubts. They are applied after the tracker has run.


class Solution(NamedTuple):
    tracks: Tracks
    record: dict[str, Any]  # what was settled for this video, as plain JSON
    removed: Bools | None = None  # the rows that the user asked to have deleted
    doubts: Records | None = None
    pieces: Ints | None = None  # each row's track before linking joined some, if it ran


class Contents(NamedTuple):
    """How many of each thing there are to track."""

    predicted_poses: int = 0
    masks: int = 0
    pose_vectors: int = 0
    mask_vectors: int = 0

    @classmethod
    def of(cls, tables: Sequence[Detections]) -> Self:
        poses = [d for d in tables if d.masks is None]
        masks = [d for d in tables if d.masks is not None]
        return cls(
            sum(int((~d.is_user).sum()) for d in poses),
            sum(map(len, masks)),
            *(sum(int(d.has_vector.sum()) for d in side) for side in (poses, masks)),
        )

    def vectors(self, carrier: str) -> int:
        return self.mask_vectors if carrier == MASK else self.pose_vectors

    def require_vectors(self, carrier: str, flag: str) -> None:
        if not self.vectors(carrier):
            raise InputError(
                f"{flag} needs re-identification vectors from an embedding model, and no "
                f"{carrier} has one. Leave it out to track by position."
            )


class Plan(ABC):
    """A tracker with its options settled. Making one refuses the options that it cannot honour."""

    body_size: float | None = None  # if the user gave it
    max_tracks: int | None = None  # the most tracks that a video may end with
    reads_vectors = False
    reads_classes = False  # an identity model's verdicts serve it as vectors
    follows_vectors = False  # unless told, it tracks the carrier that has more of them

    def __init__(self, config: "TrackerConfig") -> None:
        self.config = config

    @abstractmethod
    def track(self, task: Task) -> Solution: ...

    def record(self) -> dict[str, Any]:
        """What was settled for all videos, as plain JSON."""
        return {}

    def carrier(self, contents: Contents) -> str:
        """Whether to track the poses or the masks. Refuses `contents` that it cannot track."""
        features = self.config.features
        has_only_masks = contents.masks > 0 and not contents.predicted_poses
        if features == "masks":
            if not contents.masks:
                raise InputError("There are no masks to track. Leave out --features masks.")
            return MASK
        if features not in (None, "embeddings"):
            if has_only_masks:
                raise InputError(
                    f"There are masks but no predicted poses. Leave out --features {features}."
                )
            return POSE
        if self.follows_vectors and (contents.pose_vectors or contents.mask_vectors):
            return MASK if contents.mask_vectors > contents.pose_vectors else POSE
        return MASK if has_only_masks else POSE
