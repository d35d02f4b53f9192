"""OC-SORT's first stage, which favours the detections that keep a track's direction.

Every track has a direction term with every detection, however far, and the assignment maximises
over them all before it drops the pairs that are not admissible. That takes a full matrix, so the
pairs that must be in its optimum are settled first. In a crowd, few others are left.
"""

import math

from earmark.geometry import boxes
from earmark.geometry.hungarian import assign
from earmark.jit import helper
from earmark.tracking.mot.association import join, rank, rival
from earmark.tracking.mot.observations import find_origins, heading
from earmark.tracking.mot.state import HIGH, State

_SETTLED = -1  # the `place` of a track or detection that has none in the matrix


@helper
def match_with_momentum(state: State) -> bool:
    """Match all tracks to the high-scoring detections, by each pair's gain and direction term.

    The caller sets the gains and `is_admissible`. Returns False if the state needs more room.
    """
    now, pairs, notes = state.now[0], state.matcher.pairs, state.notes
    find_origins(state)
    for index in range(now.n_pairs):
        notes[index].is_admissible &= state.detections[pairs[index].right].band == HIGH
        notes[index].value = 0.0 if notes[index].is_admissible else math.nan
    rank(state)
    is_contested = False
    for index in range(now.n_pairs):
        pair = pairs[index]
        is_contested |= max(state.tracks[pair.left].count, state.detections[pair.right].count) > 1
    if is_contested:
        _settle(state)
        return _solve_the_rest(state)
    for index in range(now.n_pairs):
        if notes[index].is_admissible:
            join(state, pairs[index])
    return True


@helper
def _direction_term(state: State, left: int, right: int) -> float:
    """From inertia·score/2 straight ahead, down to minus that straight back."""
    track = state.tracks[left]
    x, y = heading(track, boxes.load(state.boxes[right]))
    cosine = min(max(x * track.direction[0] + y * track.direction[1], -1.0), 1.0)
    return state.rules[0].inertia * state.detections[right].score * math.asin(cosine) / math.pi


@helper
def _settle(state: State) -> None:
    """Take out the pairs that beat their track's and their detection's next best put together."""
    now, pairs, notes = state.now[0], state.matcher.pairs, state.notes
    bound = worst = state.rules[0].inertia / 2  # what a pair that is not listed can gain or lose
    for index in range(now.n_pairs):
        pair, notes[index].value = pairs[index], math.nan
        if state.detections[pair.right].band == HIGH:
            notes[index].value = pair.gain + _direction_term(state, pair.left, pair.right)
            worst = max(worst, -notes[index].value)
    rank(state)
    for index in range(now.n_tracks):
        state.tracks[index].place = 0
    for index in range(now.n_detections):
        state.detections[index].place = 0 if state.detections[index].band == HIGH else _SETTLED
    for index in range(now.n_pairs):
        track, detection = state.tracks[pairs[index].left], state.detections[pairs[index].right]
        value = notes[index].value
        if value - worst > max(rival(track, value), bound) + max(rival(detection, value), bound):
            track.place = detection.place = _SETTLED
            if notes[index].is_admissible:
                join(state, pairs[index])


@helper
def _solve_the_rest(state: State) -> bool:
    now, pairs, solver = state.now[0], state.matcher.pairs, state.hungarian
    tracks, detections, n_tracks, n_detections = state.tracks, state.detections, 0, 0
    for index in range(now.n_tracks):
        if tracks[index].place != _SETTLED:
            tracks[index].place, n_tracks = n_tracks, n_tracks + 1
    for index in range(now.n_detections):
        if detections[index].place != _SETTLED:
            detections[index].place, n_detections = n_detections, n_detections + 1
    now.n_rows, now.n_columns = min(n_tracks, n_detections), max(n_tracks, n_detections)
    if now.n_rows > solver.costs.shape[0] or now.n_columns > solver.costs.shape[1]:
        return False

    is_flipped = n_tracks > n_detections  # the solver wants no more rows than columns
    for left in range(now.n_tracks):
        for right in range(now.n_detections if tracks[left].place != _SETTLED else 0):
            if detections[right].place != _SETTLED:
                cell = _cell(state, left, right, is_flipped)
                solver.costs[cell] = -_direction_term(state, left, right)
    for index in range(now.n_pairs):
        cell = _cell(state, pairs[index].left, pairs[index].right, is_flipped)
        if _SETTLED not in cell:
            solver.costs[cell] = -state.notes[index].value
    assign(solver, now.n_rows, now.n_columns)
    for index in range(now.n_pairs):
        cell = _cell(state, pairs[index].left, pairs[index].right, is_flipped)
        is_left = state.notes[index].is_admissible and _SETTLED not in cell
        if is_left and solver.rows[cell[0]].column == cell[1]:
            join(state, pairs[index])
    return True


@helper
def _cell(state: State, left: int, right: int, is_flipped: bool) -> tuple[int, int]:
    track, detection = state.tracks[left].place, state.detections[right].place
    return (detection, track) if is_flipped else (track, detection)
