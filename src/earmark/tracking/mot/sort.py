"""SORT (Bewley et al., ICIP 2016): predict each track, and make one assignment a frame."""

from typing import ClassVar

from earmark.jit import kernel
from earmark.tracking.mot.association import match
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.settings import Presets, Traits, thresholds
from earmark.tracking.mot.state import HIGH, LIVE, LOW, Batch, State


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        match(state, LIVE, HIGH | LOW, state.rules[0].min_match_similarity, False)
        end_frame(state, batch, HIGH | LOW)
    return stop


class SORTTracker(BaseMOTTracker):
    presets: ClassVar[Presets] = {
        "animal": thresholds(0.1, 0.1, 0.1) | {"kalman": "xysr"},
        "paper": thresholds(0.0, 0.0, 0.0) | {"kalman": "xysr", "track_buffer": 1},
    }
    traits = Traits("xysr", counts_streaks=True)
    run = staticmethod(_run)
