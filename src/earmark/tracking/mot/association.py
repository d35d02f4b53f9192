"""What the trackers' stages are made of. A stage gives each listed pair a gain, and assigns."""

import math

from earmark.arrays import Record
from earmark.geometry.matching import solve
from earmark.jit import helper
from earmark.tracking.mot.state import State

# What leaving a track unmatched costs beyond the worst allowed match, as in DeepSORT.
_CAP_MARGIN = 1e-5


@helper
def match(state: State, statuses: int, bands: int, least: float, fuse_score: bool) -> None:
    """The plain stage. A pair costs its `distance`, and may cost at most 1 - `least`."""
    for index in range(state.now[0].n_pairs):
        pair = state.matcher.pairs[index]
        gain = capped(distance(state, pair, fuse_score), 1 - least)
        pair.gain = gain if is_open(state, pair, statuses, bands) else 0.0
    assign(state, 0.0)


@helper
def distance(state: State, pair: Record, fuse_score: bool) -> float:
    return 1 - pair.similarity * (state.detections[pair.right].score if fuse_score else 1.0)


@helper
def capped(cost: float, cap: float) -> float:
    """The gain of a pair in an assignment that allows no cost above `cap`."""
    return cap - cost + _CAP_MARGIN if cost <= cap else 0.0


@helper
def is_open(state: State, pair: Record, statuses: int, bands: int) -> bool:
    """Whether both are unmatched, the track in one of `statuses`, the detection in `bands`."""
    track, detection = state.tracks[pair.left], state.detections[pair.right]
    is_free = (track.match < 0) & (detection.track < 0)
    return is_free & (track.status & statuses != 0) & (detection.band & bands != 0)


@helper
def assign(state: State, least_gain: float) -> None:
    """Find the pairs of greatest total gain, and match those that gain `least_gain` or more."""
    now, pairs, is_needed = state.now[0], state.matcher.pairs, False
    for index in range(now.n_pairs):
        is_needed |= (pairs[index].gain > 0) & (pairs[index].gain >= least_gain)
    if is_needed:
        solve(state.matcher, now.n_pairs, now.n_tracks)
        for index in range(now.n_tracks):
            chosen = state.matcher.lefts[index].pair
            if chosen >= 0 and pairs[chosen].gain >= least_gain:
                join(state, pairs[chosen])


@helper
def join(state: State, pair: Record) -> None:
    detection, state.tracks[pair.left].match = state.detections[pair.right], pair.right
    detection.track, detection.similarity = pair.left, pair.similarity


@helper
def rank(state: State) -> None:
    """Give each track and detection the `best`, `second` and `count` of its notes' values."""
    now = state.now[0]
    for index in range(now.n_tracks):
        _clear(state.tracks[index])
    for index in range(now.n_detections):
        _clear(state.detections[index])
    for index in range(now.n_pairs):
        pair, value = state.matcher.pairs[index], state.notes[index].value
        if not math.isnan(value):
            enter(state.tracks[pair.left], value)
            enter(state.detections[pair.right], value)


@helper
def _clear(ranks: Record) -> None:
    ranks.best, ranks.second, ranks.count = -math.inf, -math.inf, 0


@helper
def enter(ranks: Record, value: float) -> None:
    ranks.second = max(ranks.second, min(ranks.best, value))
    ranks.best, ranks.count = max(ranks.best, value), ranks.count + 1


@helper
def rival(ranks: Record, value: float) -> float:
    """After `rank`: the best value but this one. Minus infinity if there is none."""
    return ranks.second if value == ranks.best else ranks.best


@helper
def is_decisive(state: State, index: int) -> bool:
    """After `rank`: whether a pair tops its track and its detection by the calibrated margin."""
    pair, value = state.matcher.pairs[index], state.notes[index].value
    rivals = rival(state.tracks[pair.left], value), rival(state.detections[pair.right], value)
    lead = value - max(rivals[0], rivals[1])
    return lead > 0 and lead >= state.rules[0].margin
