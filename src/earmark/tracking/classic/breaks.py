"""Connecting single breaks: one track is missing, and one has appeared within its reach."""

import math
from itertools import pairwise

import numpy as np

from earmark.arrays import Ints
from earmark.detections import NO_TRACK, Detections
from earmark.tracking.calibration import calibrate, frame_steps
from earmark.tracking.linking.evidence import LEAST_SPEED, reach


def connected(detections: Detections, ids: Ints, count: int) -> Ints:
    """The tracks `ids` with their breaks connected, and numbered from 0 again.

    Each frame is compared with the latest one that had `count` tracks, or as many as any before it.
    """
    calibration, steps = calibrate(detections), frame_steps(detections.frames)
    body = calibration.body_size
    speed = max(calibration.step_p95 or 0.0, LEAST_SPEED * body)
    centres = detections.centres.tolist()
    tracks, offsets = ids.tolist(), detections.offsets.tolist()
    expected: set[int] = set()
    continues: dict[int, int] = {}  # for a track, the earlier one that it was connected to
    latest: dict[int, tuple[int, int]] = {}  # for a track, its step and its row
    for step, (first, stop) in zip(steps.tolist(), pairwise(offsets), strict=True):
        rows = {tracks[row]: row for row in range(first, stop) if tracks[row] != NO_TRACK}
        for track in sorted(rows.keys() & continues.keys()):
            if continues[track] not in rows:
                rows[continues[track]] = rows.pop(track)
        appeared, missing = rows.keys() - expected, expected - rows.keys()
        if len(appeared) == len(missing) == 1:
            new, lost = appeared.pop(), missing.pop()
            then, row = latest[lost]
            if math.dist(centres[row], centres[rows[new]]) <= reach(body, speed, step - then):
                continues[new], rows[lost] = lost, rows.pop(new)
        if len(rows) >= min(len(expected), count):
            expected = set(rows)
        for track, row in rows.items():
            tracks[row], latest[track] = track, (step, row)
    return np.unique([NO_TRACK, *tracks], return_inverse=True)[1][1:] - 1
