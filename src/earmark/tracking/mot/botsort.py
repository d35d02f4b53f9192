"""BoT-SORT (Aharon et al., 2022): ByteTrack, in which appearance can make a near pair cheaper.

The camera is taken to be fixed, so there is no motion compensation.
"""

import math
from typing import ClassVar

from earmark.jit import helper, kernel
from earmark.tracking.mot.association import (
    assign,
    capped,
    distance,
    is_decisive,
    is_open,
    match,
    rank,
)
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.bytetrack import BYTE_PRESET, remove_duplicates
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.looks import compare, remember
from earmark.tracking.mot.settings import Presets, Traits, thresholds
from earmark.tracking.mot.state import CONFIRMED, HIGH, LOST, LOW, TENTATIVE, Batch, State

_TIE_BREAK = 1e-3  # of the distance, where appearance sets the cost


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    rules = state.rules[0]
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        compare(state, batch)
        _match_with_looks(state, CONFIRMED | LOST, rules.min_match_similarity)
        match(state, CONFIRMED, LOW, rules.low_stage_min_similarity, False)
        _match_with_looks(state, TENTATIVE, rules.unconfirmed_min_similarity)
        remove_duplicates(state)
        end_frame(state, batch, HIGH)
        remember(state, batch)
    return stop


@helper
def _match_with_looks(state: State, statuses: int, least: float) -> None:
    """IoU-ReID fusion: a pair that is both near and alike costs the lesser of the two distances.

    Outside the paper's preset, it must also be clearly more alike than its rivals.
    """
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_pairs):
        pair, note = state.matcher.pairs[index], state.notes[index]
        note.is_admissible = is_open(state, pair, statuses, HIGH)
        is_near = note.is_admissible and pair.similarity >= rules.proximity_threshold
        is_alike = note.cosine >= rules.appearance_threshold
        note.value = note.cosine if is_near and is_alike else math.nan
    rank(state)
    for index in range(now.n_pairs):
        pair, note = state.matcher.pairs[index], state.notes[index]
        cost = distance(state, pair, rules.fuse_score)
        if not math.isnan(note.value) and (rules.is_paper or is_decisive(state, index)):
            cost = min(cost, (1 - note.cosine) / 2) + _TIE_BREAK * cost
        pair.gain = capped(cost, 1 - least) if note.is_admissible else 0.0
    assign(state, 0.0)


class BoTSORTTracker(BaseMOTTracker):
    _SHARED: ClassVar = BYTE_PRESET | thresholds(0.6, 0.1, 0.7) | {"kalman": "xywh"}

    presets: ClassVar[Presets] = {
        "animal": _SHARED,
        "paper": _SHARED | {"appearance_threshold": 0.5, "ema_alpha": 0.9},
    }
    traits = Traits("xywh", frozen={"xywh": "wh", "xyah": "ah", "xysr": "s"}, shares_nodes=True)
    run = staticmethod(_run)
