"""Exchanging the rest of one track for the rest of another, so that given rows connect."""

import itertools
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, groups_in_use


class Link(NamedTuple):
    frame: int  # from which the tracks may change: after the tail's frame, and up to the head's
    tail: int  # rows, both on a track
    head: int
    is_same: bool = True  # whether they are one animal, or two


def relinked(frames: Ints, tracks: Ints, links: Iterable[Link]) -> Ints:
    """`tracks`, changed as little as the `links` need. A track that is cut gets a new number.

    At any moment each old track stands for one new one, so none comes to hold two rows of a frame.
    """
    rows_of, fresh = groups_in_use(tracks), itertools.count(int(tracks.max(initial=-1)) + 1)
    holders = {track: track for track in rows_of}  # by new track, the old one that stands for it
    changes = {track: [(-1, track)] for track in rows_of}  # by old one: from which frame, for which
    for frame, tail, head, is_same in sorted(links):
        past, old = changes[tracks[tail]], tracks[head]
        wanted = past[bisect_right(past, frames[tail], key=lambda change: change[0]) - 1][1]
        current = changes[old][-1][1]
        if is_same == (wanted == current):
            continue
        if not is_same:
            wanted = next(fresh)
            holders[wanted], changes[wanted] = wanted, []
        changes[old].append((frame, wanted))
        changes[holders[wanted]].append((frame, current))
        holders[current], holders[wanted] = holders[wanted], old

    result = tracks.copy()
    for track, rows in rows_of.items():
        if len(changes[track]) > 1:
            starts, numbers = np.array(changes[track]).T
            result[rows] = numbers[np.searchsorted(starts, frames[rows], "right") - 1]
    return result


class Courses:
    """Each track's rows, in order of time."""

    def __init__(self, frames: Ints, tracks: Ints) -> None:
        self.rows = groups_in_use(tracks)
        self.frames = {track: frames[rows] for track, rows in self.rows.items()}

    def split(self, track: int, frame: int) -> tuple[Ints, Ints]:
        """Its rows before the frame, and those from it on."""
        if track not in self.rows:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        cut = np.searchsorted(self.frames[track], frame)
        return self.rows[track][:cut], self.rows[track][cut:]

    def swap(self, tracks: tuple[int, ...], frame: int) -> Link | None:
        """What it means to swap two tracks there, or to cut one. None if it would change nothing.

        The first one's animal goes on as the second. If that cannot be, it is the other way round.
        """
        for first, second in ((tracks[0], tracks[-1]), (tracks[-1], tracks[0])):
            past, future = self.split(first, frame)[0], self.split(second, frame)[1]
            if len(past) and len(future):
                return Link(frame, int(past[-1]), int(future[0]), first != second)
        return None
