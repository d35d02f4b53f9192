"""OC-SORT (Cao et al., CVPR 2023): trust what was observed over what the filter has guessed."""

from typing import ClassVar

from earmark.jit import helper, kernel
from earmark.tracking.mot.association import assign, is_open
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.momentum import match_with_momentum
from earmark.tracking.mot.observations import observe
from earmark.tracking.mot.settings import Presets, Traits, thresholds
from earmark.tracking.mot.similarity import similarity
from earmark.tracking.mot.state import HIGH, LIVE, LOW, Batch, State

_LEAST_GAIN = 1e-300  # so that a threshold of 0 admits a similarity of 0


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    rules = state.rules[0]
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        for index in range(state.now[0].n_pairs):
            pair = state.matcher.pairs[index]
            state.notes[index].is_admissible = pair.similarity >= rules.min_match_similarity
            pair.gain = pair.similarity
        if not match_with_momentum(state):  # OCM
            return frame
        if rules.use_byte:
            match_leftovers(state, batch, LOW, False)
        match_leftovers(state, batch, HIGH, True)  # OCR
        observe(state)  # ORU
        end_frame(state, batch, HIGH)
    return stop


@helper
def match_leftovers(state: State, batch: Batch, band: int, by_observation: bool) -> None:
    """Unmatched tracks, as predicted or as last observed, take unmatched detections in `band`."""
    for index in range(state.now[0].n_pairs):
        pair = state.matcher.pairs[index]
        pair.gain = 0.0
        if is_open(state, pair, LIVE, band):
            if not by_observation:
                pair.gain = pair.similarity
            elif state.tracks[pair.left].n_observations:
                pair.gain = similarity(state, batch, pair, False)
            pair.gain += _LEAST_GAIN
    assign(state, state.rules[0].min_match_similarity)
    for index in range(state.now[0].n_pairs):
        pair = state.matcher.pairs[index]
        if pair.gain > 0 and state.tracks[pair.left].match == pair.right:
            state.detections[pair.right].similarity = pair.gain


class OCSORTTracker(BaseMOTTracker):
    presets: ClassVar[Presets] = dict.fromkeys(
        ("animal", "paper"), thresholds(0.6, 0.1, 0.6) | {"kalman": "xysr"}
    )
    traits = Traits("xysr", counts_streaks=True, looks_back=True)
    run = staticmethod(_run)
