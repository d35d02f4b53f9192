"""What OC-SORT keeps of a track's past detections, and how it mends the filter after a gap.

The detection that starts a track is not an observation.
"""

import math

from earmark.arrays import Record
from earmark.geometry import boxes
from earmark.geometry.boxes import Box
from earmark.jit import helper
from earmark.tracking import kalman
from earmark.tracking.mot.lifecycle import absorb, copy
from earmark.tracking.mot.similarity import padded
from earmark.tracking.mot.state import State

_STEP, _X, _Y = range(3)


@helper
def find_origins(state: State) -> None:
    """A track's origin is its oldest observation within `delta_t` steps, or else its latest."""
    depth, earliest = state.trails.shape[1], state.now[0].step - state.rules[0].delta_t
    for index in range(state.now[0].n_tracks):
        track = state.tracks[index]
        for count in range(max(track.n_observations - depth, 0), track.n_observations):
            seen = state.trails[track.slot, count % depth]
            track.origin[0], track.origin[1] = seen[_X], seen[_Y]
            if seen[_STEP] >= earliest:
                break


@helper
def heading(track: Record, box: Box) -> tuple[float, float]:
    """From a track's origin to `box`: of unit length, or zero if there is no telling."""
    x, y = boxes.centre(box)
    dx, dy = x - track.origin[0], y - track.origin[1]
    length = math.sqrt(dx * dx + dy * dy)
    return (dx / length, dy / length) if track.n_observations and length > 0 else (0.0, 0.0)


@helper
def observe(state: State) -> None:
    """Before `end_frame`: add the matched detections to their tracks' trails."""
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_tracks):
        track = state.tracks[index]
        if track.match < 0:
            continue
        box, gap = boxes.load(state.boxes[track.match]), now.step - track.last_step
        if track.n_observations and gap > 1:
            _re_update(rules, track, box, state.detections[track.match].score, gap)
        track.direction[0], track.direction[1] = heading(track, box)
        seen = state.trails[track.slot, track.n_observations % state.trails.shape[1]]
        seen[_STEP], (seen[_X], seen[_Y]) = now.step, boxes.centre(box)
        track.n_observations += 1


@helper
def _re_update(rules: Record, track: Record, box: Box, score: float, gap: int) -> None:
    """Run the filter again over the gap, along a straight path to `box`.

    That path ends on `box`, which `end_frame` absorbs once more, as the authors' code does.
    """
    copy(track.missed_filter, track.filter)
    last = padded(rules, boxes.load(track.last_extent))
    for step in range(1, gap + 1):
        if step > 1:
            kalman.predict(track.filter, rules.kalman)
        absorb(rules, track, boxes.between(last, box, step / gap), score)
