"""One pass through the video that reconsiders every link, knowing both its past and its future.

At each frame every track is cut in two. The rows behind the cut hold beliefs from this pass, and
the rows beyond it still hold theirs from the last pass, which ran the other way. The best
assignment of tails to heads joins the tracks again (Collins, 2012).
"""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Record, Records, records
from earmark.geometry.matching import Matcher, new_matcher, solve
from earmark.jit import helper, kernel
from earmark.tracking.names import NO_NAME
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.links import (
    MOST_OFFERS,
    Model,
    gap_between,
    is_near,
    offer,
    score,
    visit,
)
from earmark.tracking.offline.refill import refill

PATIENCE = 12  # steps for which a track's end waits for a head. Longer gaps are for `joining`.
BINDING = 1e4  # a stake on names that outweighs any evidence
_UNBREAKABLE = 1e7  # and the gain of a link that outweighs even that

# About the link into a row: its score, and its lead over the best other way to join the tracks. Of
# that alternative: a row of the other track, or -1, and a row of the frame where they would part.
_VERDICT = np.dtype([("score", "f8"), ("margin", "f8"), ("rival", "i8"), ("cut", "i8")])


class Rules(NamedTuple):
    is_closed: bool = False  # no track may start or end anew
    refills: bool = True  # a track may also trade its row on one frame
    stake: float = 0.0  # nats won by joining a given name to itself, or lost by joining two


class _Desk(NamedTuple):
    tails: Ints  # each track's last row behind the cut
    heads: Ints  # and its first beyond it
    owners: Ints  # for each head, the place of its tail, or -1
    matcher: Matcher  # a pair's `similarity` is its gain without the stake
    verdicts: Records


def sweep(model: Model, chains: Chains, rules: Rules, forwards: bool) -> Records:
    """Change `chains` in place, and return a verdict for each row.

    The model's beliefs must come from the direction that this pass heads for.
    """
    (before, after, is_kept), largest = chains, int(np.diff(model.offsets).max())
    spanning = np.cumsum((after >= 0).astype(np.int64) - (before >= 0)).max()
    most = int(spanning + (PATIENCE + 2) * largest)
    if rules.is_closed or rules.stake:  # then tracks that have ended stay on the desk
        most += int((is_kept & (before < 0)).sum() + (model.rows.given != NO_NAME).sum())
    verdicts = records(len(before), _VERDICT)
    verdicts.margin, verdicts.rival, verdicts.cut = math.inf, -1, np.arange(len(before))
    matcher = new_matcher().with_room(most * (2 * MOST_OFFERS + 1), most, most)
    desk = _Desk(*np.zeros((3, most), np.int64), matcher, verdicts)  # type: ignore[call-arg]
    _sweep(model, chains if forwards else Chains(after, before, is_kept), rules, desk, forwards)
    return verdicts


@kernel
def _sweep(model: Model, chains: Chains, rules: Rules, desk: _Desk, forwards: bool) -> None:
    n_tails, tails, offsets = 0, desk.tails, model.offsets
    for index in range(len(offsets) - 1):
        frame = index if forwards else len(offsets) - 2 - index
        first, stop = offsets[frame], offsets[frame + 1]
        n_heads = _list_heads(chains, desk, n_tails, first, stop)
        n_pairs = _list_pairs(model, chains, rules, desk, n_tails, n_heads)
        solve(desk.matcher, n_pairs, n_tails)
        _link(chains, desk, n_tails, n_heads)
        _weigh(chains, desk, n_pairs, first)
        if rules.refills:
            refill(model, chains, desk.matcher, desk.verdicts, tails, n_tails, first, stop)

        count = 0
        for slot in range(n_tails):
            tail, head = model.rows[tails[slot]], chains.after[tails[slot]]
            waits = rules.is_closed or (rules.stake > 0 and tail.name != NO_NAME)
            waits |= gap_between(tail, model.rows[first]) < PATIENCE
            tails[count] = tails[slot]
            count += waits if head < 0 else not first <= head < stop
        for row in range(first, stop):
            visit(model, chains.before[row], row)
            tails[count] = row
            count += chains.is_kept[row]
        n_tails = count


