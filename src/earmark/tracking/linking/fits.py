"""How well a tracklet fits into one of the known animals."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Record, Records
from earmark.geometry import boxes
from earmark.geometry.search import count_below
from earmark.jit import helper, kernel
from earmark.tracking.appearance.score import QUERY, link_score
from earmark.tracking.linking.evidence import Evidence, reach, separation
from earmark.tracking.mot.similarity import is_point

SAME_PLACE = 0.3  # body sizes
_MOST_SEARCHED = 5_000  # detections, for those that show an animal clearly
_MOST_CONFLICTS = 0.05  # of a tracklet's frames may hold another detection of the animal

# Why a fit is acceptable, best first.
SHARED, NEAR, ALIKE, LONG, UNFIT = range(5)
_AGREES, _UNKNOWN, _DISAGREES = range(3)

FIT = np.dtype(
    [
        ("kind", "i1"),
        ("looks", "i1"),
        ("is_far", "?"),  # on some frame, the animal is over a body size away
        ("is_near", "?"),  # every junction is within the distance gate
        ("gap", "f4"),  # of the longest junction, where the animal and the tracklet take turns
        ("cost", "f8"),  # of the worst one
    ]
)

# A tracklet's best animal or -1, its number of fits up to 2, and the best one's lead in cost.
CHOICE = np.dtype([("animal", "i8"), ("count", "i8"), ("lead", "f8")])


class Board(NamedTuple):
    """Tracklets and animals are spans of `rows`."""

    rows: Ints
    tracklets: Ints  # (tracklets, 2)
    animals: Ints  # (animals, 3): with the end of the room that each has to grow in
    fits: Records  # FIT: (tracklets, animals)
    choices: Records  # CHOICE
    found: Ints  # (2, GALLERY): working memory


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
def refit(e: Evidence, board: Board, tracklets: Ints, first: int, stop: int) -> None:
    """Fit some tracklets to the animals from `first` to `stop`, and renew their choices."""
    for index in tracklets:
        own = board.rows[board.tracklets[index, 0] : board.tracklets[index, 1]]
        for animal in range(first, stop):
            rows = board.rows[board.animals[animal, 0] : board.animals[animal, 1]]
            _fit(e, own, rows, board.found, board.fits[index, animal])
        _choose(board.fits[index], board.choices[index])


@helper
def _fit(e: Evidence, own: Ints, rows: Ints, found: Ints, fit: Record) -> None:
    """On a frame that both have, it is the animal's detection that takes its turn."""
    scales, place = e.scales[0], count_below(rows, own[0])
    place -= place > 0 and e.frames[rows[place - 1]] == e.frames[own[0]]
    before, previous = rows[:place], rows[place - 1] if place else -1
    fit.cost, fit.gap, fit.is_near, fit.is_far = -math.inf, 0, True, False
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
    if place < len(rows) and was_own:
        _join(e, previous, rows[place], fit)

    fit.looks = _looks(e, before, own, rows[place + (not was_own) :], found)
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
    distance = 0.0 if math.isnan(distance) else distance  # a pose with no node may be anywhere
    radius = reach(scales.body, scales.speed, gap)
    fit.is_near &= distance <= radius or gap > scales.ungated
    cost = 4.5 * (distance / scales.body) ** 2 + math.log(gap)
    if radius < math.inf:
        radius = min(radius, scales.arena)
        cost = 4.5 * (distance / radius) ** 2 + 2 * math.log(radius)
    fit.cost, fit.gap = max(fit.cost, cost), max(fit.gap, gap)


@helper
def _looks(e: Evidence, before: Ints, own: Ints, after: Ints, found: Ints) -> int:
    total, count, length = 0.0, 0, QUERY
    for earlier, later in ((before, own), (own, after)):
        if e.vectors.shape[1]:
            query = found[0, : _find_clear(e, later, 1, found[0, :QUERY])]
            gallery = found[1, : _find_clear(e, earlier, -1, found[1])]
            score = link_score(e.vectors, gallery, query)
            if not math.isnan(score):
                total, count, length = total + score, count + 1, min(length, len(query))
    if not count or e.margins[length] == math.inf:
        return _UNKNOWN
    return _AGREES if total / count >= e.thresholds[length] else _DISAGREES


@helper
def _find_clear(e: Evidence, rows: Ints, direction: int, found: Ints) -> int:
    """Fill `found` from the start of `rows`, or else from their end. Returns how far it got."""
    count = 0
    for place in range(min(len(rows), _MOST_SEARCHED)):
        row = rows[place if direction > 0 else -1 - place]
        if e.is_clear[row]:
            found[count], count = row, count + 1
            if count == len(found):
                break
    return count


@helper
def _choose(fits: Records, choice: Record) -> None:
    best = second = -1
    choice.count, choice.lead = 0, math.inf
    for animal in range(len(fits)):
        if fits[animal].kind != UNFIT:
            choice.count = min(choice.count + 1, 2)
            if best < 0 or _order(fits[animal]) < _order(fits[best]):
                best, second = animal, best
            elif second < 0 or _order(fits[animal]) < _order(fits[second]):
                second = animal
    choice.animal = best
    if second >= 0 and _order(fits[best])[:3] == _order(fits[second])[:3]:
        choice.lead = fits[second].cost - fits[best].cost


@helper
def _order(fit: Record) -> tuple[int, int, bool, float, float]:
    return fit.kind, fit.looks, fit.is_far, fit.cost, fit.gap
