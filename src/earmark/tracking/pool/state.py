"""What the pool tracker's compiled code reads and writes. Times are in steps, lengths in pixels."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, Singles, enlarged, records
from earmark.geometry.grid import Grid, new_grid
from earmark.geometry.matching import Matcher, new_matcher

NONE = -1

RULES = np.dtype(
    [(name, "i8") for name in ("n_animals", "calibration_steps", "confirm_steps")]
    + [(name, "f8") for name in ("max_distance", "contact_distance", "rest_speed")]
    + [(name, "f8") for name in ("direction_weight", "appearance_cost")]
    + [(name, "?") for name in ("merge_fix", "crossing_check", "swap_auditor")],
    align=True,
)

# `step` is the time of the frame in hand, and `before` that of the one before it.
_NOW = np.dtype(
    [(name, "i8") for name in ("step", "before", "n_tracks", "n_members", "n_serials", "n_pairs")]
)

_TRACK = np.dtype(
    # Who it is. A member holds a place in the pool, and the other tracks are tentative.
    [(name, "i8") for name in ("serial", "is_member", "born", "hits", "looked")]
    # Its latest detection, the time that `x` and `y` are of, and how long it has been merged.
    + [(name, "i8") for name in ("row", "placed", "merged")]
    + [(name, "f8") for name in ("x", "y", "vx", "vy")]
    # On the frame in hand: its detection, and the track that shares it or is nearest in contact.
    + [(name, "i8") for name in ("match", "sharer", "neighbour", "is_crowded")]
    + [(name, "f8") for name in ("anchor_x", "anchor_y", "gate", "similarity")]
    # The contact that it is in: the other's serial, their closest moment, its velocity before.
    + [(name, "i8") for name in ("partner", "closest_step")]
    + [(name, "f8") for name in ("closest", "entry_vx", "entry_vy")]
)


class Video(NamedTuple):
    """The input and the answer. All but the first two have an entry for each detection."""

    frame_steps: Ints
    offsets: Ints
    steps: Ints
    points: Floats
    centres: Floats  # (rows, 4), as boxes without extent. NaN if nothing is visible.
    scores: Floats
    vectors: Singles  # of length 0 if appearance is not used
    has_vector: Bools
    owners: Ints  # the place in `State.tracks` of the track that took it, on its own frame
    serials: Ints
    previous: Ints  # the row before it on its track
    similarities: Floats
    is_suspect: Bools  # the auditor's finding, on the first row after a contact


class State(NamedTuple):
    rules: Records  # one RULES
    now: Records  # one _NOW
    tracks: Records
    memories: Singles  # each track's average vector
    matcher: Matcher  # a pair's `similarity` holds the distance from the anchor
    grid: Grid

    def with_room(self, largest_frame: int) -> "State":
        """Enough for any one frame's new tracks, and for the pairs that were last asked for."""
        now = self.now[0]
        count = now["n_tracks"] + largest_frame
        return self._replace(
            tracks=enlarged(self.tracks, count),
            memories=enlarged(self.memories, count),
            matcher=self.matcher.with_room(now["n_pairs"], count, largest_frame),
        )


def new_state(rules: Records, largest_frame: int, vector_length: int) -> State:
    memories = np.zeros((0, vector_length), np.float32)
    grid = new_grid(largest_frame)
    return State(rules, records(1, _NOW), records(0, _TRACK), memories, new_matcher(), grid)
