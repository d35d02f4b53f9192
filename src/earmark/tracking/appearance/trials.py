"""Identification trials with known answers, made without any labels.

An anchor is one animal throughout, and two anchors that overlap in time are two animals. A trial
takes a vector of one anchor, and asks which anchor's earlier vectors it resembles most.
"""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Singles
from earmark.geometry.search import count_below
from earmark.geometry.vectors import blend, cosine
from earmark.jit import helper, kernel
from earmark.tracking.appearance.score import QUERY, resemblance

_MOST_TRIALS = 2000
_WIDEST_SPACING = 10  # between the vectors of one anchor that are tried


class Anchored(NamedTuple):
    """The anchors' vectors, listed by anchor and then by time."""

    vectors: Singles  # of all detections
    rows: Ints
    steps: Ints
    offsets: Ints  # anchor i has the places offsets[i]:offsets[i + 1] of `rows` and `steps`


class Trials(NamedTuple):
    """A column for each contestant of each trial. The trials are in order of time."""

    query: Ints  # the place of the vector to identify
    query_stop: Ints  # where its anchor ends
    anchor: Ints  # the contestant: first the true anchor, then its competitors
    stop: Ints  # the contestant is known up to this place

    @property
    def starts(self) -> Ints:
        """The column of each trial's true anchor."""
        return np.flatnonzero(np.diff(self.query, prepend=-1))


def draw(anchored: Anchored, gap: int, gallery: int) -> Trials:
    """Trials in which nothing is known of the last `gap` steps. Only contested ones count."""
    offsets, steps = anchored.offsets, anchored.steps
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    places = np.flatnonzero(steps >= steps[offsets[owners]] + gap)
    spacing = np.clip(len(places) // _MOST_TRIALS, 1, _WIDEST_SPACING)
    ranks = np.arange(len(places)) - np.searchsorted(places, offsets)[owners[places]]
    places = places[ranks % spacing == 0]
    if len(places) > _MOST_TRIALS:
        places = places[np.random.default_rng((0, gap)).choice(len(places), _MOST_TRIALS, False)]
    places = places[np.argsort(steps[places], kind="stable")]
    count = 8 * len(places)  # a guess: if it is too low, the first pass finds the true count
    while True:
        columns = np.empty((4, count), np.int64)
        count = _list(anchored, places, owners[places], gap, gallery, columns)
        if count <= columns.shape[1]:
            return Trials(*columns[:, :count])


@kernel
def _list(anchored: Anchored, places: Ints, owners: Ints, gap: int, gallery: int, out: Ints) -> int:
    steps, offsets, count = anchored.steps, anchored.offsets, 0
    for trial in range(len(places)):
        own, until, first = owners[trial], steps[places[trial]] - gap, count
        since = steps[max(_known(anchored, own, until) - gallery, offsets[own])]
        for turn in range(len(offsets) - 1):
            anchor = own if turn == 0 else turn - (turn <= own)
            if steps[offsets[anchor]] > until or steps[offsets[anchor + 1] - 1] < since:
                continue
            stop = _known(anchored, anchor, until)
            if steps[stop - 1] >= since:
                if count < out.shape[1]:
                    out[0, count], out[1, count] = places[trial], offsets[own + 1]
                    out[2, count], out[3, count] = anchor, stop
                count += 1
        count -= count == first + 1
    return count


@helper
def _known(anchored: Anchored, anchor: int, until: int) -> int:
    """The place after an anchor's last vector up to the step `until`."""
    first, stop = anchored.offsets[anchor], anchored.offsets[anchor + 1]
    return first + count_below(anchored.steps[first:stop], until + 1)


def association_cosines(anchored: Anchored, trials: Trials, gallery: int, keep: float) -> Floats:
    """(3, columns): with the moving average, the best of the gallery, and the newest of it."""
    found = np.empty((3, len(trials.query)))
    averages = anchored.vectors[anchored.rows[anchored.offsets[:-1]]]
    _associate(anchored, trials, gallery, keep, averages, anchored.offsets[:-1] + 1, found)
    return found


@kernel
def _associate(
    anchored: Anchored,
    trials: Trials,
    gallery: int,
    keep: float,
    averages: Singles,
    reached: Ints,
    found: Floats,
) -> None:
    vectors, rows = anchored.vectors, anchored.rows
    for column in range(len(trials.query)):
        anchor, stop = trials.anchor[column], trials.stop[column]
        for place in range(reached[anchor], stop):
            blend(averages[anchor], vectors[rows[place]], keep)
        reached[anchor], query, best = stop, vectors[rows[trials.query[column]]], -1.0
        for place in range(max(stop - gallery, anchored.offsets[anchor]), stop):
            found[2, column] = newest = cosine(vectors[rows[place]], query)
            best = max(best, newest)
        found[0, column], found[1, column] = cosine(averages[anchor], query), best


def link_scores(anchored: Anchored, trials: Trials, gallery: int) -> Floats:
    """(query lengths, columns). A query that its anchor cuts short stands in for longer ones."""
    found = np.empty((QUERY, len(trials.query)))
    _link(anchored, trials, gallery, found)
    return found


@kernel
def _link(anchored: Anchored, trials: Trials, gallery: int, found: Floats) -> None:
    for column in range(len(trials.query)):
        stop, total, count = trials.stop[column], 0.0, 0
        known = anchored.rows[max(stop - gallery, anchored.offsets[trials.anchor[column]]) : stop]
        for length in range(QUERY):
            place = trials.query[column] + length
            if place < trials.query_stop[column]:
                total += resemblance(anchored.vectors, known, anchored.rows[place])
                count += 1
            found[length, column] = total / count
