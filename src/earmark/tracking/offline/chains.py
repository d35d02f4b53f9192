"""Tracks while they are being worked on: rows linked to the rows before and after them."""

from typing import NamedTuple, Self

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.detections import NO_TRACK
from earmark.jit import kernel


class Chains(NamedTuple):
    before: Ints  # the previous row of the same animal, or -1
    after: Ints
    is_kept: Bools  # false for a row that is taken for no animal

    @classmethod
    def of(cls, before: Ints, is_kept: Bools) -> Self:
        after, heads = np.full(len(before), -1), np.flatnonzero(before >= 0)
        after[before[heads]] = heads
        return cls(before, after, is_kept)

    @property
    def is_linked(self) -> Bools:
        return (self.before >= 0) | (self.after >= 0)

    def links(self) -> tuple[Ints, Ints]:
        """The earlier and the later row of each link."""
        heads = np.flatnonzero(self.before >= 0)
        return self.before[heads], heads

    def numbers(self) -> Ints:
        """Each row's chain, counted from 0 in the order of their starts, or -1."""
        numbers = np.where(self.is_kept, np.cumsum(self.is_kept & (self.before < 0)) - 1, NO_TRACK)
        _hand_on(self.before, numbers)
        return numbers

    def ends(self) -> tuple[Ints, Ints]:
        """Each chain's first and last row."""
        firsts, lasts = (np.flatnonzero(self.is_kept & (side < 0)) for side in self[:2])
        return firsts, lasts[np.argsort(self.numbers()[lasts])]

    def in_order(self) -> Ints:
        """The linked rows, chain after chain."""
        rows = np.flatnonzero(self.is_linked)
        return rows[np.argsort(self.numbers()[rows], kind="stable")]


@kernel
def _hand_on(before: Ints, numbers: Ints) -> None:
    for row in range(len(before)):
        if before[row] >= 0:
            numbers[row] = numbers[before[row]]
