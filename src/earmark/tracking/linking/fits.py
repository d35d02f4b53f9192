"""How well a tracklet fits into one of the known animals, and which tracklet to settle next."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Record, Records
from earmark.geometry import boxes
from earmark.geometry.search import count_below
from earmark.jit import helper, kernel
from earmark.tracking.appearance.score import GALLERY, QUERY, link_score
from earmark.tracking.linking.evidence import Evidence, reach, separation
from earmark.tracking.mot.similarity import is_point

SAME_PLACE = 0.3  # body sizes
_MOST_CONFLICTS = 0.05  # of a tracklet's frames may hold another detection of the animal

# Why a fit is acceptable, best first.
SHARED, NEAR, ALIKE, LONG, UNFIT = range(5)
_AGREES, _UNKNOWN, _DISAGREES = range(3)

FIT = np.dtype(
    [
        ("kind", "i8"),
        ("looks", "i8"),
        ("is_far", "i8"),  # on some frame, the animal is over a body size away
        ("cost", "f8"),  # of the worst junction, where the animal and the tracklet take turns
        ("gap", "i8"),  # of the longest
        ("is_near", "i8"),  # every junction is within the distance gate
        ("before", "i8"),  # the animal's rows on either side, which bound what can change the fit
        ("after", "i8"),
    ]
)

CHOICE = np.dtype([("animal", "i8"), ("count", "i8"), ("lead", "f8"), ("is_stale", "i8")])


class Stretches(NamedTuple):
    """Lists of rows, end to end. The second two are the same for just the clear rows."""

    rows: Ints
    offsets: Ints
    clear: Ints
    clear_offsets: Ints


@helper
def is_same_animal(e: Evidence, a: int, b: int) -> bool:
    """Whether two rows of a frame are one animal, detected twice."""
    first, second = boxes.load(e.extents[a]), boxes.load(e.extents[b])
    if not (is_point(first) or is_point(second)):
        first, second = boxes.at_least(first, 1.0), boxes.at_least(second, 1.0)
        if 2 * boxes.intersection(first, second) >= min(boxes.area(first), boxes.area(second)):
            return True
    return separation(e, a, b) < SAME_PLACE * e.scales[0].body


@kernel
def refit(
    e: Evidence,
    tracklets: Stretches,
    waiting: Ints,
    fits: Records,
    choices: Records,
    animal: int,
    rows: Ints,
    clear: Ints,
    first: int,
    last: int,
) -> None:
    """Fit the `waiting` tracklets to an animal, which has gained rows from `first` to `last`."""
    for place in range(len(waiting)):
        fit, index = fits[place, animal], waiting[place]
        if waiting[place] >= 0 and fit.before <= last and first <= fit.after:
            own = tracklets.rows[tracklets.offsets[index] : tracklets.offsets[index + 1]]
            seen = tracklets.clear[
                tracklets.clear_offsets[index] : tracklets.clear_offsets[index + 1]
            ]
            _fit(e, own, seen, rows, clear, fit)
            choices[place].is_stale = True


@helper
def _fit(e: Evidence, own: Ints, seen: Ints, rows: Ints, clear: Ints, fit: Record) -> None:
    scales, place = e.scales[0], count_below(rows, own[0])
    place -= place > 0 and e.frames[rows[place - 1]] == e.frames[own[0]]
    fit.before = previous = rows[place - 1] if place else -1
    fit.after, fit.cost, fit.gap, fit.is_near, fit.is_far = len(e.frames), -math.inf, 0, True, False
    shared, conflicts, was_own = 0, 0, False
    for row in own:
        while place < len(rows) and e.frames[rows[place]] < e.frames[row]:
            if was_own:
                _join(e, previous, rows[place], fit)
            previous, place, was_own = rows[place], place + 1, False
        if place < len(rows) and e.frames[rows[place]] == e.frames[row]:
            if not is_same_animal(e, row, rows[place]):
                conflicts += 1
                fit.is_far |= separation(e, row, rows[place]) > scales.body
            if conflicts > _MOST_CONFLICTS * len(own):
                fit.kind = UNFIT
                return
            shared += 1
        else:
            if previous >= 0 and not was_own:
                _join(e, previous, row, fit)
            previous, was_own = row, True
    if place < len(rows) and e.frames[rows[place]] == e.frames[own[-1]]:
        place += 1
    if place < len(rows):
        fit.after = rows[place]
        if was_own:
            _join(e, previous, rows[place], fit)

    fit.looks = _looks(
        e, seen, clear[: count_below(clear, own[0])], clear[count_below(clear, own[-1]) :]
    )
    if shared == len(own):
        fit.kind, fit.cost = SHARED, 0.0
    elif fit.is_near or fit.looks == _AGREES:
        fit.kind = NEAR if fit.is_near else ALIKE
    else:
        fit.kind = LONG if fit.looks == _UNKNOWN and len(own) > scales.buffer else UNFIT


@helper
def _join(e: Evidence, earlier: int, later: int, fit: Record) -> None:
    """The cost is minus the log density of a Gaussian with the gate at three deviations."""
    scales, gap, distance = (
        e.scales[0],
        e.steps[later] - e.steps[earlier],
        separation(e, earlier, later),
    )
    radius = reach(scales.body, scales.speed, gap)
    fit.is_near &= distance <= radius or gap > scales.ungated
    cost = 4.5 * (distance / scales.body) ** 2 + math.log(gap)
    if radius < math.inf:
        radius = min(radius, scales.arena)
        cost = 4.5 * (distance / radius) ** 2 + 2 * math.log(radius)
    fit.cost, fit.gap = max(fit.cost, cost), max(fit.gap, gap)


@helper
def _looks(e: Evidence, own: Ints, before: Ints, after: Ints) -> int:
    total, count, length = 0.0, 0, QUERY
    for gallery, query in ((before, own), (own, after)):
        if len(gallery) and len(query):
            total += link_score(e.vectors, gallery[-GALLERY:], query[:QUERY])
            count, length = count + 1, min(length, len(query))
    if not count or e.margins[length] == math.inf:
        return _UNKNOWN
    return _AGREES if total / count >= e.thresholds[length] else _DISAGREES


@kernel
def most_constrained(tracklets: Stretches, waiting: Ints, fits: Records, choices: Records) -> int:
    """The place of a tracklet with no fit, or else with one, or else with the clearest best."""
    chosen, top = -1, (0, 0.0, 0, 0)
    for place in range(len(waiting)):
        index, choice = waiting[place], choices[place]
        if index < 0:
            continue
        if choice.is_stale:
            _choose(fits[place], choice)
        first, stop = tracklets.offsets[index], tracklets.offsets[index + 1]
        urgency = (-min(choice.count, 2), choice.lead, stop - first, -tracklets.rows[first])
        if chosen < 0 or urgency > top:
            chosen, top = place, urgency
    return chosen


@helper
def _choose(fits: Records, choice: Record) -> None:
    best = second = -1
    choice.count, choice.lead, choice.is_stale = 0, math.inf, False
    for animal in range(len(fits)):
        if fits[animal].kind != UNFIT:
            choice.count += 1
            if best < 0 or _order(fits[animal]) < _order(fits[best]):
                best, second = animal, best
            elif second < 0 or _order(fits[animal]) < _order(fits[second]):
                second = animal
    choice.animal = best
    if second >= 0 and _order(fits[best])[:3] == _order(fits[second])[:3]:
        choice.lead = fits[second].cost - fits[best].cost


@helper
def _order(fit: Record) -> tuple[int, int, int, float, int]:
    return fit.kind, fit.looks, fit.is_far, fit.cost, fit.gap
