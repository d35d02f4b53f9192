"""Fitting a cue's law of motion, and its detector's noise, to a sample of the video's tracks."""

import math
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


_HABITS = np.dtype([(name, "f8") for name in Habits._fields])
_LOWEST = Habits(-9, -6, -1, -7, 0.5, -3, -1, 0, -2.5, -8, -6, 1, -3, -3, 0, 0)
_HIGHEST = Habits(5, 1, 5, 4, 3.5, 1, 3, 5, 5, 1, -2, 6, 6, 1, 6, 4)


class Sample(NamedTuple):
    """Runs of linked rows, end to end."""

    rows: Ints
    times: Ints
    follows: Bools  # whether a row continues the one before it
    ahead: Ints  # a later place in the same run, or -1


class _Search(NamedTuple):
    """The search is compiled, since a short video's time would otherwise go on its many calls."""

    start: Floats  # these five have a number for each habit
    low: Floats
    high: Floats
    strides: Floats
    values: Floats  # those being tried, and in the end the best
    habits: Records  # the same memory, as one _HABITS
    laws: Records  # working memory: one LAW,
    seen: Records  # and a SIGHTING and a BELIEF for each row
    beliefs: Records
    longest: int  # no gap in the sample has more steps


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
    cue = _of_rows(cue, rows)
    steps = (abs(np.diff(cue.at)) ** 2 / cue.units[1:])[sample.follows[1:]]
    usual = np.minimum(steps, np.quantile(steps, 0.9)).mean() / 2 if len(steps) else 0.01
    shift = np.zeros(len(Habits._fields))
    shift[:2] = math.log(usual + _STILL)  # `speed` and `noise` start from the usual step
    search = _Search(
        start=Habits() + shift,
        low=_LOWEST + shift,
        high=_HIGHEST + shift,
        strides=np.full(len(shift), _FIRST_STRIDE),
        values=(values := Habits() + shift),
        habits=values.view(_HABITS, np.recarray),
        laws=records(1, motion.LAW),
        seen=records(len(rows), motion.SIGHTING),
        beliefs=records(len(rows) + 1, motion.BELIEF),
        longest=min(int(np.ptp(sample.times)) if len(rows) else 0, LONGEST_GAP),
    )
    _minimise(search, cue, sample)
    return Habits(*values.tolist())


def sightings(cue: Cue, habits: Habits) -> Records:
    seen = records(len(cue.at), motion.SIGHTING)
    _fill_sightings(_of_rows(cue, np.arange(len(seen))), _as_record(habits), seen)
    return seen


def law_of(habits: Habits) -> Records:
    """One LAW."""
    laws = records(1, motion.LAW)
    _fill_law(_as_record(habits), LONGEST_GAP, laws)
    return laws


def _as_record(habits: Habits) -> Records:
    return np.array(habits, float).view(_HABITS, np.recarray)


def _of_rows(cue: Cue, rows: Ints) -> Cue:
    """A copy in the one layout that the kernel is compiled for."""
    return Cue(
        cue.at[rows], cue.units[rows], cue.blur[rows], cue.flaws[rows], cue.clearances[rows], 1.0
    )


@kernel
def _minimise(s: _Search, cue: Cue, sample: Sample) -> None:
    """A compass search, whose strides grow where they succeed and shrink where they fail."""
    least = _cost(s, cue, sample)
    for turn in range(_ROUNDS * len(s.values)):
        axis = turn % len(s.values)
        best = s.values[axis]
        for stride in (s.strides[axis], -s.strides[axis]):
            s.values[axis] = min(max(best + stride, s.low[axis]), s.high[axis])
            cost = least if s.values[axis] == best else _cost(s, cue, sample)
            if cost < least:
                least, s.strides[axis] = cost, 1.5 * stride
                break
        else:
            s.values[axis], s.strides[axis] = best, 0.4 * s.strides[axis]


@kernel
def _cost(s: _Search, cue: Cue, sample: Sample) -> float:
    prior = 0.0
    for axis in range(len(s.values)):
        prior += ((s.values[axis] - s.start[axis]) / _PRIOR_SPREAD) ** 2 / 2
    _fill_law(s.habits, s.longest, s.laws)
    _fill_sightings(cue, s.habits, s.seen)
    return prior - _log_likelihood(s.laws, s.seen, sample, s.beliefs)


@kernel
def _fill_sightings(cue: Cue, habits: Records, seen: Records) -> None:
    h = habits[0]
    reach, contact_noise = math.exp(h.contact_range), math.exp(h.contact_noise)
    for row in range(len(seen)):
        closeness = (1 + (cue.clearances[row] / reach) ** 2) ** -2
        flaws = cue.flaws[row, 0] * h.score_power + cue.flaws[row, 1] * h.contortion_power
        noise = math.exp(h.noise + min(max(flaws, -10.0), 10.0))
        seen[row].noise = cue.blur[row] + cue.units[row] * noise * (1 + contact_noise * closeness)
        seen[row].at, seen[row].unit = cue.at[row], cue.units[row]


@kernel
def _fill_law(habits: Records, longest: int, laws: Records) -> None:
    """For gaps of up to `longest` steps."""
    h, law = habits[0], laws[0]
    odds, total = math.exp(h.stray_odds), 0.0
    law.stray_share, law.stray_noise = odds / (1 + odds), 1 + math.exp(h.stray_noise)
    law.haste = math.exp(h.haste - h.speed)
    for gait in range(GAITS):
        law.speeds[gait] = math.exp(h.speed + h.spread * (gait - 1))
        total += math.exp(-h.rarity * gait)
    for gait in range(GAITS):
        law.shares[gait] = math.exp(-h.rarity * gait) / total

    memory, stay, shuffle_spread = math.exp(h.memory), math.exp(h.stay), math.exp(h.shuffle_spread)
    least_shuffle = math.exp(h.shuffle - h.shuffle_spread)
    for gap in range(longest + 1):
        passage, lost, shuffle = law.gaps[gap], -math.expm1(-gap / memory), least_shuffle
        passage.travel, passage.kept, passage.hold = memory * lost, 1 - lost, math.exp(-gap / stay)
        growth = max(gap, 1) ** (_GROWTH_SCALE * h.growth)
        wander = memory**2 * (2 * gap / memory - 2 * lost - lost**2)
        for gait in range(GAITS):
            variance = law.speeds[gait] * growth
            passage.xx[gait] = variance * (wander + shuffle * gap)
            passage.xv[gait] = variance * memory * lost**2
            passage.vv[gait] = variance * lost * (2 - lost)
            shuffle *= shuffle_spread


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
