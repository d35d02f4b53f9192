"""Kalman mode: a track's one candidate is its last pose, moved towards where it is heading."""

import math

from earmark.arrays import Record
from earmark.jit import helper, kernel
from earmark.tracking.classic.association import associate, begin_frame
from earmark.tracking.classic.kalman import Filters, advance, correct, observe, offset
from earmark.tracking.classic.scores import counts, describe
from earmark.tracking.classic.state import NONE, Frames, State, Table

_SHORTEST_FIRST_RUN = 3  # steps, for the fit that ends the warm-up


@kernel
def run(state: State, table: Table, frames: Frames, first: int, stop: int, filters: Filters) -> int:
    """As `association.run`, but it also stops when a filter waits for its fit."""
    now = state.now[0]
    for frame in range(first, stop):
        begin_frame(state, table, frames, frame)
        n_slots, is_waiting = now.n_slots, False
        for slot in range(n_slots):
            is_waiting |= _catch_up(state, table, filters, slot)
        if is_waiting:
            return frame
        for slot in range(n_slots):
            _predict(state, table, filters, slot)
        has_room = associate(state, table)
        for slot in range(n_slots):
            row = filters.status[slot].moved
            if row != NONE:
                describe(state, table, row, table.points[row])
        if not has_room:
            return frame
    return stop


@helper
def _catch_up(state: State, table: Table, filters: Filters, slot: int) -> bool:
    """Drop a stale filter, or give it its track's latest row. Says whether it needs a fit."""
    rules, now, track, own = state.rules[0], state.now[0], state.tracks[slot], filters.status[slot]
    if track.last == NONE:
        return False
    latest = table.rows[track.last]
    if own.number != latest.number + 1:
        own.number, own.is_fitted, own.step, own.asked = latest.number + 1, False, NONE, NONE
    if own.is_fitted and now.step - own.accepted > rules.kf_reset_gap_size:
        own.is_fitted, own.step = False, now.step
    if own.is_fitted and own.step < latest.step:
        for _ in range(latest.step - own.step):
            advance(filters.means[slot], filters.covariances[slot], filters.step_noises[slot])
        own.step = latest.step
        observe(table.points[track.last], filters.nodes, rules.filters_nodes, filters.seen)
        dx, dy = offset(filters.means[slot], filters.seen, 0)
        if math.sqrt(dx * dx + dy * dy) <= own.gate:
            own.accepted = latest.step
            correct(filters, slot, own.top_speed)
    if not own.is_fitted and own.asked != now.step:
        own.asked, own.run = now.step, _run_to_fit(state, table, track, own)
    return own.run > 0


@helper
def _run_to_fit(state: State, table: Table, track: Record, own: Record) -> int:
    """How many of the track's rows, on consecutive steps, to fit to. 0 if there are too few."""
    wanted, rows = state.rules[0].kf_init_frame_count, table.rows
    warm_up = wanted - 1 - state.now[0].busy_frames
    row, length, end = track.last, 0, rows[track.last].step
    while row != NONE and length < wanted and own.step < rows[row].step == end - length:
        row, length = rows[row].previous, length + 1
    is_enough = length == wanted or (warm_up == 0 and length >= _SHORTEST_FIRST_RUN)
    return length if is_enough and warm_up <= 0 else 0


@helper
def _predict(state: State, table: Table, filters: Filters, slot: int) -> None:
    """Move the track's latest row, and let it stand alone for the track on this frame."""
    rules, track, own = state.rules[0], state.tracks[slot], filters.status[slot]
    own.moved = track.last if own.is_fitted else NONE
    if own.moved == NONE:
        return
    last, pose, mean = table.points[track.last], filters.pose, filters.means[slot]
    ahead, blend = state.now[0].step - own.step, rules.kf_prediction_blend
    observe(last, filters.nodes, rules.filters_nodes, filters.seen)
    dx, dy = offset(mean, filters.seen, ahead)
    for node in range(len(pose)):
        pose[node, 0], pose[node, 1] = last[node, 0] + blend * dx, last[node, 1] + blend * dy
    for index in range(len(filters.seen) * rules.filters_nodes):
        seen, expected = filters.seen[index], mean[2 * index] + ahead * mean[2 * index + 1]
        value = expected if math.isnan(seen) else seen + blend * (expected - seen)
        pose[filters.nodes[index // 2], index % 2] = value
    describe(state, table, track.last, pose)
    track.depth, track.can_score = 1, counts(rules, table.rows[track.last])
