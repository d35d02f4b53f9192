"""The best partial matching among listed pairs, in time that follows the number of pairs.

Shortest augmenting paths (Jonker and Volgenant, 1987) on a sparse graph in which any item may stay
single at no cost. Hungarian assignment with every cost above a cap replaced by the cap is the same
problem, with gain = cap - cost.
"""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, enlarged, records
from earmark.jit import helper, kernel

PAIR = np.dtype([("left", "i8"), ("right", "i8"), ("similarity", "f8"), ("gain", "f8")])

_LEFT = np.dtype([("first", "i8"), ("stop", "i8"), ("pair", "i8"), ("price", "f8")])
_RIGHT = np.dtype(
    [(name, "i8") for name in ("owner", "via", "seen_by", "queue")]
    + [("distance", "f8"), ("price", "f8")]
)


class Matcher(NamedTuple):
    """The pairs to choose among, sorted by `left`, and the solver's working memory."""

    pairs: Records  # PAIR
    lefts: Records  # after `solve`, `pair` is the chosen pair's index, or -1
    rights: Records

    def with_room(self, pairs: int, lefts: int, rights: int) -> "Matcher":
        return Matcher(
            enlarged(self.pairs, pairs), enlarged(self.lefts, lefts), enlarged(self.rights, rights)
        )


def new_matcher() -> Matcher:
    return Matcher(records(0, PAIR), records(0, _LEFT), records(0, _RIGHT))


def best_matching(left: Ints, right: Ints, gain: Floats) -> Ints:
    """Indices of the pairs, no two sharing an item, with the greatest total `gain`."""
    if not len(gain):
        return np.zeros(0, np.int64)
    order, n_lefts = np.argsort(left, kind="stable"), int(left.max()) + 1
    matcher = new_matcher().with_room(len(gain), n_lefts, int(right.max()) + 1)
    for name, values in (("left", left), ("right", right), ("gain", gain)):
        matcher.pairs[name][: len(gain)] = values[order]
    _solve(matcher, len(gain), n_lefts)
    chosen = matcher.lefts.pair[:n_lefts]
    return order[chosen[chosen >= 0]]


@kernel
def _solve(matcher: Matcher, n_pairs: int, n_lefts: int) -> None:
    solve(matcher, n_pairs, n_lefts)


@helper
def solve(matcher: Matcher, n_pairs: int, n_lefts: int) -> None:
    """Choose among the first `n_pairs` pairs. Those without a positive gain are never chosen."""
    pairs, lefts, rights = matcher
    for index in range(n_lefts):
        left = lefts[index]
        left.first, left.stop, left.pair, left.price = 0, 0, -1, 0.0
    for index in range(n_pairs):
        if pairs[index].gain > 0:
            left, right = lefts[pairs[index].left], rights[pairs[index].right]
            if left.stop == 0:
                left.first = index
            left.stop = index + 1
            right.owner, right.seen_by, right.price = -1, -1, 0.0
    for root in range(n_lefts):
        if lefts[root].stop:
            _add(pairs, lefts, rights, root)


@helper
def _add(pairs: Records, lefts: Records, rights: Records, root: int) -> None:
    """Bring `root` in along the cheapest chain of displacements (Dijkstra's search).

    The chain ends at a free right item, or at a left item that becomes single.
    """
    current, reached, end = root, 0.0, -1
    single, best = root, math.inf
    settled = seen = 0  # the `queue` column lists the settled items, then the other seen ones
    while end < 0:
        base = reached - lefts[current].price
        if base < best:
            single, best = current, base
        for index in range(lefts[current].first, lefts[current].stop):
            if pairs[index].gain > 0:
                right = rights[pairs[index].right]
                if right.seen_by != root:
                    right.seen_by, right.distance = root, math.inf
                    rights[seen].queue = pairs[index].right
                    seen += 1
                distance = base - pairs[index].gain - right.price
                if current != root:  # rounding must not reopen a settled item
                    distance = max(distance, reached)
                if distance < right.distance:
                    right.distance, right.via = distance, index
        nearest, reached = -1, best
        for slot in range(settled, seen):
            if rights[rights[slot].queue].distance < reached:
                nearest, reached = slot, rights[rights[slot].queue].distance
        if nearest < 0:
            break
        item = rights[nearest].queue
        rights[nearest].queue, rights[settled].queue = rights[settled].queue, item
        if rights[item].owner < 0:
            end = item
        else:
            current, settled = rights[item].owner, settled + 1

    lefts[root].price += reached
    for slot in range(settled):
        right = rights[rights[slot].queue]
        right.price -= reached - right.distance
        lefts[right.owner].price += reached - right.distance

    if end < 0 and single != root:
        end, lefts[single].pair = pairs[lefts[single].pair].right, -1
    while end >= 0:
        right = rights[end]
        right.owner = pairs[right.via].left
        given_up, lefts[right.owner].pair = lefts[right.owner].pair, right.via
        end = pairs[given_up].right if given_up >= 0 else -1
