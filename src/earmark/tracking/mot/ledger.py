"""Handing out a tracker's answers, and revising them when it learns more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.detections import NO_TRACK, Detections, joined
from earmark.objects import new_track
from earmark.tracking.result import Tracks


class Sheet(NamedTuple):
    """The answer to one call. The caller holds the same arrays and objects."""

    tracks: Tracks
    objects: Sequence[Any] = ()  # sleap-io's, by row. None for one that must stay as it is.


class Held(NamedTuple):
    """A call that is kept for linking: its detections after `left_to_right`, and its sheet."""

    table: Detections
    order: Ints
    back: Ints
    sheet: Sheet


class Ledger:
    """Unless a sheet is `held`, it is kept only while a track on it may yet be confirmed."""

    def __init__(self) -> None:
        self.held: list[Held] = []
        self.reserved: set[str] = set()  # the names of the tracks that user instances hold
        self._waiting: dict[int, list[tuple[Sheet, int, float]]] = defaultdict(list)
        self._tracks: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def enter(self, sheet: Sheet, serials: Ints, confirms: Bools, live: Ints) -> None:
        """`sheet` and the next two are a `Batch`'s columns. `live` are the serials that go on."""
        ids, scores = sheet.tracks
        early = np.flatnonzero((ids == NO_TRACK) & (serials != NO_TRACK))
        for row, serial in zip(early.tolist(), serials[early].tolist(), strict=True):
            self._waiting[serial].append((sheet, row, scores[row]))
        scores[early] = 0.0
        self._label(sheet, range(len(sheet.objects)))
        for serial, number in zip(serials[confirms].tolist(), ids[confirms].tolist(), strict=True):
            for earlier, row, score in self._waiting.pop(serial, ()):
                earlier.tracks.ids[row], earlier.tracks.scores[row] = number, score
                self._label(earlier, [row] if earlier.objects else [])
        for serial in self._waiting.keys() - set(live.tolist()):
            del self._waiting[serial]

    def whole(self) -> tuple[Detections, Tracks]:
        """All that is held, as one video."""
        parts = [[column[held.order] for column in held.sheet.tracks] for held in self.held]
        tracks = Tracks(*map(np.concatenate, zip(*parts, strict=True)))
        return joined([held.table for held in self.held]), tracks

    def rewrite(self, tracks: Tracks) -> None:
        """Give the held sheets new answers, for the rows of `whole`, and let them go."""
        first = 0
        for table, _, back, sheet in self.held:
            for old, new in zip(sheet.tracks, tracks, strict=True):
                old[:] = new[first + back]
            self._label(sheet, range(len(sheet.objects)))
            first += len(table)
        self.held = []

    def _label(self, sheet: Sheet, rows: Iterable[int]) -> None:
        for row in rows:
            if (one := sheet.objects[row]) is not None:
                number = int(sheet.tracks.ids[row])
                one.track = None if number == NO_TRACK else self._track(number)
                one.tracking_score = float(sheet.tracks.scores[row])

    def _track(self, number: int) -> Any:
        if (track := self._tracks.get(number)) is None:
            name = f"track_{number}"
            track = self._tracks[number] = new_track(name + "b" * (name in self.reserved))
        return track
