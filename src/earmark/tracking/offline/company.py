"""What the other animals say about one: how near they are, and how the camera moves."""

import numpy as np

from earmark.arrays import Floats, Ints, spans
from earmark.geometry.neighbours import near_pairs
from earmark.tracking.offline.bodies import Bodies, Plane
from earmark.tracking.offline.chains import Chains

_ALONE = 2.0  # body sizes from which a neighbour makes no difference
_LONGEST_BRIDGE = 32  # frames over which an unseen animal is taken to go straight
_CLEAR_SHARE = 0.7  # of the pull on both its rows, which an obvious link must have
_CAMERA_ROUNDS = 4


def obvious_chains(bodies: Bodies, frames: Ints) -> Chains:
    """The links between consecutive `frames` (each row's, counted from 0) that have no rival."""
    at, n = bodies.centres, len(frames)
    tails, heads = _near(at, frames + 1, bodies.sizes, at, frames)
    pull = 1 / (abs(at[tails] - at[heads]) ** 2 + 1e-12)
    rivalry = np.maximum(np.bincount(tails, pull, n)[tails], np.bincount(heads, pull, n)[heads])
    is_clear, before = pull > _CLEAR_SHARE * rivalry, np.full(n, -1)
    before[heads[is_clear]] = tails[is_clear]
    return Chains.of(before, np.ones(n, bool))


def clearances(bodies: Bodies, frames: Ints, chains: Chains) -> Floats:
    """Body sizes from each row to the nearest other animal, even one that it hides."""
    at, (tails, heads) = bodies.centres, chains.links()
    unseen = frames[heads] - frames[tails] - 1
    unseen[unseen > _LONGEST_BRIDGE] = 0
    when = spans(frames[tails] + 1, frames[tails] + 1 + unseen)
    tails, heads = np.repeat(tails, unseen), np.repeat(heads, unseen)
    progress = (when - frames[tails]) / (frames[heads] - frames[tails])

    seen = np.flatnonzero(chains.is_linked)
    order = np.argsort(np.r_[frames[seen], when], kind="stable")
    others = np.r_[at[seen], at[tails] + progress * (at[heads] - at[tails])][order]
    rows, found = _near(at, frames, _ALONE * bodies.sizes, others, np.r_[frames[seen], when][order])
    is_other = np.r_[seen, tails][order][found] != rows
    rows, found, nearest = rows[is_other], found[is_other], np.full(len(at), _ALONE)
    np.minimum.at(nearest, rows, abs(at[rows] - others[found]) / bodies.sizes[rows])
    return nearest


def steadied(bodies: Bodies, frames: Ints, chains: Chains) -> Plane:
    """The centres, less the motion that all animals share, as far as the others' predicts each."""
    at, (tails, heads) = bodies.centres, chains.links()
    heads = heads[frames[heads] - frames[tails] == 1]
    steps, when = at[heads] - at[chains.before[heads]], frames[heads]
    if not steps.any():
        return at

    def summed(values: Floats) -> Floats:
        return np.bincount(when, values, frames[-1] + 1).astype(float)

    shared, scale = np.zeros(frames[-1] + 1, complex), bodies.sizes[heads] ** -2
    for _ in range(_CAMERA_ROUNDS):  # a mean that discounts outliers
        errors = abs(steps - shared[when]) ** 2 * scale
        weights = scale / (2 + errors / (np.median(errors) + 1e-12))
        total = summed(weights * steps.real) + 1j * summed(weights * steps.imag)
        shared = total / (summed(weights) + 1e-30)
    others = (total[when] - weights * steps) / (summed(weights)[when] - weights + 1e-12)
    fit = (weights * (others.conj() * steps).real).sum()
    trust = np.clip(fit / ((weights * abs(others) ** 2).sum() + 1e-30), 0, 1)
    return at - trust * np.cumsum(shared)[frames]


def _near(
    at: Plane, frames: Ints, reach: Floats, others: Plane, other_frames: Ints
) -> tuple[Ints, Ints]:
    every = np.arange(frames[-1] + 2)
    boxes = [np.column_stack([z.real, z.imag, z.real, z.imag]) for z in (at, others)]
    offsets = np.searchsorted(frames, every), np.searchsorted(other_frames, every)
    return near_pairs(offsets[0], boxes[0], reach, offsets[1], boxes[1])
