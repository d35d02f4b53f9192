"""The closed set: with a known number of animals, every other tracklet joins one or goes untracked.

Any tracklet may go untracked, so there is always a solution.
"""

import numpy as np

from earmark.arrays import Bools, Ints, groups, records
from earmark.detections import NO_TRACK
from earmark.geometry.neighbours import near_pairs
from earmark.jit import kernel
from earmark.tracking.linking.evidence import Evidence
from earmark.tracking.linking.fits import (
    CHOICE,
    FIT,
    SAME_PLACE,
    SHARED,
    Stretches,
    is_same_animal,
    most_constrained,
    refit,
)

# Only so many tracklets compete to be settled next: those nearest in time to where the animals
# were chosen. The work then grows with the length of the video, and not with its square.
_MOST_WAITING = 512


def close_set(e: Evidence, ids: Ints, count: int, fixed: int = 0) -> tuple[Ints, int]:
    """At most `count` of the `ids`, among them those below `fixed`, and the tracklets joined."""
    rows_of = groups(ids, ids.max() + 1)
    if sum(len(rows) > 0 for rows in rows_of) <= count:
        return ids, 0
    names, frame = _anchors(e, ids, count, fixed)
    animals = [rows_of[name] for name in names]
    clear = [rows[e.is_clear[rows]] for rows in animals]
    tracklets = _tracklets(e, np.where(np.isin(ids, names), NO_TRACK, ids))
    firsts, lasts = (
        e.frames[tracklets.rows[o]] for o in (tracklets.offsets[:-1], tracklets.offsets[1:] - 1)
    )
    queue = np.argsort(np.maximum(firsts - frame, frame - lasts), kind="stable")

    waiting, n_joined = np.full(min(len(queue), _MOST_WAITING), -1), 0
    fits = records(len(waiting) * count, FIT).reshape(-1, count)
    choices, n_rows = records(len(waiting), CHOICE), len(ids)
    work = tracklets, waiting, fits, choices
    for settled in range(len(queue), 0, -1):
        if len(queue) and settled - len(queue) <= len(waiting) // 2:
            places = np.flatnonzero(waiting < 0)[: len(queue)]
            waiting[places], queue = queue[: len(places)], queue[len(places) :]
            fits["before"][places], fits["after"][places] = -1, n_rows + 1
            for animal in range(count):  # no other fit reaches beyond the last row
                refit(e, *work, animal, animals[animal], clear[animal], n_rows + 1, n_rows + 1)
        place = most_constrained(*work)
        index, animal, waiting[place] = waiting[place], choices["animal"].item(place), -1
        if animal >= 0:
            own = tracklets.rows[tracklets.offsets[index] : tracklets.offsets[index + 1]]
            n_joined += fits["kind"].item(place, animal) != SHARED
            animals[animal], clear[animal] = _joined(e, animals[animal], clear[animal], own)
            refit(e, *work, animal, animals[animal], clear[animal], own[0], own[-1])

    closed = np.full(n_rows, NO_TRACK)
    for name, rows in zip(names, animals, strict=True):
        closed[rows] = name
    return closed, n_joined


def _anchors(e: Evidence, ids: Ints, count: int, fixed: int) -> tuple[Ints, int]:
    """The longest identities that share a frame, and so are different animals. And that frame."""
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
    return np.sort(list(dict.fromkeys(wanted))[:count]), frame


@kernel
def _find_copies(e: Evidence, rows: Ints, others: Ints, is_copy: Bools) -> None:
    for pair in range(len(rows)):
        is_copy[rows[pair]] |= is_same_animal(e, rows[pair], others[pair])


def _tracklets(e: Evidence, ids: Ints) -> Stretches:
    rows = np.flatnonzero(ids >= 0)
    rows = rows[np.argsort(ids[rows], kind="stable")]
    is_cut = (np.diff(ids[rows]) != 0) | (np.diff(e.steps[rows]) > max(e.scales[0].buffer, 1))
    offsets = np.concatenate([[0], np.flatnonzero(is_cut) + 1, [len(rows)]])
    is_clear = e.is_clear[rows]
    return Stretches(rows, offsets, rows[is_clear], np.append(0, is_clear.cumsum())[offsets])


def _joined(e: Evidence, rows: Ints, clear: Ints, own: Ints) -> tuple[Ints, Ints]:
    """An animal's rows and clear rows with `own`. On a shared frame, the better score stays."""
    bounds = np.searchsorted(e.frames, (e.frames[own[0]], e.frames[own[-1]] + 1))
    (first, stop), (first_clear, stop_clear) = rows.searchsorted(bounds), clear.searchsorted(bounds)
    both = np.append(rows[first:stop], own)
    both = both[np.lexsort((-e.scores[both], e.frames[both]))]
    kept = both[np.diff(e.frames[both], prepend=-1) > 0]
    return (
        np.concatenate([rows[:first], kept, rows[stop:]]),
        np.concatenate([clear[:first_clear], kept[e.is_clear[kept]], clear[stop_clear:]]),
    )
