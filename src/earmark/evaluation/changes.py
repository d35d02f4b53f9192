"""Switches and fragmentations: where an animal's run of matches changes track, or resumes."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.evaluation.sequence import Side
from earmark.jit import kernel


class Changes(NamedTuple):
    """A row for each match that is a switch, a fragmentation or both, in order of time."""

    is_switch: Bools
    is_fragmentation: Bools
    animal: Ints
    track_before: Ints
    track_after: Ints
    frame_before: Ints  # that of the animal's previous match, as a place in the sequence's frames
    frame: Ints


def find_changes(truth: Side, partners: Ints, previous: Ints, resumes: Bools) -> Changes:
    """Each array has a value for each true row: the found identity matched to it or -1, the
    earlier match to compare it with or -1, and whether something came between the two.
    """
    is_switch = partners[previous] != partners
    after = np.flatnonzero((previous >= 0) & (is_switch | resumes))
    rows = np.array([previous[after], after])
    frames = np.searchsorted(truth.offsets, rows, side="right") - 1
    return Changes(is_switch[after], resumes[after], truth.ids[after], *partners[rows], *frames)


def previous_matches(truth: Side, partners: Ints) -> Ints:
    """For each matched true row, its animal's last matched row before it. -1 for all others."""
    return predecessors(np.where(partners >= 0, truth.ids, -1))


def predecessors(ids: Ints) -> Ints:
    """For each row, the last row before it with the same id, or -1. Negative ids have none."""
    found = np.full(len(ids), -1)
    _link(ids, np.full(ids.max(initial=0) + 1, -1), found)
    return found


@kernel
def _link(ids: Ints, latest: Ints, found: Ints) -> None:
    for row in range(len(ids)):
        if ids[row] >= 0:
            found[row], latest[ids[row]] = latest[ids[row]], row
