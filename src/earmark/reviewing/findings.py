"""What a review of a tracked file finds."""

from dataclasses import dataclass
from typing import NamedTuple

from earmark.io.timeline import Timeline
from earmark.project import Project


class Doubt(NamedTuple):
    """One moment at which two tracks may have changed animals."""

    video: int  # its place in the project
    frame: int  # to swap is to exchange the tracks from this frame on
    first_frame: int  # the frames to watch: the last clear one before, and the first after
    last_frame: int
    tracks: tuple[int, ...]  # two places in the project's track list, or one that a swap cuts
    reason: str
    confidence: float  # that the tracks are right as they are
    cells: tuple[str, ...]  # its row of doubts.csv, safe to open in a spreadsheet


@dataclass(frozen=True)
class Review:
    project: Project
    timelines: list[Timeline]  # one for each of the project's videos
    doubts: list[Doubt]  # the most doubtful first
    fingerprint: str  # of the tracks, so that answers are not applied to any others

    @property
    def expected_swaps(self) -> float:
        return sum(1 - doubt.confidence for doubt in self.doubts)
