"""Deep OC-SORT (Maggiolino et al., ICIP 2023): OC-SORT, plus appearance where it is telling."""

import math
from typing import ClassVar

from earmark.arrays import Record
from earmark.jit import helper, kernel
from earmark.tracking.mot.association import enter, is_decisive, is_open, rank
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.looks import compare, remember
from earmark.tracking.mot.momentum import match_with_momentum
from earmark.tracking.mot.observations import observe
from earmark.tracking.mot.ocsort import match_leftovers
from earmark.tracking.mot.settings import Presets, Traits, thresholds
from earmark.tracking.mot.state import HIGH, LIVE, Batch, State


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        compare(state, batch)
        _admit(state)
        _weigh_looks(state)
        if not match_with_momentum(state):
            return frame
        match_leftovers(state, batch, HIGH, True)
        observe(state)
        end_frame(state, batch, HIGH)
        remember(state, batch)
    return stop


@helper
def _admit(state: State) -> None:
    """Admit the near pairs, and rescue those a little farther whose looks leave no doubt."""
    rules, now = state.rules[0], state.now[0]
    least = min(rules.rescue_min_similarity, rules.min_match_similarity)
    for index in range(now.n_pairs):
        pair, note = state.matcher.pairs[index], state.notes[index]
        is_rival = is_open(state, pair, LIVE, HIGH) and pair.similarity >= least
        note.is_admissible = is_rival and pair.similarity >= rules.min_match_similarity
        note.value = note.cosine if is_rival and rules.rescue else math.nan
    rank(state)
    for index in range(now.n_pairs):
        note = state.notes[index]
        if note.value >= rules.appearance_threshold and is_decisive(state, index):
            note.is_admissible = True


@helper
def _weigh_looks(state: State) -> None:
    """Adaptive weighting: looks count for more where one candidate stands out from the rest."""
    rules, now, n_high = state.rules[0], state.now[0], 0
    for index in range(now.n_detections):
        n_high += state.detections[index].band == HIGH
    for index in range(now.n_pairs):
        pair, note = state.matcher.pairs[index], state.notes[index]
        is_known = pair.similarity > 0 and is_open(state, pair, LIVE, HIGH)
        note.value = _evidence(rules, note.cosine) if is_known else math.nan
    rank(state)
    is_adaptive = not rules.aw_off and min(n_high, now.n_tracks) > 1
    for index in range(now.n_pairs):
        pair, evidence = state.matcher.pairs[index], state.notes[index].value
        pair.gain, weight = pair.similarity, rules.w_assoc_emb
        if not math.isnan(evidence):
            if is_adaptive:
                weight += min(_lead(state.tracks[pair.left], n_high), rules.aw_param) / 2
                weight += min(_lead(state.detections[pair.right], now.n_tracks), rules.aw_param) / 2
            pair.gain += weight * evidence

    # Poor looks do not count against a pair that has no rival.
    for index in range(now.n_pairs):
        state.notes[index].value = 0.0 if state.notes[index].is_admissible else math.nan
    rank(state)
    for index in range(now.n_pairs):
        pair = state.matcher.pairs[index]
        counts = state.tracks[pair.left].count + state.detections[pair.right].count
        if state.notes[index].is_admissible and counts == 2:
            pair.gain = max(pair.gain, pair.similarity)


@helper
def _evidence(rules: Record, cosine: float) -> float:
    """0 up to halfway from a stranger's usual cosine to the animal's own, and 1 from there."""
    if math.isnan(rules.mu_pos + cosine):
        return cosine
    return min(max(2 * (cosine - rules.mu_neg) / (rules.mu_pos - rules.mu_neg) - 1, 0.0), 1.0)


@helper
def _lead(ranks: Record, candidates: int) -> float:
    """Of the best evidence over the second. Candidates that were not ranked have none: 0."""
    while ranks.count < candidates and ranks.second < 0:
        enter(ranks, 0.0)
    return ranks.best - ranks.second


class DeepOCSORTTracker(BaseMOTTracker):
    _SHARED: ClassVar = thresholds(0.6, 0.1, 0.6) | {
        "kalman": "xywh",
        "ema_alpha": 0.95,
        "adaptive_ema": True,
    }

    presets: ClassVar[Presets] = {"animal": _SHARED, "paper": _SHARED | {"rescue": False}}
    traits = Traits("xywh", frozen={"xywh": "wh"}, counts_streaks=True, looks_back=True)
    run = staticmethod(_run)
