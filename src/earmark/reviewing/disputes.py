"""The doubts of any tracker's tracks, by a second opinion from the whole-video tracker."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from earmark.arrays import Ints, Records, groups_in_use, positions
from earmark.detections import NO_TRACK
from earmark.reviewing.moments import LASTING, Herd, Moment
from earmark.tracking.relinking import Courses
from earmark.tracking.result import Tracks

_MOST_TRUST = 0.9  # in the second opinion, when it is sure and the file says otherwise


def second_opinion(herd: Herd, other: Tracks, its_doubts: Records) -> Iterator[Moment]:
    """Where the `other` tracks differ for longer than a moment, or are unsure."""
    # Only the rows that both have tracked can tell anything.
    ids = np.where(herd.tracks == NO_TRACK, NO_TRACK, other.ids)
    theirs = Courses(herd.d.frame_idx, ids)
    found = (*_differences(herd, theirs, other), *_translated(herd, theirs, other, its_doubts))
    for m in _incidents(list(filter(None, map(herd.widened, found)))):
        if _is_disputed(herd, ids, m):
            yield m._replace(confidence=1 - float(np.clip(m.confidence, 0.5, _MOST_TRUST)))
        elif m.confidence <= its_doubts.confidence.max(initial=0):
            yield m


def _differences(herd: Herd, theirs: Courses, other: Tracks) -> Iterator[Moment]:
    """Each with the other tracker's confidence in its own version."""
    frames, tracks = herd.d.frame_idx, herd.tracks

    def moment(tail: int, head: int, frame: int, sureness: float) -> Moment:
        pair = tuple(dict.fromkeys(tracks[[tail, head]].tolist()))
        return Moment(int(frame), frames[tail], frames[head], pair, sureness)

    ends = []
    for rows in theirs.rows.values():
        edges = np.r_[0, np.flatnonzero(np.diff(tracks[rows])) + 1, len(rows)]
        runs = [edges[i : i + 2] for i in np.flatnonzero(np.diff(edges) >= LASTING)]
        ends += [(rows[r[0]], rows[r[1] - 1], r is runs[0], r is runs[-1]) for r in runs]
        for (_, stop), (start, _) in pairwise(runs):
            tail, head = rows[stop - 1], rows[start]
            if tracks[tail] != tracks[head]:  # an animal changes its track
                sureness = other.scores[rows[stop : start + 1]].min()
                yield moment(tail, head, _cut(herd, tail, head), sureness)

    ends.sort()
    for own in groups_in_use(tracks[[run[0] for run in ends]]).values():
        for (_, tail, _, leaves), (head, _, arrives, _) in pairwise(ends[index] for index in own):
            if leaves and arrives and frames[tail] < frames[head]:  # a newcomer inherits a track
                yield moment(tail, head, frames[head], 0.5)


def _cut(herd: Herd, tail: int, head: int) -> int:
    """The frame at which a swap makes the head follow the tail itself, if there is one."""
    frames, tracks, split = herd.d.frame_idx, herd.tracks, herd.courses.split
    latest = frames[[head, *split(tracks[tail], frames[tail] + 1)[1][:1]]].min()
    is_free = (frames[split(tracks[head], frames[head])[0][-1:]] < latest).all()
    return latest if is_free else frames[head]


def _translated(herd: Herd, theirs: Courses, other: Tracks, doubts: Records) -> Iterator[Moment]:
    """The other tracker's doubts, as doubts about the tracks that those animals are on."""
    rows = positions(np.c_[doubts.id, doubts.other_id], herd.d.ids)
    for doubt, pair in zip(doubts, np.append(other.ids, NO_TRACK)[rows].tolist(), strict=True):
        animals = [animal for animal in pair if animal != NO_TRACK]
        near = [theirs.split(animal, doubt.first_frame + 1)[0][-1:] for animal in animals]
        near += [theirs.split(animal, doubt.last_frame)[1][:1] for animal in animals]
        tracks = tuple(dict.fromkeys(int(herd.tracks[row]) for own in near for row in own))
        if len(tracks) >= len(animals):
            window = doubt.first_frame, doubt.last_frame
            yield Moment(int(doubt.frame), *window, tracks[: len(animals)], doubt.confidence)


def _incidents(moments: list[Moment]) -> list[Moment]:
    """One for each run of moments between which their tracks are never clear of each other."""
    merged: list[Moment] = []
    for m in sorted(moments, key=lambda m: (sorted(m.tracks), m.first_frame)):
        last = merged[-1] if merged else None
        if last and {*last.tracks} == {*m.tracks} and m.first_frame < last.last_frame:
            merged[-1] = min(last, m, key=lambda m: m.confidence)._replace(
                first_frame=last.first_frame, last_frame=max(last.last_frame, m.last_frame)
            )
        else:
            merged.append(m)
    return merged


def _is_disputed(herd: Herd, ids: Ints, m: Moment) -> bool:
    """Whether the tracks `ids` have the swap, going by the two ends of the moment."""

    def animal(rows: Ints) -> int:
        known = ids[rows[:LASTING]]
        values, counts = np.unique(known[known != NO_TRACK], return_counts=True)
        return values[counts.argmax()] if len(values) else NO_TRACK

    pasts = [animal(herd.courses.split(t, m.first_frame + 1)[0][::-1]) for t in m.tracks]
    futures = [animal(herd.courses.split(t, m.last_frame)[1]) for t in m.tracks]
    if len(m.tracks) == 1:
        return pasts != futures and NO_TRACK not in pasts + futures
    return any(a == b != NO_TRACK for a, b in zip(pasts, futures[::-1], strict=True))
