"""DeepSORT (Wojke et al., ICIP 2017): match by appearance, among the places that motion allows."""

import math
from typing import ClassVar

from earmark.arrays import Record
from earmark.geometry import boxes
from earmark.jit import helper, kernel
from earmark.tracking import kalman
from earmark.tracking.mot.association import assign, capped, is_open
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.looks import best_in_gallery, compare, remember
from earmark.tracking.mot.settings import Presets, Traits, thresholds
from earmark.tracking.mot.state import CONFIRMED, HIGH, LIVE, LOST, LOW, TENTATIVE, Batch, State


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        compare(state, batch)
        # The matching cascade: tracks that were seen more recently choose first.
        age = 1
        while age <= state.rules[0].track_buffer:
            age = _match_by_gallery(state, batch, age)
        match_by_position(state)
        end_frame(state, batch, HIGH | LOW)
        remember(state, batch)
    return stop


@helper
def _match_by_gallery(state: State, batch: Batch, age: int) -> int:
    """Match the tracks of one age, and return the next age at which any could match."""
    rules, now, following = state.rules[0], state.now[0], state.rules[0].track_buffer + 1
    for index in range(now.n_pairs):
        pair = state.matcher.pairs[index]
        pair.gain, own_age = 0.0, now.step - state.tracks[pair.left].last_step
        if own_age >= age and motion_cost(state, pair) <= kalman.GATE:
            if own_age == age:
                cost = 1 - best_in_gallery(state, batch, index)
                pair.gain = capped(cost, 1 - rules.appearance_threshold)
            else:
                following = min(following, own_age)
    assign(state, 0.0)
    return following


@helper
def motion_cost(state: State, pair: Record) -> float:
    """The squared Mahalanobis distance. Infinite if the pair is not for appearance to match."""
    track = state.tracks[pair.left]
    if not (track.n_vectors and is_open(state, pair, CONFIRMED | LOST, HIGH | LOW)):
        return math.inf
    x, y = boxes.centre(boxes.load(state.boxes[pair.right]))
    return kalman.squared_deviation(track.filter, state.rules[0].kalman, x, y)


@helper
def match_by_position(state: State) -> None:
    """For new tracks, those seen on the previous step, and those with no vector to go by."""
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_pairs):
        pair = state.matcher.pairs[index]
        track = state.tracks[pair.left]
        is_blind = not track.n_vectors and now.step - track.last_step <= rules.track_buffer
        pair.gain = 0.0
        if is_open(state, pair, LIVE if is_blind else TENTATIVE | CONFIRMED, HIGH | LOW):
            pair.gain = capped(1 - pair.similarity, 1 - rules.min_match_similarity)
    assign(state, 0.0)


class DeepSORTTracker(BaseMOTTracker):
    presets: ClassVar[Presets] = {
        "animal": thresholds(0.5, 0.1, 0.1) | {"kalman": "xywh", "gallery_budget": 30},
        "paper": thresholds(0.8, 0.8, 0.8) | {"kalman": "xyah", "appearance_threshold": 0.8},
    }
    traits = Traits("xyah", gates_motion=True, keeps_gallery=True)
    run = staticmethod(_run)
