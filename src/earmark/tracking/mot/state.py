"""The arrays that a MOT tracker's compiled code works on."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, enlarged, records
from earmark.geometry.grid import Grid, new_grid
from earmark.geometry.matching import Matcher, new_matcher
from earmark.tracking import kalman
from earmark.tracking.mot.params import MOTParams

# A track's status on the current frame. They are bits, so that a stage can ask for several.
TENTATIVE = 1  # matched fewer than min_hits times so far
CONFIRMED = 2  # matched on the previous step
LOST = 4
REMOVED = 0

# A detection's band of scores.
HIGH, LOW, IGNORED = 1, 2, 0

SIMILARITIES = ("iou", "oks", "centroid")
IOU, OKS, CENTROID = range(3)

# The numeric MOTParams under their own names, and what `prepare` settles for the video.
RULES = np.dtype(
    [(n, o.kind) for n, o in MOTParams.options().items() if o.kind in (bool, int, float)]
    + [
        ("similarity", "i8"),
        ("kalman", "i8"),
        ("weakest_match", "f8"),  # no stage looks at a pair that is less similar
        ("frozen", "i8", 4),  # the filter's coordinates that stop changing once a track is lost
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
        ("n_born", "i8"),
        ("n_confirmed", "i8"),
    ]
)

TRACK = np.dtype(
    [
        ("serial", "i8"),  # its place in the order of birth
        ("status", "i8"),
        ("hits", "i8"),
        ("match", "i8"),  # its detection on this frame, or -1
        ("step", "i8"),  # the time that its filter has reached
        ("last_step", "i8"),  # of its latest match
        ("first_frame", "i8"),
        ("last_frame", "i8"),
        ("box", "f8", 4),  # predicted for this frame
        ("last_extent", "f8", 4),  # of the nodes of its latest detection
        ("last_x", "f8"),  # the filter's centre just after that match
        ("last_y", "f8"),
        ("filter", "f8", kalman.SHAPE),
    ]
)

DETECTION = np.dtype(
    [
        ("score", "f8"),
        ("band", "i8"),
        ("track", "i8"),  # the track that took it, or -1
        ("similarity", "f8"),  # to that track
        ("is_duplicate", "i8"),  # it neither continues nor starts a track
    ]
)


class Batch(NamedTuple):
    """Consecutive frames to track, and the columns for the answer."""

    frames: Ints
    steps: Ints
    offsets: Ints
    points: Floats
    extents: Floats
    scores: Floats
    serials: Ints  # out: each row's track by order of birth, or -1
    similarities: Floats  # out


class State(NamedTuple):
    """All that a tracker remembers between frames, and its working memory for one frame."""

    rules: Records  # one RULES
    now: Records  # one NOW
    tracks: Records  # TRACK: the first `n_tracks`, in order of birth
    poses: Floats  # each track's latest pose
    numbers: Ints  # by serial: the number given at confirmation, or -1
    detections: Records  # DETECTION: this frame's
    boxes: Floats  # their padded boxes
    grid: Grid
    matcher: Matcher  # its pairs are tracks (left) and the detections near them (right)

    def with_room(self, detections: int) -> "State":
        """Large enough for a frame of that many detections, and for the pairs last counted."""
        now = self.now[0]
        tracks = now.n_tracks + detections
        return self._replace(
            tracks=enlarged(self.tracks, tracks),
            poses=enlarged(self.poses, tracks),
            numbers=enlarged(self.numbers, now.n_born + detections),
            detections=enlarged(self.detections, detections),
            boxes=enlarged(self.boxes, detections),
            grid=self.grid if len(self.grid.members) >= detections else new_grid(detections),
            matcher=self.matcher.with_room(now.n_pairs, 2 * tracks, detections),
        )


def new_state(rules: Records, n_nodes: int) -> State:
    return State(
        rules=rules,
        now=records(1, NOW),
        tracks=records(0, TRACK),
        poses=np.zeros((0, n_nodes, 2)),
        numbers=np.zeros(0, np.int64),
        detections=records(0, DETECTION),
        boxes=np.zeros((0, 4)),
        grid=new_grid(0),
        matcher=new_matcher(),
    )
