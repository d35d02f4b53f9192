"""Choosing a frame's rows again, for tracks that are settled on both sides of it."""

import math

from earmark.arrays import Ints, Records
from earmark.geometry.matching import Matcher, solve
from earmark.jit import helper
from earmark.tracking.names import NO_NAME
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.links import Model, absorb, gap_between, is_near, offer, score

_SETTLED = 15.0  # the margin, in nats, of a link that is not worth undoing
_WORTH = 8.0  # nats by which a confident detection is likelier an animal than nothing
_WORTH_POWER = 2.0  # of the confidence, by which those odds fall


@helper
def refill(
    model: Model,
    chains: Chains,
    matcher: Matcher,
    verdicts: Records,
    tails: Ints,
    n_tails: int,
    first: int,
    stop: int,
) -> None:
    """Lift the rows `first:stop` out of the tracks that pass through, and deal them out anew.

    Rows of no track are dealt too. This mends what trading tails cannot: a swap on one frame.
    """
    before, after, is_kept = chains
    has_spare = False
    for row in range(first, stop):
        has_spare |= before[row] < 0 and after[row] < 0
    for left in range(n_tails):
        tail, row = tails[left], after[tails[left]]
        passes = first <= row < stop and after[row] >= 0 and model.rows[row].given == NO_NAME
        if passes and (has_spare or verdicts[row].margin < _SETTLED):
            after[tail], before[after[row]] = after[row], tail
            before[row], after[row], is_kept[row] = -1, -1, False

    count = 0
    for left in range(n_tails):
        head = after[tails[left]]
        if head >= 0 and not first <= head < stop:
            count = _list_offers(model, chains, matcher, count, left, tails[left], first, stop)
    solve(matcher, count, n_tails)
    for left in range(n_tails):
        chosen = matcher.lefts[left].pair
        if chosen >= 0:
            tail, head, row = tails[left], after[tails[left]], first + matcher.pairs[chosen].right
            after[tail], before[row], after[row], before[head] = row, tail, head, row
            is_kept[row] = True


@helper
def _list_offers(
    model: Model,
    chains: Chains,
    matcher: Matcher,
    count: int,
    left: int,
    tail: int,
    first: int,
    stop: int,
) -> int:
    """Add what each free row would gain, between `tail` and its head, to the `count` pairs.

    Gaps count in full, so that a merged detection stays with one track and does not flicker.
    """
    head, start, skipping = chains.after[tail], count, math.nan
    past, future, scratch = model.beliefs[tail], model.beliefs[head], model.beliefs[-1]
    for row in range(first, stop):
        if chains.before[row] >= 0 or chains.after[row] >= 0 or model.rows[row].given != NO_NAME:
            continue
        absorb(model, chains.before[row], row, scratch)
        if is_near(
            model.laws[0], past[0], gap_between(model.rows[tail], model.rows[row]), scratch[0]
        ):
            if math.isnan(skipping):
                skipping = score(model, tail, past, head, future, False)
            gain = _WORTH + _WORTH_POWER * math.log(model.rows[row].confidence) - skipping
            gain += score(model, tail, past, row, scratch, False)
            absorb(model, tail, row, scratch)
            gain += score(model, row, scratch, head, future, False)
            count = offer(matcher.pairs, start, count, left, row - first, gain)
    return count
