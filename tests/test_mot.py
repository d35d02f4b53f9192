"""The seven MOT trackers against plain versions, and their shared life cycle on known answers."""

import numpy as np
import pytest
import reference
from support import SHAPE, rough_scene, track

import earmark
from earmark.detections import Detections
from earmark.simulation.scene import Scenario, simulate
from earmark.tracking.order import left_to_right
from earmark.tracking.registry import MOT_TRACKERS

FOR_ALL = [
    {},
    {"preset": "paper"},
    {"kalman": "xysr", "track_buffer": 3, "nsa": True},
    {"similarity": "oks", "min_hits": 3},
    {"similarity": "centroid", "min_hits": 1},
    {"box_padding": 0.0, "track_buffer": 0, "min_hits": 2},
]
FOR_ONE = [
    ("bytetrack", {"similarity": "centroid", "duplicate_similarity": 0.4, "fuse_score": False}),
    (
        "bytetrack",
        {"track_high_threshold": 0.8, "track_low_threshold": 0.4, "low_stage_min_similarity": 0.1},
    ),
    ("deepsort", {"gallery_budget": 4, "appearance_threshold": 0.4}),
    ("strongsort", {"mc_lambda": 1, "appearance_threshold": 0.4, "adaptive_ema": True}),
    ("botsort", {"proximity_threshold": 0.1, "appearance_threshold": 0.2}),
    ("ocsort", {"use_byte": True, "delta_t": 6, "inertia": 1}),
    ("deepocsort", {"aw_off": True, "appearance_threshold": 0.3, "rescue_min_similarity": 0.02}),
    ("deepocsort", {"w_assoc_emb": 2, "aw_param": 0.1, "appearance_threshold": 0.3}),
]
CASES = [(name, settings) for name in MOT_TRACKERS for settings in FOR_ALL] + FOR_ONE


def run(name, detections, **overrides):
    tracker = earmark.build_mot_tracker(earmark.MOTParams.for_tracker(name, **overrides))
    tracker.prepare(detections)
    return tracker, tracker.track_detections(detections)


def assert_plain(name, d, **settings):
    d = left_to_right(d.take(d.frame_idx % 17 < 15, frames=()))[0]  # some frames are absent
    tracker, tracks = run(name, d, **settings)
    ids, scores = reference.TRACKERS[name](tracker.params, tracker.record()).run(d)
    assert tracks.ids.tolist() == ids.tolist()
    np.testing.assert_allclose(tracks.scores, scores, atol=1e-9)
    return tracker.record()


@pytest.mark.parametrize(
    ("case", "name", "settings"), [(n, *c) for n, c in enumerate(CASES)], ids=str
)
def test_it_equals_a_plain_version_in_a_crush(case, name, settings):
    if "appearance_threshold" in earmark.MOTParams.read_by(name):
        settings = {"appearance_threshold": 0.4} | settings
    for seed in (case, case + 5):
        assert_plain(name, rough_scene(seed, frames=25, animals=6, room=1.3).detections, **settings)


@pytest.mark.parametrize("name", ["deepsort", "strongsort", "botsort", "deepocsort"])
def test_it_equals_a_plain_version_with_calibrated_looks(name):
    d = rough_scene(3, frames=120, animals=5, room=3, misses=0.02, missing_nodes=0.05).detections
    assert assert_plain(name, d)["appearance"]["enabled"]


def test_a_crowd_lists_only_its_near_pairs():
    tracker, tracks = run(
        "ocsort",
        simulate(Scenario(animals=500, frames=8, room=1.2, misses=0.02)).detections,
        min_hits=1,
    )
    assert tracks.ids.max() > 300
    assert tracker._state.now[0].n_pairs < 10 * 500
    assert 0 < tracker._state.now[0].n_columns < 250


def one_animal(frames, scores=1.0, poses=None):
    poses = [SHAPE] * len(frames) if poses is None else poses
    return Detections(frames, poses, scores=scores)


def test_confirmation_labels_the_first_detections_too():
    assert track(one_animal([0, 1, 2]), min_hits=3).ids.tolist() == [0, 0, 0]
    assert track(one_animal([0, 1]), min_hits=3).ids.tolist() == [-1, -1]


@pytest.mark.parametrize(("missed", "later"), [(30, 0), (31, 1), (10**12, 1)])
def test_a_lost_track_waits_for_the_buffer_and_no_longer(missed, later):
    frames = [0, 1, 2, 3 + missed, 4 + missed]
    assert track(one_animal(frames)).ids.tolist() == [0, 0, 0, later, later]


@pytest.mark.parametrize(("score", "track_id"), [(0.3, 0), (0.5, 0), (0.1, -1)])
def test_a_low_score_continues_a_track(score, track_id):
    result = track(one_animal(range(5), [1, 1, score, 1, 1]))
    assert result.ids.tolist() == [0, 0, track_id, 0, 0]


def test_a_faint_detector_is_judged_by_its_own_scores(caplog):
    faint = one_animal(range(5), 0.3)
    assert (track(faint).ids == 0).all()
    assert (track(faint, mot_params={"preset": "paper"}).ids == -1).all()
    assert "too low to start a track" in caplog.text
    assert (track(faint, mot_params={"preset": "paper", "score_mode": "none"}).ids == 0).all()


def test_a_two_node_animal_turns_through_an_axis_on_one_track():
    angles = np.radians(np.arange(-20, 21, 2))
    poses = [np.outer([-30, 30], [np.cos(a), np.sin(a)]) for a in angles]
    result = track(one_animal(range(len(poses)), poses=poses))
    assert (result.ids == 0).all()
    assert result.scores.min() > 0.7


def test_a_pose_that_shrinks_to_one_node_keeps_its_track():
    poses = np.array([np.add(3 * SHAPE, (2 * t, 0)) for t in range(20)])
    poses[8:13, 1:] = np.nan
    assert (track(one_animal(range(20), poses=poses)).ids == 0).all()


def test_a_threshold_of_zero_matches_at_any_distance():
    jumpy = one_animal(range(4), poses=[SHAPE, SHAPE, SHAPE + 5000, SHAPE + 5000])
    assert track(jumpy).ids.tolist() == [0, 0, 1, 1]
    assert track(jumpy, min_match_similarity=0).ids.tolist()[:3] == [0, 0, 0]
