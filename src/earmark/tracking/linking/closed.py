"""The closed set: with a known number of animals, every other tracklet joins one or goes untracked.

Any tracklet may go untracked, so there is always a solution.
"""

import heapq

import numpy as np

from earmark.arrays import Bools, Ints, enlarged
from earmark.detections import NO_TRACK
from earmark.geometry.neighbours import near_pairs
from earmark.jit import kernel
from earmark.tracking.appearance.score import GALLERY
from earmark.tracking.linking.evidence import Evidence
from earmark.tracking.linking.fits import (
    CHOICE,
    FIT,
    SAME_PLACE,
    SHARED,
    Board,
    is_same_animal,
    refit,
)


def close_set(e: Evidence, ids: Ints, count: int, fixed: int = 0) -> tuple[Ints, int]:
    """At most `count` of the `ids`, among them those below `fixed`, and the tracklets joined.

    The most constrained tracklet is settled first. That renews the fits of those around it in
    time. Any other's fits are renewed when its turn comes, which may put it back in the queue.
    """
    if np.count_nonzero(np.bincount(ids + 1)[1:]) <= count:
        return ids, 0
    names, buffer = _anchors(e, ids, count, fixed), e.scales[0].buffer
    board = _board(e, ids, names)
    firsts, lasts = board.rows[board.tracklets - (0, 1)].T
    starts, ends, lengths = e.steps[firsts], e.steps[lasts], np.diff(board.tracklets)[:, 0].tolist()
    latest_ends = np.maximum.accumulate(ends)
    is_waiting, queue = np.ones(len(starts), bool), list[tuple[int, float, int, int]]()
    urgencies, n_joined = dict[int, tuple[int, float, int, int]](), 0

    def renew(tracklets: Ints, first: int, stop: int) -> None:
        refit(e, board, tracklets, first, stop)
        choices = board.choices[tracklets].tolist()
        for index, (_, fits, lead) in zip(tracklets.tolist(), choices, strict=True):
            if (urgency := (fits, -lead, -lengths[index], index)) != urgencies.get(index):
                urgencies[index] = urgency
                heapq.heappush(queue, urgency)

    renew(np.arange(len(starts)), 0, count)
    while queue:
        urgency = heapq.heappop(queue)
        if not is_waiting[index := urgency[-1]] or urgency != urgencies[index]:
            continue
        renew(np.array([index]), 0, count)
        if urgency != urgencies[index]:
            continue
        is_waiting[index], animal = False, board.choices["animal"].item(index)
        if animal >= 0:
            n_joined += board.fits["kind"].item(index, animal) != SHARED
            board = _joined(e, board, index, animal)
            since, until = starts[index] - buffer, ends[index] + buffer
            around = np.arange(latest_ends.searchsorted(since), starts.searchsorted(until, "right"))
            renew(around[is_waiting[around] & (ends[around] >= since)], animal, animal + 1)

    closed = np.full(len(ids), NO_TRACK)
    for name, (first, stop, _) in zip(names, board.animals, strict=True):
        closed[board.rows[first:stop]] = name
    return closed, n_joined


def _anchors(e: Evidence, ids: Ints, count: int, fixed: int) -> Ints:
    """The longest identities that share a frame, and so are different animals."""
    rows, support = np.flatnonzero(ids >= 0), np.bincount(ids[ids >= 0])
    support[:fixed] += len(ids)
    by_support = np.argsort(-support, kind="stable")
    ranks = np.argsort(by_support)[ids[rows]]
    offsets = np.searchsorted(e.frames[rows], np.arange(e.frames[-1] + 2))
    extents, reach = e.extents[rows], np.full(len(rows), SAME_PLACE * e.scales[0].body)
    own, other = near_pairs(offsets, extents, reach, offsets, extents)
    is_weaker, is_copy = ranks[own] > ranks[other], np.zeros(len(ids), bool)
    _find_copies(e, rows[own[is_weaker]], rows[other[is_weaker]], is_copy)

    keys = np.sort((e.frames[rows] * len(support) + ranks)[~is_copy[rows]], kind="stable")
    frames, ranks = np.divmod(keys, len(support))
    sizes = np.bincount(frames)
    is_nominee = np.arange(len(frames)) - (sizes.cumsum() - sizes)[frames] < count
    frames, nominees = frames[is_nominee], by_support[ranks[is_nominee]]
    totals = np.bincount(frames, support[nominees])
    frame = int(np.where(sizes >= min(sizes.max(), count), totals, -1).argmax())
    wanted = [*range(fixed), *nominees[frames == frame].tolist(), *by_support.tolist()]
    return np.sort(list(dict.fromkeys(wanted))[:count])


@kernel
def _find_copies(e: Evidence, rows: Ints, others: Ints, is_copy: Bools) -> None:
    for pair in range(len(rows)):
        is_copy[rows[pair]] |= is_same_animal(e, rows[pair], others[pair])


def _board(e: Evidence, ids: Ints, names: Ints) -> Board:
    """The identities `names` as animals, and the others cut into tracklets, in order of start."""
    rows = np.flatnonzero(ids >= 0)
    rows = rows[np.argsort(ids[rows], kind="stable")]
    is_animal = np.isin(ids[rows], names)
    is_break = ~is_animal[1:] & (np.diff(e.steps[rows]) > max(e.scales[0].buffer, 1))
    cuts = np.flatnonzero((np.diff(ids[rows]) != 0) | is_break) + 1
    spans = np.column_stack([np.append(0, cuts), np.append(cuts, len(rows))])
    animals, tracklets = spans[is_animal[spans[:, 0]]], spans[~is_animal[spans[:, 0]]]
    return Board(
        rows,
        tracklets[np.argsort(rows[tracklets[:, 0]])],
        np.ascontiguousarray(animals[:, (0, 1, 1)]),
        np.zeros((len(tracklets), len(names)), FIT),
        np.zeros(len(tracklets), CHOICE),
        np.zeros((2, GALLERY), np.int64),
    )


def _joined(e: Evidence, board: Board, index: int, animal: int) -> Board:
    """With a tracklet added to an animal. On a frame that both have, the better score stays."""
    own, (first, stop, end) = board.rows[slice(*board.tracklets[index])], board.animals[animal]
    if stop + len(own) > end:  # move it to where it has room to double
        free, length = max(board.animals[:, 2].max(), board.tracklets.max()), stop - first
        end = free + 2 * (length + len(own))
        board = board._replace(rows=enlarged(board.rows, end))
        board.rows[free : free + length] = board.rows[first:stop]
        first, stop = free, free + length
    rows = board.rows[first:stop]
    low, high = rows.searchsorted(e.frames.searchsorted((e.frames[own[0]], e.frames[own[-1]] + 1)))
    both = np.append(rows[low:high], own)
    both = both[np.lexsort((-e.scores[both], e.frames[both]))]
    later = np.append(both[np.diff(e.frames[both], prepend=-1) > 0], rows[high:])
    board.animals[animal] = first, first + low + len(later), end
    board.rows[first + low : first + low + len(later)] = later
    return board
