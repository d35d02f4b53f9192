"""The global step: which stretches of track are animals, and which continue which.

Each animal is one unit of flow through the stretches, in order of time (Zhang, Li and Nevatia,
2008). Out of view it waits in a *lobby*, so any number of animals has a solution.
"""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, records
from earmark.geometry.matching import PAIR
from earmark.jit import kernel
from earmark.tracking.names import NO_NAME
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.flow import cheapest_flow
from earmark.tracking.offline.links import (
    MOST_OFFERS,
    Model,
    gap_between,
    is_near,
    look_back,
    offer,
    score,
)
from earmark.tracking.offline.motion import LONGEST_GAP
from earmark.tracking.offline.sweep import BINDING, PATIENCE

_FIRM = 5.0  # the margin, in nats, of a link that is not cut
_BREAK = 2  # steps. A longer gap is cut too.
_NEAR_ENDS, _LONGEST = (1, 2, 4, 8), 64  # steps

# Nats for tracking a confident detection. With a known count it must pay for the leaps that reach
# it. Without one, nearly all are linked, and then the slightest tracks are dropped.
_REWARD_WITH_COUNT, _REWARD_WITHOUT = 6.0, 20.0
# A detection's worth is a power of its confidence. It is a steep one in a passing chain that might
# stand in for a hidden animal, as a reflection does. A chain that lasts is an animal, if faint.
_GENTLE, _STEEP = 2, 8
_LASTING = 400  # detections
_CROWDED = 0.005  # of frames hold more than the count, in a video that has such stand-ins
_LOBBY_COST = 8.0  # nats more for starting or ending, where no animal should
_SLIGHTEST = 5.0  # the least worth of a track, or its inverse share of the worthiest one


class _Stretches(NamedTuple):
    """In order of their first rows."""

    heads: Ints
    tails: Ints
    nexts: Ints  # the first stretch to start after it ends
    pasts: Records  # (stretches, cues): the beliefs at the tails
    opens: Bools  # whether the head is close to a break, and may follow a long gap
    closes: Bools  # likewise for the tail


def join(model: Model, chains: Chains, verdicts: Records, max_tracks: int | None) -> Chains:
    """`verdicts` and the model's beliefs come from a forward sweep. The beliefs are used up."""
    rows, times = model.rows, model.rows.time
    firm, stretches = _cut(model, chains, verdicts)
    (heads, tails), numbers = stretches[:2], firm.numbers()
    look_back(model, chains.after)
    extra = _LOBBY_COST if max_tracks else 0.0
    pairs = records(len(heads) * MOST_OFFERS, PAIR)
    pairs = pairs[: _list_pairs(model, stretches, extra, pairs)]

    # Costs are counted from a usual link, so that it is the rewards that make a track worth having.
    usual = np.median(verdicts.score[firm.before >= 0]) if len(heads) < len(rows) else 0.0
    starting, ending = ((rows.end_cost[r] + extra + usual / 2).clip(0) for r in (heads, tails))
    costs = starting[pairs.right] + ending[pairs.left] - pairs.gain
    starting[times[heads] == times[0]] = ending[times[tails] == times[-1]] = 0
    worth = _worth(model, chains, max_tracks)
    reward = _REWARD_WITH_COUNT if max_tracks else _REWARD_WITHOUT
    rewards = reward * np.bincount(numbers, worth).astype(float)
    is_used, is_taken = _route(
        pairs, costs, rewards, starting, ending, stretches.nexts, max_tracks or len(rows)
    )

    before, is_kept = firm.before, is_used[numbers]
    before[heads[pairs.right[is_taken]]] = tails[pairs.left[is_taken]]
    if not max_tracks:
        numbers = Chains.of(before, chains.is_kept).numbers()
        worths = np.bincount(numbers, worth * is_kept)
        is_kept &= worths[numbers] >= min(_SLIGHTEST, worths.max() / _SLIGHTEST)
    joined = Chains.of(np.where(is_kept, before, -1), is_kept)
    if max_tracks:
        _pass_through_lobby(model, joined, stretches.pasts, numbers, max_tracks)
    return joined


