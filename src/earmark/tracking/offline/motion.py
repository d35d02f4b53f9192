"""A Kalman filter for a point that rests, walks and darts, and the evidence for joining two.

The point is a complex number. Its velocity fades and is kicked at random (Ornstein-Uhlenbeck),
which looks the same backwards in time, so one filter serves both directions. The kicks come in a
few strengths, the *gaits*. After each step the gaits' estimates collapse into one (GPB1).
"""

import math

import numpy as np

from earmark.arrays import Record
from earmark.jit import helper

GAITS = 4
LONGEST_GAP = 256  # steps. Longer gaps count as this long: by then motion says little.
_TAIL = 6  # Student's degrees of freedom. `_density` spells out the power that this gives.
_TINY = 1e-35  # keeps a chance from rounding to nothing in single precision

# A fit to a video's usual steps knows nothing of its freaks, such as a dropped frame or a pose
# turned head to tail. So any step may, by this chance, be a leap with this variance in units.
_LEAP_CHANCE, _LEAP = 0.003, 0.03

# One detection of the point. `unit` is the square of the length that motion is measured in.
SIGHTING = np.dtype([("at", "c16"), ("noise", "f4"), ("unit", "f4")])

# What one side of a track says about a moment. The velocity points the way that the filter ran.
# After a single sighting `is_new` is 1, and the velocity's variance is that of each gait.
BELIEF = np.dtype(
    [("at", "c16"), ("velocity", "c8"), ("gaits", "f4", GAITS)]
    + [(name, "f4") for name in ("xx", "xv", "vv", "unit", "is_new")],
    align=True,
)

# What a gap does: the share of the velocity that is travelled and kept, the chance that the gait
# holds, and the (co)variances that each gait adds.
_PASSAGE = np.dtype(
    [(name, "f8") for name in ("travel", "kept", "hold")]
    + [(name, "f8", GAITS) for name in ("xx", "xv", "vv")]
)

# How the point moves: each gait's share of the time and variance of velocity, the share of
# detections that stray, the factor on their noise, and how much harder a fast point is kicked.
LAW = np.dtype(
    [("gaps", _PASSAGE, LONGEST_GAP + 1), ("shares", "f8", GAITS), ("speeds", "f8", GAITS)]
    + [(name, "f8") for name in ("stray_share", "stray_noise", "haste")]
)


@helper
def squared(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@helper
def begin(law: Record, seen: Record, belief: Record) -> None:
    """Fill in `belief` from a single sighting."""
    belief.at, belief.velocity, belief.unit, belief.is_new = seen.at, 0j, seen.unit, 1.0
    belief.xx, belief.xv, belief.vv = seen.noise, 0.0, 0.0
    for gait in range(GAITS):
        belief.gaits[gait] = law.shares[gait]


@helper
def advance(law: Record, before: Record, gap: int, seen: Record, belief: Record) -> float:
    """Fill in `belief` from the one `before` and a sighting. Returns that sighting's density."""
    passage, unit = law.gaps[gap], (before.unit + seen.unit) / 2
    at = before.at + passage.travel * before.velocity
    vigour = unit + law.haste * squared(before.velocity)
    off = seen.at - at
    miss, total, pull, push, xx, xv, vv = squared(off), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for gait in range(GAITS):
        prior, pxx, pxv, pvv = _predict(law, passage, before, gait, vigour)
        chance = 0.0
        for share, noise in (
            (1 - law.stray_share, 1.0 * seen.noise),
            (law.stray_share, law.stray_noise * seen.noise),
        ):
            weight, inverse = prior * share * _density(miss, pxx + noise), 1 / (pxx + noise)
            gain_x, gain_v = pxx * inverse, pxv * inverse
            chance, pull, push = chance + weight, pull + weight * gain_x, push + weight * gain_v
            xx += weight * gain_x * (noise + gain_x * miss / 2)
            xv += weight * gain_v * (noise + gain_x * miss / 2)
            vv += weight * (pvv - gain_v * pxv + gain_v * gain_v * miss / 2)
        belief.gaits[gait] = chance + _TINY
        total += chance
    for gait in range(GAITS):
        belief.gaits[gait] *= 1 / (total + GAITS * _TINY)
    pull, push = pull / total, push / total
    belief.at, belief.velocity = at + pull * off, passage.kept * before.velocity + push * off
    belief.xx, belief.xv = xx / total - pull * pull * miss / 2, xv / total - pull * push * miss / 2
    belief.vv, belief.unit, belief.is_new = vv / total - push * push * miss / 2, unit, 0.0
    return total


@helper
def meet(law: Record, tail: Record, gap: int, head: Record) -> float:
    """The density of `head`'s position if it continues `tail`, times the odds that its velocity
    does. The two were filtered towards each other, as in the two-filter smoother."""
    passage, unit = law.gaps[gap], (tail.unit + head.unit) / 2
    off = head.at - tail.at - passage.travel * tail.velocity
    turn = -head.velocity - passage.kept * tail.velocity
    pace = (squared(tail.velocity) + squared(head.velocity)) / max(2 - tail.is_new - head.is_new, 1)
    miss, total, by_chance = squared(off), 0.0, 0.0
    for gait in range(GAITS):
        prior, xx, xv, vv = _predict(law, passage, tail, gait, unit + law.haste * pace)
        xx, xv, vv = xx + head.xx, xv - head.xv, vv + head.vv
        weight = prior * head.gaits[gait] / law.shares[gait] * _density(miss, xx)
        if not head.is_new:
            slope, surprise = xv / xx, (_TAIL + miss / xx) / (_TAIL + 2)
            left = max(vv - slope * xv, 1e-6 * vv)  # rounding must not make it negative
            weight *= _density(squared(turn - slope * off), left * surprise)
            usual = unit * law.speeds[gait] + head.vv
            by_chance += law.shares[gait] * _density(squared(head.velocity), usual)
        total += weight
    leap = _LEAP_CHANCE * _density(squared(head.at - tail.at), _LEAP * unit * gap)
    return leap + (total if head.is_new else total / by_chance)


@helper
def _predict(
    law: Record, passage: Record, belief: Record, gait: int, unit: float
) -> tuple[float, float, float, float]:
    """After a gap: the chance of a gait, and the (co)variances of position and velocity in it."""
    travel, kept, share = passage.travel, passage.kept, law.shares[gait]
    vv = belief.vv + belief.is_new * unit * law.speeds[gait]
    xv = belief.xv + travel * vv
    return (
        share + passage.hold * (belief.gaits[gait] - share),
        belief.xx + travel * (belief.xv + xv) + unit * passage.xx[gait],
        kept * xv + unit * passage.xv[gait],
        kept * kept * vv + unit * passage.vv[gait],
    )


@helper
def _density(miss: float, variance: float) -> float:
    """Student's t in the plane, at the squared distance `miss` from its centre."""
    inverse = 1 / (_TAIL * variance + miss)
    ratio = _TAIL * variance * inverse
    return _TAIL / (2 * math.pi) * inverse * ratio * ratio * ratio
