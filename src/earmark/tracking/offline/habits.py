"""Fitting a cue's law of motion, and its detector's noise, to a sample of the video's tracks."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, records, spans
from earmark.jit import kernel
from earmark.tracking.offline import motion
from earmark.tracking.offline.bodies import Plane
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.motion import GAITS, LONGEST_GAP

_STRETCHES, _STRETCH = 40, 100  # the sample: so many runs of so many rows
_FARTHEST = 64  # rows ahead that the fit must also predict, so that it suits gaps
_ROUNDS = 7
_FIRST_STRIDE = 0.7  # of the search, in the logarithm of a parameter
_PRIOR_SPREAD = 2.0  # about the starting values: it decides only where the video is silent
_GROWTH_SCALE = 0.2  # puts `growth` on the footing of the other parameters
_STILL = 1e-6  # the least variance of a step, in units


class Cue(NamedTuple):
    """Something about each row that changes little from one frame to the next."""

    at: Plane
    units: Floats  # the square of the length that it is measured in
    blur: Floats  # a variance that it is known to have
    flaws: Floats  # (rows, 2): low score and contortion, which may add to the noise
    clearances: Floats  # body sizes to the nearest animal
    weight: float  # how much of its evidence is believed


class Habits(NamedTuple):
    """Logarithms, but for the powers. Variances are in units, and times in steps."""

    speed: float = -1.0  # the variance of the velocity in a middling gait
    noise: float = -2.0  # the variance of a detection
    memory: float = 2.0  # the time over which velocity fades
    shuffle: float = -2.0  # the variance of a step that leaves no velocity, relative to `speed`
    spread: float = 1.5  # the ratio of `speed` from one gait to the next
    shuffle_spread: float = -0.5  # and that of `shuffle`
    rarity: float = 0.5  # how much rarer each gait is than the one below
    stay: float = 2.5  # how long a gait lasts
    growth: float = 0.0  # the power of the gap by which variances outgrow the model's
    haste: float = -3.0  # how much the kicks grow with the square of the speed, relative to `speed`
    stray_odds: float = -4.0  # that a detection is far off
    stray_noise: float = 3.0  # the noise that this adds, relative to the usual
    contact_noise: float = 0.0  # the same for lying on another animal
    contact_range: float = -1.0  # the clearance at which half of that is left
    score_power: float = 0.0  # these two turn the flaws into the logarithm of a noise
    contortion_power: float = 0.0


_LOWEST = Habits(-9, -6, -1, -7, 0.5, -3, -1, 0, -2.5, -8, -6, 1, -3, -3, 0, 0)
_HIGHEST = Habits(5, 1, 5, 4, 3.5, 1, 3, 5, 5, 1, -2, 6, 6, 1, 6, 4)


class Sample(NamedTuple):
    """Runs of linked rows, end to end."""

    rows: Ints
    times: Ints
    follows: Bools  # whether a row continues the one before it
    ahead: Ints  # a later place in the same run, or -1


def sample_of(chains: Chains, times: Ints) -> Sample:
    rows = chains.in_order()
    if len(rows) > _STRETCHES * _STRETCH:
        starts = np.linspace(0, len(rows) - _STRETCH, _STRETCHES).astype(np.int64)
        rows = rows[spans(starts, starts + _STRETCH)]
    follows = chains.before[rows] == np.r_[-2, rows][:-1]
    run, places = np.cumsum(~follows), np.arange(len(rows))
    ahead = places + np.resize(np.geomspace(2, _FARTHEST, 7).astype(np.int64), len(rows))
    is_in_run = follows & (np.append(run, -1)[np.minimum(ahead, len(rows))] == run)
    return Sample(rows, times[rows], follows, np.where(is_in_run, ahead, -1))


def fit(cue: Cue, sample: Sample) -> Habits:
    """The habits under which the sample is most likely."""
    rows = sample.rows
    cue = Cue(
        cue.at[rows], cue.units[rows], cue.blur[rows], cue.flaws[rows], cue.clearances[rows], 1
    )
    steps = (abs(np.diff(cue.at)) ** 2 / cue.units[1:])[sample.follows[1:]]
    usual = np.minimum(steps, np.quantile(steps, 0.9)).mean() / 2 if len(steps) else 0.01
    shift = np.zeros(len(Habits._fields))
    shift[:2] = math.log(usual + _STILL)  # `speed` and `noise` start from the usual step
    start, beliefs = Habits() + shift, records(len(cue.at) + 1, motion.BELIEF)

    def cost(values: Floats) -> float:
        habits = Habits(*values)
        prior = (((values - start) / _PRIOR_SPREAD) ** 2).sum() / 2
        return prior - _log_likelihood(law_of(habits), sightings(cue, habits), sample, beliefs)

    return Habits(*_minimise(cost, start, _LOWEST + shift, _HIGHEST + shift))


def sightings(cue: Cue, habits: Habits) -> Records:
    seen = np.empty(len(cue.at), motion.SIGHTING)
    closeness = (1 + (cue.clearances / math.exp(habits.contact_range)) ** 2) ** -2
    noise = np.exp(habits.noise + (cue.flaws @ habits[-2:]).clip(-10, 10))
    seen["noise"] = cue.blur + cue.units * noise * (1 + math.exp(habits.contact_noise) * closeness)
    seen["at"], seen["unit"] = cue.at, cue.units
    return seen


def law_of(habits: Habits) -> Records:
    """One LAW."""
    h, law = Habits(*np.exp(habits)), np.zeros(1, motion.LAW)
    gap, gait = np.arange(LONGEST_GAP + 1.0)[:, None], np.arange(GAITS) - 1
    law["speeds"] = h.speed * h.spread**gait
    law["shares"] = h.rarity**-gait / (h.rarity**-gait).sum()
    law["stray_share"], law["stray_noise"] = h.stray_odds / (1 + h.stray_odds), 1 + h.stray_noise

    law["haste"] = h.haste / h.speed
    gaps, lost = law["gaps"][0], -np.expm1(-gap / h.memory)
    variance = law["speeds"] * np.maximum(gap, 1) ** (_GROWTH_SCALE * habits.growth)
    wander = h.memory**2 * (2 * gap / h.memory - 2 * lost - lost**2)
    gaps["travel"], gaps["kept"] = h.memory * lost[:, 0], 1 - lost[:, 0]
    gaps["hold"] = np.exp(-gap[:, 0] / h.stay)
    gaps["xx"] = variance * (wander + h.shuffle * h.shuffle_spread**gait * gap)
    gaps["xv"] = variance * h.memory * lost**2
    gaps["vv"] = variance * lost * (2 - lost)
    return law


def _minimise(cost: Callable[[Floats], float], best: Floats, low: Floats, high: Floats) -> Floats:
    """A compass search, whose strides grow where they succeed and shrink where they fail."""
    least, strides = cost(best), np.full(len(best), _FIRST_STRIDE)
    for axis in list(range(len(best))) * _ROUNDS:
        for stride in (strides[axis], -strides[axis]):
            trial = best.copy()
            trial[axis] = min(max(best[axis] + stride, low[axis]), high[axis])
            if trial[axis] != best[axis] and (value := cost(trial)) < least:
                best, least, strides[axis] = trial, value, 1.5 * stride
                break
        else:
            strides[axis] *= 0.4
    return best


@kernel
def _log_likelihood(laws: Records, seen: Records, sample: Sample, beliefs: Records) -> float:
    law, times, total = laws[0], sample.times, 0.0
    for row in range(len(seen)):
        if not sample.follows[row]:
            motion.begin(law, seen[row], beliefs[row])
            continue
        for earlier, later, into in ((row - 1, row, row), (row, sample.ahead[row], len(seen))):
            if later >= 0:
                gap = min(times[later] - times[earlier], LONGEST_GAP)
                density = motion.advance(law, beliefs[earlier], gap, seen[later], beliefs[into])
                total += math.log(density)
    return total
