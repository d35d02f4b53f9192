"""The event log: the moments at which a tracker had to decide, found from its tracks alone."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints
from earmark.detections import Detections
from earmark.geometry.neighbours import near_pairs

CROSSING, RECOVERY = EVENT_TYPES = ("crossing", "occlusion_recovery")

_APART_FRAMES = 5  # two animals that were seen apart for no longer are still in the same crossing


class Encounter(NamedTuple):
    frame_number: int
    event_type: str
    fish_ids: tuple[int, ...]
    tracker_decision: str
    video: str


def fish_ids(track_names: Sequence[str]) -> Ints:
    """Each track's number: its name if all are numbers, and otherwise its place, from 1."""
    numerals = takewhile(lambda name: name.isdecimal() and len(name) < 19, track_names)
    numbers = list(map(int, numerals))
    is_numbered = len(set(numbers)) == len(track_names)
    return np.array(numbers, np.int64) if is_numbered else np.arange(len(track_names)) + 1


def encounters(d: Detections, steps: Ints, distance: float, video: str) -> list[Encounter]:
    """In order of time. `steps` are the frames' times, and a track holds one row a frame."""
    d = d.take((d.tracks >= 0) & (d.n_visible > 0))
    order, numbers = np.argsort(d.tracks, kind="stable"), fish_ids(d.track_names)[d.tracks]
    found = [
        Encounter(
            int(d.frame_idx[rows[0]]), kind, tuple(sorted(numbers[rows].tolist())), how, video
        )
        for kind, events in (
            (CROSSING, _crossings(d, np.argsort(order), distance)),
            (RECOVERY, _recoveries(d, order, steps[d.frame_positions])),
        )
        for rows, how in events
    ]
    return sorted(found)


def _crossings(d: Detections, ranks: Ints, distance: float) -> Iterator[tuple[list[int], str]]:
    """The closest moment of each spell that two animals spend within `distance`.

    `ranks` count along each track, so frames on which either animal is missing end no spell.
    """
    centres = d.centres
    spots = np.tile(centres, 2)
    a, b = near_pairs(d.offsets, spots, np.full(len(d), distance), d.offsets, spots)
    is_close = (d.tracks[a] < d.tracks[b]) & (np.hypot(*(centres[a] - centres[b]).T) <= distance)
    order = np.flatnonzero(is_close)[np.lexsort((d.tracks[b[is_close]], d.tracks[a[is_close]]))]
    a, b = a[order], b[order]
    is_new = (np.diff(d.tracks[a]) != 0) | (np.diff(d.tracks[b]) != 0)
    is_new |= np.minimum(np.diff(ranks[a]), np.diff(ranks[b])) > 1 + _APART_FRAMES
    offsets = centres[a] - centres[b]
    gaps = np.hypot(*offsets.T)
    for spell in np.split(np.arange(len(a)), np.flatnonzero(is_new) + 1) if len(a) else ():
        closest, has_passed = (
            spell[gaps[spell].argmin()],
            offsets[spell[0]] @ offsets[spell[-1]] < 0,
        )
        yield [a[closest], b[closest]], "changed sides" if has_passed else "kept sides"


def _recoveries(d: Detections, order: Ints, steps: Ints) -> Iterator[tuple[list[int], str]]:
    """Each row on which a track comes back. `order` lists the rows track by track."""
    is_back = (np.diff(d.tracks[order]) == 0) & (np.diff(steps[order]) > 1)
    for before, row in zip(order[:-1][is_back], order[1:][is_back], strict=True):
        yield [row], f"last seen on frame {d.frame_idx[before]}"
