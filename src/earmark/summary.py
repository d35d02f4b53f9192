"""The true counts that every run ends with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from earmark.detections import NO_TRACK
from earmark.project import MASK, POSE, Project
from earmark.tracking.project import TrackedProject


@dataclass(frozen=True)
class Summary:
    """What a run wrote. Each detection is tracked, untracked or removed."""

    output_path: Path
    carrier: str  # what the detections are: "pose" or "mask"
    frames: int
    detections: int
    tracked: int
    untracked: int
    tracks: int
    named_tracks: int  # the tracks that carry a name that a person gave
    replaced: int  # the predictions that a user instance stands in for
    deleted_poses: int  # on request, where the detections are masks
    doubts: int | None = None  # the moments to check. None if the tracker lists none.

    @property
    def removed(self) -> int:
        return self.detections - self.tracked - self.untracked

    @classmethod
    def of(
        cls, output_path: Path, project: Project, tracked: TrackedProject | None, n_filtered: int
    ) -> Self:
        """`project` is what the filters left."""
        has_only_masks = not any(len(v.detections) for v in project.videos) and any(
            len(v.masks) for v in project.videos
        )
        carrier = tracked.carrier if tracked else MASK if has_only_masks else POSE
        results = tracked.videos if tracked else []
        inputs = [video.on(carrier) for video in project.videos]
        ids = [result.ids for result in results] or [detections.tracks for detections in inputs]
        names = [name for result in results for name in result.names.tolist()]
        named = set(names) - {-1}  # a person's name may serve several videos
        removed = sum(int(result.is_removed.sum()) for result in results)
        doubts = [len(result.doubts) for result in results if result.doubts is not None]
        return cls(
            output_path=output_path,
            carrier=carrier,
            frames=sum(len(detections.frames) for detections in inputs),
            detections=sum(map(len, inputs)) + n_filtered * (carrier == POSE),
            tracked=sum(int((column != NO_TRACK).sum()) for column in ids),
            untracked=sum(int((column == NO_TRACK).sum()) for column in ids) - removed,
            tracks=names.count(-1) + len(named) if tracked else len(project.track_names),
            named_tracks=len(named),
            replaced=sum(int(result.is_replaced.sum()) for result in results),
            deleted_poses=n_filtered * (carrier == MASK),
            doubts=sum(doubts) if doubts else None,
        )
