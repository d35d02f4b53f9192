"""The sizes past which input is refused. docs/files.md lists them.

Each is far above real use. Past it, time or memory would grow out of all proportion to the file.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from earmark.errors import InputError


class LimitError(InputError):
    """Raised where only arrays are known. A reader adds its file's name, by `naming`."""


class Limit(NamedTuple):
    most: int
    excess: str  # a clause with a place for the count
    way_out: str

    def check(self, count: float) -> None:
        if count > self.most:
            excess = self.excess.format(f"{int(count):,}")
            raise LimitError(f"{excess}, and earmark's limit is {self.most:,}. {self.way_out}")


DETECTIONS = Limit(
    5_000,
    "One frame has {} detections",
    "Check the frame numbers, or raise the detector's threshold.",
)
NODES = Limit(1_000, "The poses have {} nodes", "Use a skeleton with fewer.")
VECTOR_LENGTH = Limit(8_192, "A re-identification vector has {} numbers", "Use shorter ones.")
FRAME_NUMBER = Limit(2**53 - 1, "A frame has the number {}", "Count the frames from 0.")
MASK_SIDE = Limit(2**16, "A mask reaches across {} pixels", "Check its size, scale and offset.")
MASK_STRIPS = Limit(
    4_000_000, "A mask has up to {} strips of pixels", "Smooth it, or store it smaller."
)

# Matching takes up to the cube of a pile's size. A frame may have the pairs of one such pile.
PILE = 700
NEAR_PAIRS = Limit(
    PILE**2,
    "The detections of one frame lie on each other in {} pairs",
    "Check that positions are in pixels, or thin them out with track --max_instances.",
)

# Linking takes a longer --track_buffer as this many steps, or it would weigh every pair of tracks.
LINKING_BUFFER = 1_000


def check_nodes(skeletons: list[list[str]]) -> None:
    """Skeletons that are tracked together count as one with all their nodes."""
    NODES.check(max([len(set().union(*skeletons)), *map(len, skeletons)]))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except LimitError as error:
        raise InputError(f"{path}: {error}") from error
