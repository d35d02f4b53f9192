"""The arrays that a MOT tracker's compiled code works on."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, Singles, enlarged, records
from earmark.geometry.grid import Grid, new_grid
from earmark.geometry.hungarian import Hungarian, new_hungarian
from earmark.geometry.matching import Matcher, new_matcher
from earmark.tracking import kalman
from earmark.tracking.mot.params import MOTParams

# A track's status on the current frame. They are bits, so that a stage can ask for several.
TENTATIVE = 1  # short of min_hits so far
CONFIRMED = 2  # matched on the previous step
LOST = 4
LIVE, REMOVED = TENTATIVE | CONFIRMED | LOST, 0

# A detection's band of scores. They are bits too.
HIGH, LOW, IGNORED = 1, 2, 0

SIMILARITIES = ("iou", "oks", "centroid")
IOU, OKS, CENTROID = range(3)

# The numeric MOTParams under their own names, and what is settled for the video.
RULES = np.dtype(
    [(n, o.kind) for n, o in MOTParams.options().items() if o.kind in (bool, int, float)]
    + [
        ("similarity", "i8"),
        ("kalman", "i8"),
        ("weakest_match", "f8"),  # no stage looks at a pair that is less similar
        ("frozen", "i8", 4),  # the filter's coordinates that stop changing once a track is lost
        ("counts_streaks", "?"),  # see `Traits`
        ("shares_nodes", "?"),
        ("looks_back", "?"),
        ("gates_motion", "?"),
        ("is_pose", "?"),  # of several nodes
        ("is_paper", "?"),
        ("margin", "f8"),  # the lead that lets a cosine decide
        ("mu_neg", "f8"),  # typical cosines of two animals and of one. NaN if unknown.
        ("mu_pos", "f8"),
    ],
    align=True,
)

NOW = np.dtype(
    [
        ("frame_idx", "i8"),
        ("step", "i8"),
        ("first_row", "i8"),  # of this frame, in the batch
        ("n_detections", "i8"),
        ("n_tracks", "i8"),
        ("n_pairs", "i8"),
        ("n_rows", "i8"),  # of the matrix that OC-SORT last needed
        ("n_columns", "i8"),
        ("n_born", "i8"),
        ("n_confirmed", "i8"),
    ]
)

# Working fields of tracks and detections alike: see `association.rank`.
_RANKS = [("best", "f8"), ("second", "f8"), ("count", "i8"), ("place", "i8")]

TRACK = np.dtype(
    [
        ("serial", "i8"),  # its place in the order of birth
        ("number", "i8"),  # its place in the order of confirmation, or -1
        ("slot", "i8"),  # its row of `poses`, `trails`, `averages` and `galleries`
        ("status", "i8"),
        ("hits", "i8"),
        ("match", "i8"),  # its detection on this frame, or -1
        ("step", "i8"),  # the time that its filter has reached
        ("last_step", "i8"),  # of its latest match
        ("first_frame", "i8"),
        ("last_frame", "i8"),
        ("n_vectors", "i8"),  # that it has taken in
        ("n_observations", "i8"),  # in its trail
        ("box", "f8", 4),  # predicted for this frame
        ("last_extent", "f8", 4),  # of the nodes of its latest detection
        ("last_x", "f8"),  # the filter's centre just after that match
        ("last_y", "f8"),
        ("origin", "f8", 2),  # where its direction is measured from
        ("direction", "f8", 2),  # of unit length, or zero
        ("filter", "f8", kalman.SHAPE),
        ("missed_filter", "f8", kalman.SHAPE),  # as it was on the first step that it missed
        *_RANKS,
    ]
)

DETECTION = np.dtype(
    [
        ("score", "f8"),
        ("band", "i8"),
        ("track", "i8"),  # the track that took it, or -1
        ("similarity", "f8"),  # to that track
        ("is_duplicate", "i8"),  # it neither continues nor starts a track
        ("is_clear", "i8"),  # its vector shows its own animal and no other
        *_RANKS,
    ]
)

# More about each of the matcher's pairs.
NOTE = np.dtype(
    [
        ("cosine", "f8"),  # with the track's average vector. NaN if either has none.
        ("value", "f8"),  # what `rank` compares. NaN to stay out of it.
        ("is_admissible", "i8"),
    ]
)


class Batch(NamedTuple):
    """Consecutive frames to track, and the columns for the answer."""

    frames: Ints
    steps: Ints
    offsets: Ints
    points: Floats
    extents: Floats
    n_visible: Ints
    scores: Floats
    vectors: Singles
    has_vector: Bools
    serials: Ints  # out: each row's track by order of birth, or -1
    numbers: Ints  # out: that track's number on the row's frame
    similarities: Floats  # out
    confirms: Bools  # out: whether it is the row that confirms its track


class State(NamedTuple):
    """All that a tracker remembers between frames, and its working memory for one frame."""

    rules: Records  # one RULES
    now: Records  # one NOW
    tracks: Records  # TRACK: the first `n_tracks`, in order of birth
    poses: Floats  # each track's latest pose
    trails: Floats  # a ring of its latest observations: step, x and y
    averages: Singles  # the moving average of its vectors
    galleries: Singles  # a ring of its latest vectors
    detections: Records  # DETECTION: this frame's
    boxes: Floats  # their padded boxes
    grid: Grid
    matcher: Matcher  # its pairs are tracks (left) and the detections near them (right)
    notes: Records  # NOTE
    hungarian: Hungarian

    def with_room(self, detections: int) -> "State":
        """Large enough for a frame of that many detections, and for what was last counted."""
        now = self.now[0]
        count, shape = now["n_tracks"] + detections, (now["n_rows"], now["n_columns"])
        tracks = enlarged(self.tracks, count)
        tracks["slot"][len(self.tracks) :] = np.arange(len(self.tracks), len(tracks))
        matcher = self.matcher.with_room(now["n_pairs"], 2 * count, detections)
        hungarian, room = self.hungarian, self.hungarian.costs.shape
        if shape[0] > room[0] or shape[1] > room[1]:
            hungarian = new_hungarian(max(2 * shape[0], room[0]), max(2 * shape[1], room[1]))
        return self._replace(
            tracks=tracks,
            poses=enlarged(self.poses, count),
            trails=enlarged(self.trails, count),
            averages=enlarged(self.averages, count),
            galleries=enlarged(self.galleries, count),
            detections=enlarged(self.detections, detections),
            boxes=enlarged(self.boxes, detections),
            grid=self.grid if len(self.grid.members) >= detections else new_grid(detections),
            matcher=matcher,
            notes=enlarged(self.notes, now["n_pairs"]),
            hungarian=hungarian,
        )

    def with_widths(self, n_nodes: int, vector_length: int) -> "State":
        """Ready for such detections, if it has met no pose, or no vector, so far."""
        state, slots, depth = self, len(self.tracks), self.galleries.shape[1]
        if n_nodes and not self.poses.shape[1]:
            state = state._replace(poses=np.zeros((slots, n_nodes, 2)))
        if vector_length and not self.averages.shape[1]:
            state = state._replace(
                averages=np.zeros((slots, vector_length), np.float32),
                galleries=np.zeros((slots, depth, vector_length), np.float32),
            )
        return state


def new_state(trail: int, gallery: int) -> State:
    """With no tracks and no rules, and with rings of those lengths."""
    return State(
        rules=records(1, RULES),
        now=records(1, NOW),
        tracks=records(0, TRACK),
        poses=np.zeros((0, 0, 2)),
        trails=np.zeros((0, trail, 3)),
        averages=np.zeros((0, 0), np.float32),
        galleries=np.zeros((0, gallery, 0), np.float32),
        detections=records(0, DETECTION),
        boxes=np.zeros((0, 4)),
        grid=new_grid(0),
        matcher=new_matcher(),
        notes=records(0, NOTE),
        hungarian=new_hungarian(0, 0),
    )
