"""The whole-video tracker's parts, each against a referee."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import multivariate_t

from earmark.arrays import records
from earmark.detections import Detections
from earmark.simulation.body import body_plan, outline_masks, placed
from earmark.tracking.offline import habits, motion
from earmark.tracking.offline.bodies import Bodies, bodies_of
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.company import clearances, steadied
from earmark.tracking.offline.flow import cheapest_flow
from earmark.tracking.offline.looks import lasting_features


def herd(paths):
    """Bodies of size 40, frames and true chains, from (frames, animals) of x + iy."""
    n, animals = paths.size, paths.shape[1]
    bodies = Bodies(paths.ravel(), np.zeros(n), [], np.full(n, 40.0), np.zeros(n), None)
    chains = Chains.of(np.maximum(np.arange(n) - animals, -1), np.ones(n, bool))
    return bodies, np.arange(n) // animals, chains


def scatter(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


@pytest.mark.parametrize("seed", range(20))
def test_the_flow_costs_what_a_linear_program_finds(seed):
    rng, nodes, most = np.random.default_rng(seed), 25, seed % 6 + 1
    sources = np.r_[np.arange(nodes - 1), rng.integers(0, nodes - 1, 70)]
    hops = np.r_[np.ones(nodes - 1, int), rng.integers(1, 6, 70)]
    targets, costs = np.minimum(sources + hops, nodes - 1), rng.normal(0.7, 1, len(hops))
    rooms = rng.integers(1, 3, len(hops))
    balance = (sources == np.c_[:nodes]) * 1.0 - (targets == np.c_[:nodes])
    bounds = [(0, room) for room in rooms]
    best = linprog(costs, balance[:1], [most], balance[1:-1], np.zeros(nodes - 2), bounds)
    flows = cheapest_flow(sources, targets, costs, rooms, most)
    assert not (balance[1:-1] @ flows).any()
    assert ((flows >= 0) & (flows <= rooms)).all()
    assert flows @ costs == pytest.approx(best.fun)


@pytest.mark.parametrize("gap", [1, 5])
def test_with_one_gait_the_filter_is_kalmans(gap):
    plain = habits.Habits(spread=0, shuffle_spread=0, haste=-60, stray_odds=-60)
    law, rng = habits.law_of(plain).view(np.recarray)[0], np.random.default_rng(gap)
    seen, beliefs = records(8, motion.SIGHTING), records(8, motion.BELIEF)
    seen.at, seen.noise, seen.unit = scatter(rng, 8).cumsum(), 0.5, 1.0

    # The referee takes a thousand small steps for each of the filter's.
    speed, memory, shuffle = np.exp([plain.speed, plain.memory, plain.shuffle])
    dt = gap / 1000
    move = np.array([[1, dt], [0, 1 - dt / memory]])
    kick = dt * speed * np.diag([shuffle, 2 / memory])
    state, spread = np.array([seen.at[0], 0]), np.diag([0.5, speed])
    motion.begin(law, seen[0], beliefs[0])
    for row in range(1, 8):
        for _ in range(1000):
            state, spread = move @ state, move @ spread @ move.T + kick
        off, variance = seen.at[row] - state[0], spread[0, 0] + 0.5
        expected = multivariate_t(shape=variance * np.eye(2), df=6).pdf([off.real, off.imag])
        gain = spread[0] / variance
        state, spread = state + gain * off, spread - np.outer(gain, spread[0])
        density = motion.advance(law, beliefs[row - 1], gap, seen[row], beliefs[row])
        assert density == pytest.approx(expected, rel=0.01)
        assert [beliefs.at[row], beliefs.velocity[row]] == pytest.approx(state, abs=0.01)


@pytest.mark.parametrize("jitter", [0.5, 3.0])
def test_the_fit_finds_the_detectors_jitter(jitter):
    rng = np.random.default_rng(0)
    paths = 0.05 * scatter(rng, 1000, 3).cumsum(0).cumsum(0) + jitter * scatter(rng, 1000, 3)
    bodies, frames, chains = herd(paths)
    flaws, clearances = np.zeros((3000, 2)), np.full(3000, 2.0)
    cue = habits.Cue(bodies.centres, bodies.sizes**2, bodies.blur, flaws, clearances, 1)
    fitted = habits.fit(cue, habits.sample_of(chains, frames))
    noise = habits.sightings(cue, fitted)["noise"]
    assert np.sqrt(noise.mean()) == pytest.approx(jitter, rel=0.25)


def test_missing_nodes_move_neither_centre_nor_axis():
    rng = np.random.default_rng(0)
    poses = 40 * placed(body_plan(9)[2], *rng.uniform(0, 7, (3, 2000)))
    partial = np.where(rng.random((2000, 9, 1)) < 0.15, np.nan, poses)
    whole, parts = (bodies_of(Detections(np.arange(2000), p), 40) for p in (poses, partial))
    assert abs(parts.centres - whole.centres).max() < 1.5
    assert abs(np.nanmean(partial, 1) - poses.mean(1)).max() > 6
    turned = parts.outlines[0].at / whole.outlines[0].at  # the usual shape may point any way
    assert abs(turned / turned.mean() - 1).max() < 0.1


def test_a_masks_long_axis_follows_its_heading():
    heading, middle = np.linspace(0, 6, 30), np.full(30, 1.0)
    masks = outline_masks(middle, middle, heading, 60, 128)
    corners = np.tile([[30.0, 30.0], [90.0, 90.0]], (30, 1, 1))
    bodies = bodies_of(Detections(np.arange(30), corners, masks=masks), 60)
    assert abs(np.angle(bodies.outlines[1].at / np.exp(2j * heading))).max() < 0.05
    assert abs(bodies.centres - (60 + 60j)).max() < 1


def test_the_cameras_shake_is_taken_out_and_nothing_else():
    rng = np.random.default_rng(0)
    paths = 300 * scatter(rng, 12) + 0.3 * scatter(rng, 200, 12).cumsum(0)
    assert abs(np.diff(steadied(*herd(paths)).reshape(paths.shape) - paths, axis=0)).max() < 0.2
    steady = steadied(*herd(paths + 10 * scatter(rng, 200, 1))).reshape(paths.shape)
    assert abs(np.diff(steady - paths, axis=0)).max() < 1


def test_an_unseen_animal_still_counts_as_company():
    bodies, *_ = herd(np.array([[0, -60 + 10j, 0, 0, 60 + 10j]]))
    chains = Chains.of(np.array([-1, -1, 0, 2, 1]), np.ones(5, bool))
    found = clearances(bodies, np.array([0, 0, 1, 2, 2]), chains)
    assert found == pytest.approx(np.array([60.83, 60.83, 10, 60.83, 60.83]) / 40, abs=0.001)


def test_the_lasting_feature_is_found_among_louder_ones():
    rng = np.random.default_rng(0)
    *_, chains = herd(np.zeros((500, 4)))
    features, animal = rng.normal(0, 1, (2000, 10)).astype(np.float32), np.arange(2000) % 4
    features[:, 3] = 0.3 * animal + rng.normal(0, 0.03, 2000)
    (found,) = lasting_features(features, np.ones(2000, bool), chains, 3)
    assert abs(np.corrcoef(found.real, animal)[0, 1]) > 0.98
