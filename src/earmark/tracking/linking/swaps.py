"""Undoing swaps: at each crossing, the animals that leave are matched to those that came."""

import itertools
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from earmark.arrays import Ints, groups
from earmark.geometry.components import components
from earmark.tracking.appearance.score import GALLERY, QUERY, link_score
from earmark.tracking.linking.evidence import TOLERANCE, Evidence

_MOST_ANIMALS = 4  # in a crossing that can be judged


def undo_swaps(e: Evidence, ids: Ints, overlaps: Ints, notes: list[str]) -> tuple[Ints, int]:
    """The mended `ids`, and the number of crossings at which they changed."""
    crossings = list(_crossings(e, ids, overlaps))
    starts_of = defaultdict(list)
    for start, _, members in sorted(crossings):
        for track in members:
            starts_of[track].append(start)
    count = ids.max() + 1
    clear = groups(np.where(e.is_clear, ids, -1), count)
    times = [e.frames[rows].tolist() for rows in clear]

    # Each of the tracker's tracks continues an animal, which has a name and a past of clear rows.
    names, pasts, reached = list(range(count)), [list[int]() for _ in clear], [0] * count
    changes, n_swaps = defaultdict(list), 0
    for start, end, members in sorted(crossings, key=lambda crossing: crossing[1]):
        tracks, galleries, queries = [], [], []
        for track in members if len(members) <= _MOST_ANIMALS else ():
            after, past, later = bisect_left(times[track], end + 1), pasts[track], starts_of[track]
            past += clear[track][reached[track] : after].tolist()
            reached[track], before = after, bisect_left(past, start, key=e.frames.item)
            following = later[bisect_left(later, end + 1) :][:1]
            stop = bisect_left(times[track], following[0]) if following else len(times[track])
            if before and after < stop:
                tracks.append(track)
                galleries.append(np.array(past[max(before - GALLERY, 0) : before]))
                queries.append(clear[track][after : min(stop, after + QUERY)])
        if len(tracks) > 1 and (origins := _better_origins(e, galleries, queries)):
            animals = [(names[tracks[origin]], pasts[tracks[origin]]) for origin in origins]
            for track, animal in zip(tracks, animals, strict=True):
                names[track], pasts[track] = animal
                changes[track].append((end, names[track]))
            notes.append(f"undid a swap of {len(tracks)} tracks at step {e.steps[queries[0][0]]}")
            n_swaps += 1

    mended, rows_of = ids.copy(), groups(ids, count)
    for track, steps in changes.items():
        ends, later_names = zip(*steps, strict=True)
        rows = rows_of[track]
        mended[rows] = np.array([track, *later_names])[np.searchsorted(ends, e.frames[rows])]
    return mended, n_swaps


def _crossings(e: Evidence, ids: Ints, overlaps: Ints) -> Iterator[tuple[int, int, list[int]]]:
    """The first and last frame, and the tracks, of each unbroken spell of overlap."""
    rows, pairs = np.unique(overlaps[:, (ids[overlaps] >= 0).all(axis=0)], return_inverse=True)
    order = np.argsort(ids[rows], kind="stable")
    goes_on = (np.diff(ids[rows[order]]) == 0) & (np.diff(e.frames[rows[order]]) == 1)
    edges = np.hstack([pairs.reshape(2, -1), [order[:-1][goes_on], order[1:][goes_on]]])
    labels = components(len(rows), edges)
    for members in groups(labels, labels.max(initial=-1) + 1):
        own = rows[members]
        yield int(e.frames[own[0]]), int(e.frames[own[-1]]), sorted(set(ids[own].tolist()))


def _better_origins(e: Evidence, galleries: list[Ints], queries: list[Ints]) -> tuple[int, ...]:
    """The gallery that each query continues. Empty unless some move, each beyond doubt."""
    scores = [[link_score(e.vectors, gallery, query) for gallery in galleries] for query in queries]
    origins = max(
        itertools.permutations(range(len(queries))),
        key=lambda order: math.fsum(row[i] for row, i in zip(scores, order, strict=True)),
    )
    is_sure = [
        scores[own][origin] >= e.thresholds[len(queries[own])]
        and scores[own][origin] - scores[own][own] >= e.margins[len(queries[own])] - TOLERANCE
        for own, origin in enumerate(origins)
        if own != origin
    ]
    return origins if is_sure and all(is_sure) else ()
