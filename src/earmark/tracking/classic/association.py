"""One frame of the classic tracker. There is no threshold: a free track takes any detection."""

import math

from earmark.geometry import boxes
from earmark.geometry.grid import fill
from earmark.jit import helper, kernel
from earmark.tracking.classic.pairing import choose_pairs
from earmark.tracking.classic.scores import NEGLIGIBLE, counts, track_score
from earmark.tracking.classic.state import BY_SCORE, NONE, UNSCORED, Frames, State, Table


@kernel
def run(state: State, table: Table, frames: Frames, first: int, stop: int) -> int:
    """Track the frames from `first`. Returns where it stopped, early if it needs more room."""
    for frame in range(first, stop):
        begin_frame(state, table, frames, frame)
        if not associate(state, table):
            return frame
    return stop


@helper
def begin_frame(state: State, table: Table, frames: Frames, frame: int) -> None:
    """Settle how far back each track remembers, and end those that can never match again."""
    rules, now, rows = state.rules[0], state.now[0], table.rows
    now.step, now.n_matched = frames.steps[frame], 0
    now.first_row, now.stop_row = frames.offsets[frame], frames.offsets[frame + 1]
    oldest, n_slots = now.step - rules.window_size, 0
    for slot in range(now.n_slots):
        track = state.tracks[slot]
        entry, track.match, track.depth, track.can_score = track.last, NONE, 0, False
        while entry != NONE and track.depth < rules.window_size:
            if rules.is_fixed_window and rows[entry].step < oldest:
                break
            track.can_score |= counts(rules, rows[entry])
            entry, track.depth = rows[entry].previous, track.depth + 1
        # A queue with nothing to compare is of use only while a cap keeps it from being replaced.
        is_spent = not track.can_score and rules.max_tracks == math.inf
        if not track.depth or (is_spent and rows[track.last].step < oldest):
            track.last = NONE
        else:
            n_slots = slot + 1
    now.n_slots = n_slots


@helper
def associate(state: State, table: Table) -> bool:
    """Match the frame's detections and start tracks. Changes nothing if there is no room."""
    now = state.now[0]
    n_detections = now.stop_row - now.first_row
    if now.n_slots + n_detections > len(state.tracks):
        return False
    for row in range(now.first_row, now.stop_row):
        table.rows[row].match = NONE
    fill(state.grid, table.extents, now.first_row, now.stop_row)
    for stage in range(UNSCORED + 1):
        if now.n_matched < n_detections:
            if not choose_pairs(state, table, stage):
                return False
            _accept(state, table, stage)
    now.busy_frames += now.n_slots > 0
    _end_frame(state, table)
    return True


@helper
def _accept(state: State, table: Table, stage: int) -> None:
    """Take the chosen pairs, but for those that were chosen for a score of 0."""
    rules, now, matcher = state.rules[0], state.now[0], state.matcher
    for slot in range(now.n_slots):
        if matcher.lefts[slot].pair == NONE:
            continue
        pair, track = matcher.pairs[matcher.lefts[slot].pair], state.tracks[slot]
        row, score = now.first_row + pair.right, pair.similarity
        if stage != BY_SCORE:
            score = track_score(rules, table, track, row, state.values)
        elif abs(score) <= NEGLIGIBLE and not rules.is_distance:
            continue
        if math.isnan(score):
            score = pair.similarity if rules.is_distance else 0.0
        detection = table.rows[row]
        detection.match, detection.score, detection.stage = slot, score, stage
        track.match = row
        now.n_matched += 1


@helper
def _end_frame(state: State, table: Table) -> None:
    """Extend the matched tracks, and start one for each newcomer, from left to right."""
    now, rows, free = state.now[0], table.rows, 0
    _choose_newcomers(state, table)
    for row in range(now.first_row, now.stop_row):
        detection = rows[row]
        if detection.is_new:
            while free < now.n_slots and state.tracks[free].last != NONE:
                free += 1
            track, now.n_slots = state.tracks[free], max(now.n_slots, free + 1)
            track.last, track.has_departed = row, False
            detection.number, detection.score, detection.stage = now.n_born, 1.0, UNSCORED
            now.n_born += 1
        elif detection.match != NONE:
            track = state.tracks[detection.match]
            latest = rows[track.last]
            if latest.stage == BY_SCORE and detection.stage != BY_SCORE:
                track.has_departed = True
                boxes.store(track.departure, boxes.load(table.extents[track.last]))
            detection.previous, detection.number, track.last = track.last, latest.number, row


@helper
def _choose_newcomers(state: State, table: Table) -> None:
    """Mark the detections that start tracks: those that have no match, or only an unscored one.

    If they would exceed the cap, the latter give way first, and among equals the least confident.
    """
    rules, now, rows, count = state.rules[0], state.now[0], table.rows, 0
    for row in range(now.first_row, now.stop_row):
        detection = rows[row]
        is_free = detection.match == NONE or detection.stage == UNSCORED
        is_large = detection.size > rules.min_new_track_points
        detection.is_new = is_free and is_large and now.n_born < rules.max_tracks
        count += detection.is_new
    while now.n_born + count > rules.max_tracks:
        weakest, lowest = NONE, (True, math.inf)
        for row in range(now.first_row, now.stop_row):
            claim = (rows[row].match == NONE, rows[row].confidence)
            if rows[row].is_new and claim <= lowest:
                weakest, lowest = row, claim
        rows[weakest].is_new, count = False, count - 1