def _cut(model: Model, chains: Chains, verdicts: Records) -> tuple[Chains, _Stretches]:
    times = model.rows.time
    is_break = times - times[chains.before] > _BREAK
    unbroken = Chains.of(np.where(is_break, -1, chains.before), chains.is_kept)
    # One animal's track can begin before its last has ended, on a duplicate. Cuts near the ends,
    # and now and then all along, let the flow cross over.
    first, last = (times[ends][chains.numbers()] for ends in chains.ends())
    is_cut = np.isin(times - first, _NEAR_ENDS) | np.isin(last + 1 - times, _NEAR_ENDS)
    is_cut |= (verdicts.margin < _FIRM) | (times % _LONGEST == 0)
    firm = Chains.of(np.where(is_cut, -1, unbroken.before), chains.is_kept)
    heads, tails = firm.ends()
    firsts, lasts = (times[ends][unbroken.numbers()[heads]] for ends in unbroken.ends())
    opens, closes = times[heads] - firsts < PATIENCE, lasts - times[tails] < PATIENCE
    nexts = np.searchsorted(times[heads], times[tails], "right")
    return firm, _Stretches(heads, tails, nexts, model.beliefs[tails], opens, closes)


def _worth(model: Model, chains: Chains, max_tracks: int | None) -> Floats:
    """Of each row, in confident detections."""
    numbers = chains.numbers()
    lasting = np.bincount(numbers)[numbers] / min(_LASTING, len(model.offsets) - 1)
    has_strays = max_tracks and (np.diff(model.offsets) > max_tracks).mean() >= _CROWDED
    power = np.interp(lasting, (0.25, 1), (_STEEP, _GENTLE)) if has_strays else _GENTLE
    return np.where(model.rows.given == NO_NAME, model.rows.confidence**power, BINDING)


def _route(
    pairs: Records,
    costs: Floats,
    rewards: Floats,
    starting: Floats,
    ending: Floats,
    nexts: Ints,
    most: int,
) -> tuple[Bools, Bools]:
    """Which stretches and which pairs the cheapest flow uses."""
    lobby = 3 * np.arange(len(rewards))  # each stretch has three nodes
    head, tail = lobby + 1, lobby + 2
    sources = np.r_[head, tail[pairs.left], lobby, tail, lobby]
    targets = np.r_[tail, head[pairs.right], head, 3 * nexts, lobby + 3]
    costs = np.r_[-rewards, costs, starting, ending, np.zeros(len(lobby))]
    rooms = np.where((sources % 3 == 0) & (targets % 3 == 0), most, 1)
    flows = cheapest_flow(sources, targets, costs, rooms, most) > 0
    return flows[: len(lobby)], flows[len(lobby) :][: len(pairs)]


def _pass_through_lobby(
    model: Model, chains: Chains, pasts: Records, stretch_of: Ints, max_tracks: int
) -> None:
    """Link each chain to the likeliest one that has ended, unless it is better off as a new one."""
    rows, ends = model.rows, list[int]()
    for head, last in zip(*chains.ends(), strict=True):
        free = np.array([end for end in ends if rows.time[end] < rows.time[head]], np.int64)
        gains = np.empty(len(free))
        _score_all(model, free, pasts[stretch_of[free]], head, gains)
        if len(ends) == max_tracks or gains.max(initial=-np.inf) > -2 * rows.end_cost[head]:
            tail = free[gains.argmax()]
            chains.after[tail], chains.before[head] = head, tail
            ends.remove(tail)
        ends.append(last)


@kernel
def _score_all(model: Model, tails: Ints, pasts: Records, head: int, scores: Floats) -> None:
    for index in range(len(tails)):
        scores[index] = score(model, tails[index], pasts[index], head, model.beliefs[head], True)


@kernel
def _list_pairs(model: Model, stretches: _Stretches, extra: float, pairs: Records) -> int:
    """Each stretch's best successors, with their gains over ending there and starting anew."""
    count, nexts = 0, stretches.nexts
    for left in range(len(nexts)):
        tail, past, first = stretches.tails[left], stretches.pasts[left], count
        for right in range(nexts[left], len(nexts)):
            head = stretches.heads[right]
            a, b = model.rows[tail], model.rows[head]
            gap = gap_between(a, b)
            if gap >= (LONGEST_GAP if stretches.closes[left] else PATIENCE):
                break
            if gap >= PATIENCE and not stretches.opens[right]:
                continue
            if is_near(model.laws[0], past[0], gap, model.beliefs[head, 0]):
                gain = score(model, tail, past, head, model.beliefs[head], True)
                gain += a.end_cost + b.end_cost + 2 * extra
                count = offer(pairs, first, count, left, right, gain)
    return count
