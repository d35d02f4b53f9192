"""StrongSORT (Du et al., 2023): DeepSORT with an average vector and one global assignment."""

import math
from typing import ClassVar

from earmark.jit import helper, kernel
from earmark.tracking import kalman
from earmark.tracking.mot.association import assign, capped
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.deepsort import match_by_position, motion_cost
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.looks import compare, remember
from earmark.tracking.mot.settings import Presets, Traits, thresholds
from earmark.tracking.mot.state import HIGH, LOW, Batch, State

_MOTION_ALLOWANCE = 0.05  # the cap's share for the motion term


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        compare(state, batch)
        _match_by_looks_and_motion(state)
        match_by_position(state)
        end_frame(state, batch, HIGH | LOW)
        remember(state, batch)
    return stop


@helper
def _match_by_looks_and_motion(state: State) -> None:
    """A pair costs λ·appearance + (1 - λ)·motion."""
    rules, share = state.rules[0], state.rules[0].mc_lambda
    cap = 1 - rules.appearance_threshold + (_MOTION_ALLOWANCE if share < 1 else 0.0)
    for index in range(state.now[0].n_pairs):
        pair, cosine = state.matcher.pairs[index], state.notes[index].cosine
        looks, motion = 1.0 if math.isnan(cosine) else 1 - cosine, motion_cost(state, pair)
        cost = share * looks + (1 - share) * motion
        pair.gain = capped(cost, cap) if motion <= kalman.GATE else 0.0
    assign(state, 0.0)


class StrongSORTTracker(BaseMOTTracker):
    presets: ClassVar[Presets] = {
        "animal": thresholds(0.5, 0.1, 0.1) | {"kalman": "xywh", "nsa": True},
        "paper": thresholds(0.6, 0.6, 0.6)
        | {"kalman": "xyah", "nsa": True, "appearance_threshold": 0.7, "ema_alpha": 0.9},
    }
    traits = Traits("xyah", gates_motion=True)
    run = staticmethod(_run)
