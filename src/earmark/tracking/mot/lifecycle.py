"""One frame of any MOT tracker: `begin_frame`, the tracker's own stages, `end_frame`."""

import math

from earmark.arrays import Floats, Record
from earmark.geometry import boxes
from earmark.geometry.boxes import Box
from earmark.geometry.grid import fill, search
from earmark.jit import helper
from earmark.tracking import kalman
from earmark.tracking.mot.similarity import is_point, neighbourhood, padded, similarity
from earmark.tracking.mot.state import (
    CONFIRMED,
    HIGH,
    IGNORED,
    LOST,
    LOW,
    REMOVED,
    TENTATIVE,
    Batch,
    State,
)

_MOST_TRUST = 0.99  # under NSA, a score of 1 would make a measurement exact


@helper
def begin_frame(state: State, batch: Batch, frame: int) -> bool:
    """Predict every track to this frame, and list the detections near each.

    Returns False if the state needs more room. It is then safe to call again for the same frame.
    """
    rules, now = state.rules[0], state.now[0]
    now.frame_idx, now.step = batch.frames[frame], batch.steps[frame]
    now.first_row = batch.offsets[frame]
    now.n_detections = batch.offsets[frame + 1] - now.first_row

    kept = 0
    for index in range(now.n_tracks):
        if _advance(rules, state.tracks[index], now.step):
            if kept < index:
                free_slot = state.tracks[kept].slot
                state.tracks[kept] = state.tracks[index]
                state.tracks[index].slot = free_slot
            kept += 1
    now.n_tracks = kept

    has_point = False
    for index in range(now.n_detections):
        detection, extent = state.detections[index], batch.extents[now.first_row + index]
        detection.score = score = batch.scores[now.first_row + index]
        detection.track, detection.is_duplicate, detection.band = -1, False, IGNORED
        if math.isnan(extent[0]):
            state.boxes[index, 0] = math.nan
            continue
        boxes.store(state.boxes[index], padded(rules, boxes.load(extent)))
        has_point |= is_point(boxes.load(extent))
        if score > rules.track_low_threshold:
            detection.band = HIGH if score > rules.track_high_threshold else LOW

    fill(state.grid, state.boxes, 0, now.n_detections)
    pairs, now.n_pairs = state.matcher.pairs, 0
    for index in range(now.n_tracks):
        track = state.tracks[index]
        for slot in range(search(state.grid, state.boxes, neighbourhood(rules, track, has_point))):
            if now.n_pairs < len(pairs):
                pair = pairs[now.n_pairs]
                pair.left, pair.right = index, state.grid.found[slot]
                pair.similarity = similarity(state, batch, pair, True)
            now.n_pairs += 1
    has_room = now.n_tracks + now.n_detections <= min(len(state.tracks), len(state.matcher.lefts))
    return has_room and now.n_pairs <= len(pairs)


@helper
def end_frame(state: State, batch: Batch, starters: int) -> None:
    """Update the matched tracks, start new ones from the bands `starters`, and confirm tracks."""
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_detections):
        detection, row = state.detections[index], now.first_row + index
        box, is_new = boxes.load(state.boxes[index]), detection.track < 0
        may_start = detection.band & starters != 0 and detection.score >= rules.new_track_threshold
        if detection.is_duplicate or (is_new and not may_start):
            continue
        if is_new:
            detection.track, detection.similarity = now.n_tracks, 1.0
            track = state.tracks[now.n_tracks]
            track.serial, track.number, track.status = now.n_born, -1, TENTATIVE
            track.first_frame, track.step, track.match = now.frame_idx, now.step, index
            track.hits, track.n_vectors, track.n_observations = 1 - rules.counts_streaks, 0, 0
            now.n_tracks, now.n_born = now.n_tracks + 1, now.n_born + 1
            kalman.start(track.filter, rules.kalman, box)
        else:
            track = state.tracks[detection.track]
            track.hits += 1
            absorb(rules, track, box, detection.score)
        track.last_step, track.last_frame = now.step, now.frame_idx
        track.last_x, track.last_y = track.filter[0, kalman.VALUE], track.filter[1, kalman.VALUE]
        boxes.store(track.last_extent, boxes.load(batch.extents[row]))
        copy(batch.points[row], state.poses[track.slot])
        batch.serials[row], batch.similarities[row] = track.serial, detection.similarity
        batch.numbers[row] = track.number

    for index in range(now.n_tracks):
        track = state.tracks[index]
        if track.status == TENTATIVE and track.hits >= rules.min_hits and track.match >= 0:
            track.status, track.number = CONFIRMED, now.n_confirmed
            row = now.first_row + track.match
            batch.numbers[row], batch.confirms[row] = track.number, True
            now.n_confirmed += 1


@helper
def absorb(rules: Record, track: Record, box: Box, score: float) -> None:
    """Under NSA (Du et al., 2021), the filter trusts a detection more the higher it scores."""
    doubt = 1 - min(score, _MOST_TRUST) if rules.nsa else 1.0
    kalman.update(track.filter, rules.kalman, box, doubt * doubt)


@helper
def _advance(rules: Record, track: Record, step: int) -> bool:
    """Bring a track to `step`, unless it has ended. Steps that had no frame count as misses."""
    missed = step - track.last_step - 1
    may_wait = track.status != TENTATIVE or rules.counts_streaks
    if track.status == REMOVED or missed > (rules.track_buffer if may_wait else 0):
        return False
    if track.status != TENTATIVE:
        track.status = LOST if missed else CONFIRMED
    elif missed:
        track.hits = 0
    while track.step < step:
        if track.step == track.last_step + 1:
            copy(track.filter, track.missed_filter)
            for i in range(4):
                if rules.frozen[i]:
                    track.filter[i, kalman.VELOCITY] = 0.0
        kalman.predict(track.filter, rules.kalman)
        track.step += 1
    boxes.store(track.box, kalman.box_of(track.filter, rules.kalman))
    track.match = -1
    return True


@helper
def copy(source: Floats, target: Floats) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]
