"""Greedy matching: the best pair first, then the best of those that are still possible."""

from earmark.geometry.matching import Matcher
from earmark.jit import helper


@helper
def solve_greedily(matcher: Matcher, n_pairs: int, n_lefts: int) -> None:
    """As `matching.solve`. Of two pairs with equal gains, the one listed first wins.

    Nothing is sorted: a pair that is the best for both of its items would be taken in any case.
    """
    pairs, lefts, rights = matcher
    for index in range(n_lefts):
        lefts[index].pair = -1
    for index in range(n_pairs):
        rights[pairs[index].right].owner = -1
    has_grown = True
    while has_grown:
        has_grown = False
        # A left item's `first`, and a right one's `via`, is its best pair among those left.
        for index in range(n_pairs):
            lefts[pairs[index].left].first = rights[pairs[index].right].via = -1
        for index in range(n_pairs):
            gain = pairs[index].gain
            left, right = lefts[pairs[index].left], rights[pairs[index].right]
            if gain > 0 and left.pair < 0 and right.owner < 0:
                if left.first < 0 or gain > pairs[left.first].gain:
                    left.first = index
                if right.via < 0 or gain > pairs[right.via].gain:
                    right.via = index
        for index in range(n_pairs):
            left, right = lefts[pairs[index].left], rights[pairs[index].right]
            if left.first == index and right.via == index:
                left.pair, right.owner, has_grown = index, pairs[index].left, True
