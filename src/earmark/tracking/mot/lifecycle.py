"""One frame of any MOT tracker: `begin_frame`, the tracker's own `match` stages, `end_frame`."""

import math

from earmark.arrays import Floats, Record
from earmark.geometry import boxes
from earmark.geometry.grid import fill, search
from earmark.geometry.matching import solve
from earmark.jit import helper
from earmark.tracking import kalman
from earmark.tracking.mot.similarity import neighbourhood, padded, similarity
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

# What leaving a track unmatched costs beyond the worst allowed match, as in DeepSORT.
_CAP_MARGIN = 1e-5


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
                state.tracks[kept] = state.tracks[index]
                _copy(state.poses[index], state.poses[kept])
            kept += 1
    now.n_tracks = kept

    for index in range(now.n_detections):
        detection, extent = state.detections[index], batch.extents[now.first_row + index]
        detection.score = score = batch.scores[now.first_row + index]
        detection.track, detection.is_duplicate = -1, False
        if score > rules.track_low_threshold and not math.isnan(extent[0]):
            detection.band = HIGH if score > rules.track_high_threshold else LOW
            boxes.store(state.boxes[index], padded(rules, boxes.load(extent)))
        else:
            detection.band, state.boxes[index, 0] = IGNORED, math.nan

    fill(state.grid, state.boxes, 0, now.n_detections)
    pairs, now.n_pairs = state.matcher.pairs, 0
    for index in range(now.n_tracks):
        track = state.tracks[index]
        for slot in range(search(state.grid, state.boxes, neighbourhood(rules, track))):
            if now.n_pairs < len(pairs):
                pair, near = pairs[now.n_pairs], state.grid.found[slot]
                pair.left, pair.right, row = index, near, now.first_row + near
                pose, span = batch.points[row], boxes.load(batch.extents[row])
                pair.similarity = similarity(rules, track, state.poses[index], pose, span)
            now.n_pairs += 1
    return (
        now.n_pairs <= len(pairs)
        and now.n_tracks + now.n_detections <= min(len(state.tracks), len(state.matcher.lefts))
        and now.n_born + now.n_detections <= len(state.numbers)
    )


@helper
def match(state: State, statuses: int, band: int, least: float, fuse_score: bool) -> None:
    """Capped assignment of the free tracks in `statuses` to the free detections in `band`.

    A pair costs 1 - similarity, the similarity times the detection's score under `fuse_score`.
    It may cost at most 1 - `least`.
    """
    now, pairs, is_needed = state.now[0], state.matcher.pairs, False
    for index in range(now.n_pairs):
        pair = pairs[index]
        track, detection = state.tracks[pair.left], state.detections[pair.right]
        slack = (1 - least) - (1 - pair.similarity * (detection.score if fuse_score else 1.0))
        is_open = (track.match < 0) & (detection.track < 0) & (slack >= 0)
        is_open &= (track.status & statuses != 0) & (detection.band == band)
        pair.gain = slack + _CAP_MARGIN if is_open else 0.0
        is_needed |= is_open
    if not is_needed:
        return
    solve(state.matcher, now.n_pairs, now.n_tracks)
    for index in range(now.n_tracks):
        chosen = state.matcher.lefts[index].pair
        if chosen >= 0:
            state.tracks[index].match = pairs[chosen].right
            detection = state.detections[pairs[chosen].right]
            detection.track, detection.similarity = index, pairs[chosen].similarity


@helper
def end_frame(state: State, batch: Batch) -> None:
    """Update the matched tracks, start new ones, and confirm those with enough hits."""
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_detections):
        detection, row = state.detections[index], now.first_row + index
        box, is_new = boxes.load(state.boxes[index]), detection.track < 0
        may_start = detection.band == HIGH and detection.score >= rules.new_track_threshold
        if detection.is_duplicate or (is_new and not may_start):
            continue
        if is_new:
            detection.track, detection.similarity = now.n_tracks, 1.0
            track = state.tracks[now.n_tracks]
            track.serial, track.status, track.hits = now.n_born, TENTATIVE, 0
            track.first_frame, track.step = now.frame_idx, now.step
            state.numbers[now.n_born] = -1
            now.n_tracks, now.n_born = now.n_tracks + 1, now.n_born + 1
            kalman.start(track.filter, rules.kalman, box)
        else:
            track = state.tracks[detection.track]
            kalman.update(track.filter, rules.kalman, box)
        track.hits, track.last_step, track.last_frame = track.hits + 1, now.step, now.frame_idx
        track.last_x, track.last_y = track.filter[0, kalman.VALUE], track.filter[1, kalman.VALUE]
        boxes.store(track.last_extent, boxes.load(batch.extents[row]))
        _copy(batch.points[row], state.poses[detection.track])
        batch.serials[row], batch.similarities[row] = track.serial, detection.similarity

    for index in range(now.n_tracks):
        track = state.tracks[index]
        if track.status == TENTATIVE and track.hits >= rules.min_hits:
            track.status, state.numbers[track.serial] = CONFIRMED, now.n_confirmed
            now.n_confirmed += 1


@helper
def _advance(rules: Record, track: Record, step: int) -> bool:
    """Bring a track to `step`, unless it has ended. Steps that had no frame count as misses."""
    missed = step - track.last_step - 1
    if track.status == REMOVED or missed > (0 if track.status == TENTATIVE else rules.track_buffer):
        return False
    if track.status != TENTATIVE:
        track.status = LOST if missed else CONFIRMED
    while track.step < step:
        if track.step > track.last_step:
            for i in range(4):
                if rules.frozen[i]:
                    track.filter[i, kalman.VELOCITY] = 0.0
        kalman.predict(track.filter, rules.kalman)
        track.step += 1
    boxes.store(track.box, kalman.box_of(track.filter, rules.kalman))
    track.match = -1
    return True


@helper
def _copy(source: Floats, target: Floats) -> None:
    for node in range(len(source)):
        target[node, 0], target[node, 1] = source[node, 0], source[node, 1]
