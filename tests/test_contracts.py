"""What every tracker promises, on seeded scenes with every fault and a careless labeller."""

import copy

import numpy as np
import pytest
from support import rough_scene

import earmark
from earmark.detections import Detections
from earmark.tracking.registry import TRACKERS

pytestmark = [
    pytest.mark.parametrize("seed", range(12)),
    pytest.mark.parametrize("tracker", TRACKERS),
]


CAP = 6  # above the number of names that `proofread` gives, and below or above the animals'


@pytest.fixture
def track(tracker, seed):
    """With a cap for every other seed, and always for the tracker that needs one."""
    cap = CAP if seed % 2 or tracker == "pool" else None
    config = earmark.TrackerConfig(tracker=tracker, max_tracks=cap)
    return lambda detections: earmark.track_detections(detections, config)


def proofread(seed):
    """Detections with corrections, some of them named, and at random, so that names conflict."""
    rng, d = np.random.default_rng(seed), rough_scene(seed).detections
    copied = np.flatnonzero(rng.random(len(d)) < 0.08)
    rows = np.sort(np.r_[np.arange(len(d)), copied])
    is_user = np.diff(rows, prepend=-1) == 0
    frames, names = d.frame_idx[rows], np.full(len(rows), -1)
    for frame in np.unique(frames[is_user]):
        users = np.flatnonzero(is_user & (frames == frame))
        names[users] = np.maximum(rng.permutation(np.arange(-3, 5))[: len(users)], -1)
    ids = np.arange(len(rows))
    links = np.where(is_user & (rng.random(len(rows)) < 0.5), ids - 1, -1)
    points = d.points[rows] + rng.normal(0, 0.3, (len(rows), 1, 2))
    return d.take(rows, points=points, is_user=is_user, tracks=names, ids=ids, corrects=links)


def test_every_row_gets_an_answer_and_the_input_is_untouched(track, tracker, seed):
    d = proofread(seed)
    before = copy.deepcopy(vars(d))
    result = track(d)
    for name, column in before.items():
        np.testing.assert_array_equal(getattr(d, name), column)
    assert result.ids.shape == result.scores.shape == (len(d),)
    is_distance = tracker == "classic" and d.n_nodes == 1  # its score is minus the distance
    assert ((is_distance | (result.scores >= 0)) & (result.scores <= 1 + 1e-9)).all()
    assert (result.scores[result.ids < 0] == 0).all()
    assert set(result.ids) - {-1} == set(range(len(result.names)))


def test_a_track_holds_one_detection_a_frame(track, seed):
    d = proofread(seed)
    result = track(d)
    counted = (result.ids >= 0) & ~result.is_replaced
    slots = list(zip(d.frame_idx[counted], result.ids[counted], strict=True))
    assert len(set(slots)) == len(slots) > len(d) / 8


def test_a_cap_holds_whatever_a_person_named(tracker, seed):
    d = proofread(seed)
    for cap, rows in ((5, d), (1 + seed % 3, d.replace(tracks=-1))):
        config = earmark.TrackerConfig(tracker=tracker, max_tracks=cap)
        assert 0 < len(earmark.track_detections(rows, config).names) <= cap


def test_given_names_stay(track, seed):
    d = proofread(seed)
    result, named = track(d), d.tracks >= 0
    assert (result.ids[named] >= 0).all()
    assert result.names[result.ids[named]].tolist() == d.tracks[named].tolist()


def test_the_order_of_storage_decides_nothing(track, seed):
    d = proofread(seed)
    d = d.take(np.arange(len(d)), points=np.round(d.points / 3) * 3)  # so that many edges tie
    order = np.argsort(d.frame_idx + np.random.default_rng(seed).random(len(d)))
    result, shuffled = track(d), track(d.take(order))
    assert shuffled.ids.tolist() == result.ids[order].tolist()
    assert shuffled.scores.tolist() == result.scores[order].tolist()


def test_old_tracks_on_predictions_decide_nothing(track, seed):
    d = rough_scene(seed).detections
    stale = d.take(np.arange(len(d)), tracks=np.random.default_rng(seed).integers(0, 5, len(d)))
    assert track(stale).ids.tolist() == track(d).ids.tolist()


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_wild_numbers_harm_nothing(track, seed):
    rng, d = np.random.default_rng(seed), rough_scene(seed).detections
    columns = [d.points.copy(), d.scores.copy(), d.point_scores.copy(), d.vectors.astype(float)]
    for column in columns:
        wild = rng.random(column.shape) < 0.03
        column[wild] = rng.choice([np.nan, np.inf, -np.inf, 1e300, -9e11, 0], wild.sum())
    points, scores, point_scores, vectors = columns
    result = track(
        Detections(d.frame_idx, points, scores=scores, point_scores=point_scores, vectors=vectors)
    )
    assert np.isfinite(result.scores).all()
    assert (result.ids >= 0).any()
