"""The arrays that the classic tracker's compiled code works on.

A track stores only its latest row. Each row points to the one before it on its track, so a track's
memory is a walk back through the table, and nothing is copied.
"""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, Singles, enlarged, records
from earmark.geometry.grid import Grid, new_grid
from earmark.geometry.masks import Strips
from earmark.geometry.matching import Matcher, new_matcher
from earmark.tracking.classic.options import ClassicOptions

FEATURES = ("keypoints", "centroids", "bboxes", "masks", "embeddings")
KEYPOINTS, CENTROIDS, BBOXES, MASKS, EMBEDDINGS = range(5)

SCORES = ("oks", "iou", "mask_iou", "euclidean_dist", "cosine_sim")
OKS, IOU, MASK_IOU, EUCLIDEAN, COSINE = range(5)

REDUCTIONS = ClassicOptions.options()["scoring_reduction"].choices
MEAN, MAX, QUANTILE = range(3)

# The stages of matching. Each pairs what those before it left over: by score, by distance where
# the score is 0 and so says nothing, and by distance where one side has nothing to compare.
BY_SCORE, TIED, UNSCORED = range(3)

NONE = -1  # in place of a row or a slot

# The numeric options under their own names, and what is settled for the video.
RULES = np.dtype(
    [(n, "f8") for n, o in ClassicOptions.options().items() if o.kind is float]
    + [
        ("oks_stddev", "f8"),
        ("max_tracks", "f8"),  # infinite if there is no cap
        ("min_new_track_points", "f8"),
        ("min_match_points", "f8"),
        ("kf_reset_gap_size", "f8"),
        ("kf_init_frame_count", "i8"),
        ("window_size", "i8"),
        ("features", "i8"),
        ("scoring_method", "i8"),
        ("scoring_reduction", "i8"),
        ("is_fixed_window", "?"),
        ("is_greedy", "?"),
        ("is_distance", "?"),  # scores are minus a length
        ("is_overlap", "?"),  # scores are 0 for all but near pairs
        ("filters_nodes", "?"),  # in Kalman mode, as opposed to the centroid
    ],
    align=True,
)

NOW = np.dtype(
    [
        ("step", "i8"),
        ("first_row", "i8"),  # of this frame
        ("stop_row", "i8"),
        ("n_matched", "i8"),
        ("n_slots", "i8"),  # no later slot holds a track
        ("n_pairs", "i8"),
        ("n_born", "i8"),
        ("busy_frames", "i8"),  # that had a track to match
    ]
)

ROW = np.dtype(
    [
        ("step", "i8"),
        ("size", "i8"),  # its visible nodes, or its mask's pixels
        ("confidence", "f8"),
        ("norm", "f8"),  # of its vector, or 0 without one
        ("can_score", "?"),  # it has what the scoring method compares
        ("match", "i8"),  # the slot of the track that has taken it on this frame
        ("stage", "i8"),  # of matching, at which it did
        ("is_new", "?"),  # it starts a track
        ("previous", "i8"),  # the row before it on its track
        ("number", "i8"),  # out: its track, by order of birth
        ("score", "f8"),  # out
    ],
    align=True,
)

TRACK = np.dtype(
    [
        ("last", "i8"),  # its latest row. NONE marks a free slot.
        ("match", "i8"),  # its row on this frame
        ("depth", "i8"),  # how many of its rows it remembers on this frame
        ("can_score", "?"),  # one of them counts
        # A match by distance may be a false detection, while the animal hides. So a track keeps its
        # departure: the box at which its latest run of matches by score ended.
        ("has_departed", "?"),
        ("departure", "f8", 4),
    ],
    align=True,
)


class Table(NamedTuple):
    """The remembered detections, and after them those to track."""

    rows: Records  # ROW
    points: Floats
    features: Floats  # (rows, points, 2): the nodes, the centroid, or two corners of the box
    extents: Floats  # like the features, these follow a pose when it is moved
    vectors: Singles
    masks: Strips


class State(NamedTuple):
    """The tracks, and working memory for one frame."""

    rules: Records  # one RULES
    now: Records  # one NOW
    tracks: Records  # TRACK
    values: Floats  # room for the numbers that are reduced to one
    grid: Grid
    matcher: Matcher  # its pairs are slots (left) and this frame's detections (right)

    def with_room(self, detections: int) -> "State":
        """Large enough for a frame of that many detections, and for the pairs last counted."""
        now = self.now[0]
        tracks = enlarged(self.tracks, now.n_slots + detections)
        return self._replace(
            tracks=tracks,
            grid=self.grid if len(self.grid.members) >= detections else new_grid(detections),
            matcher=self.matcher.with_room(now.n_pairs, len(tracks), detections),
        )


class Frames(NamedTuple):
    steps: Ints
    offsets: Ints  # frame i holds the table's rows offsets[i]:offsets[i + 1]


def new_state(rules: Records, n_nodes: int) -> State:
    values = np.zeros(max(rules[0].window_size, n_nodes))
    return State(rules, records(1, NOW), records(0, TRACK), values, new_grid(0), new_matcher())