@helper
def _list_heads(chains: Chains, desk: _Desk, n_tails: int, first: int, stop: int) -> int:
    """The frame's rows, and the next row of each track that skips the frame."""
    count = 0
    for row in range(first, stop):
        desk.heads[count] = row
        count += chains.is_kept[row]
    for slot in range(n_tails):
        head = desk.heads[count] = chains.after[desk.tails[slot]]
        count += head >= 0 and not first <= head < stop
    return count


@helper
def _list_pairs(
    model: Model, chains: Chains, rules: Rules, desk: _Desk, n_tails: int, n_heads: int
) -> int:
    pairs, law, count = desk.matcher.pairs, model.laws[0], 0
    for left in range(n_tails):
        tail, first = desk.tails[left], count
        a, past = model.rows[tail], model.beliefs[tail]
        for right in range(n_heads):
            head = desk.heads[right]
            b, future, is_current = (
                model.rows[head],
                model.beliefs[head],
                chains.after[tail] == head,
            )
            is_called = rules.stake > 0 and a.name == b.name and a.name != NO_NAME
            is_called |= rules.stake >= BINDING and b.given != NO_NAME
            if is_current or is_called or is_near(law, past[0], gap_between(a, b), future[0]):
                gain = score(model, tail, past, head, future, True)
                if is_current:  # it is offered apart from the others, which cannot then displace it
                    desk.verdicts[head].score, first = gain, count
                gain += _UNBREAKABLE if rules.is_closed else a.end_cost + b.end_cost
                count = offer(pairs, first, count, left, right, gain + _stake(rules, a, b))
                first = count if is_current else first
    for index in range(count):
        a, b = model.rows[desk.tails[pairs[index].left]], model.rows[desk.heads[pairs[index].right]]
        pairs[index].similarity = pairs[index].gain - _stake(rules, a, b)
    return count


@helper
def _stake(rules: Rules, a: Record, b: Record) -> float:
    if a.name == NO_NAME or b.name == NO_NAME:
        return 0.0
    # Two heads can bear one name. The one that was given it has the better claim.
    stake = rules.stake * (2 if rules.stake >= BINDING and b.given != NO_NAME else 1)
    return stake if a.name == b.name else -stake


@helper
def _link(chains: Chains, desk: _Desk, n_tails: int, n_heads: int) -> None:
    for right in range(n_heads):
        chains.before[desk.heads[right]] = desk.owners[right] = -1
    for left in range(n_tails):
        tail, chosen = desk.tails[left], desk.matcher.lefts[left].pair
        chains.after[tail] = -1
        if chosen >= 0:
            right = desk.matcher.pairs[chosen].right
            chains.after[tail], chains.before[desk.heads[right]] = desk.heads[right], tail
            desk.owners[right] = left


@helper
def _weigh(chains: Chains, desk: _Desk, n_pairs: int, cut: int) -> None:
    """Lower the margins to what it would cost to break each chosen pair, or to take each other."""
    pairs, lefts = desk.matcher.pairs, desk.matcher.lefts
    for index in range(n_pairs):
        tail, theirs = desk.tails[pairs[index].left], desk.heads[pairs[index].right]
        own, other = lefts[pairs[index].left].pair, desk.owners[pairs[index].right]
        loss = pairs[own].similarity if own >= 0 else 0.0
        if own != index:
            loss -= pairs[index].similarity
            if other >= 0:
                loss += pairs[lefts[other].pair].similarity
                for back in range(lefts[other].first, lefts[other].stop):
                    if own >= 0 and pairs[back].right == pairs[own].right:
                        loss -= pairs[back].similarity
        for head, rival in ((chains.after[tail], theirs), (theirs, tail)):
            if head >= 0 and loss < desk.verdicts[head].margin:
                desk.verdicts[head].margin, desk.verdicts[head].cut = loss, cut
                desk.verdicts[head].rival = -1 if own == index else rival
