"""A track's memory of its animal's looks: a moving average of its vectors, and a gallery.

A crop of two animals would spoil it, so after its first vector a track takes only clear ones.
"""

import math

from earmark.geometry import boxes
from earmark.geometry.grid import search
from earmark.geometry.vectors import blend, cosine
from earmark.jit import helper
from earmark.tracking.appearance.score import OVERLAP
from earmark.tracking.mot.state import TENTATIVE, Batch, State

_RECENT = 5  # steps for which a lost track may still be where it is predicted
_SETTLED = 3  # vectors from which a track's average can vouch for a new one


@helper
def compare(state: State, batch: Batch) -> None:
    """Note each pair's cosine."""
    now = state.now[0]
    for index in range(now.n_pairs):
        pair, note = state.matcher.pairs[index], state.notes[index]
        track, row = state.tracks[pair.left], now.first_row + pair.right
        note.cosine = math.nan
        if track.n_vectors and batch.has_vector[row]:
            note.cosine = cosine(state.averages[track.slot], batch.vectors[row])


@helper
def best_in_gallery(state: State, batch: Batch, index: int) -> float:
    """A pair's best cosine over its track's gallery. 0 for a detection without a vector."""
    pair, best = state.matcher.pairs[index], -1.0
    track, vector = state.tracks[pair.left], batch.vectors[state.now[0].first_row + pair.right]
    for place in range(min(track.n_vectors, state.galleries.shape[1])):
        best = max(best, cosine(state.galleries[track.slot, place], vector))
    return best


@helper
def remember(state: State, batch: Batch) -> None:
    """After `end_frame`: the tracks take in the vectors of their detections."""
    rules, now = state.rules[0], state.now[0]
    if not batch.vectors.shape[1]:
        return
    _find_clear(state, batch)
    for index in range(now.n_detections):
        detection, row = state.detections[index], now.first_row + index
        if batch.serials[row] < 0 or not batch.has_vector[row]:
            continue
        track, keep = state.tracks[detection.track], rules.ema_alpha
        if track.n_vectors and not detection.is_clear:
            continue
        if rules.adaptive_ema:  # Deep OC-SORT's dynamic appearance: a weak detection counts less
            high = rules.track_high_threshold
            keep += (1 - keep) * (1 - (detection.score - high) / max(1 - high, 1e-9))
        blend(state.averages[track.slot], batch.vectors[row], keep if track.n_vectors else 0.0)
        if state.galleries.shape[1]:
            kept = state.galleries[track.slot, track.n_vectors % state.galleries.shape[1]]
            for i in range(len(kept)):
                kept[i] = batch.vectors[row, i]
        track.n_vectors += 1


@helper
def _find_clear(state: State, batch: Batch) -> None:
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_detections):
        detection, box = state.detections[index], boxes.load(state.boxes[index])
        is_whole = 2 * batch.n_visible[now.first_row + index] >= batch.points.shape[1]
        detection.is_clear = is_whole and detection.score >= rules.track_high_threshold
        for slot in range(search(state.grid, state.boxes, box)):
            other = state.grid.found[slot]
            if other != index and boxes.iou(box, boxes.load(state.boxes[other])) >= OVERLAP:
                detection.is_clear = False

    for index in range(now.n_pairs):
        pair = state.matcher.pairs[index]
        other, detection = state.tracks[pair.left], state.detections[pair.right]
        if detection.track < 0 or detection.track == pair.left or not detection.is_clear:
            continue
        is_about = other.status != TENTATIVE and now.step - other.last_step <= _RECENT
        overlap = boxes.iou(boxes.load(other.box), boxes.load(state.boxes[pair.right]))
        own, vector = state.tracks[detection.track], batch.vectors[now.first_row + pair.right]
        if is_about and overlap >= OVERLAP:
            detection.is_clear = False
        elif min(own.n_vectors, rules.gallery_size) >= _SETTLED and pair.similarity > 0:
            lead = cosine(state.averages[own.slot], vector) - state.notes[index].cosine
            detection.is_clear = not lead < rules.margin
