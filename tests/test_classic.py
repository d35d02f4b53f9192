"""The classic tracker against a plain one, and the cases that the plain one leaves open."""

import numpy as np
import pytest
from classic_reference import classic as plain
from classic_reference import greedy
from classic_support import at, classic, scene
from support import SHAPE, links, rough_scene

import earmark
from earmark.geometry.greedy import solve_greedily
from earmark.geometry.matching import new_matcher
from earmark.tracking.classic.settings import SUITED, Settings
from earmark.tracking.classic.tracker import ClassicTracker

PAIRS = [(features, score) for features, scores in SUITED.items() for score in scores]
STYLES = [
    ("fixed_window", "mean", "hungarian"),
    ("fixed_window", "robust_quantile", "greedy"),
    ("local_queues", "max", "hungarian"),
    ("local_queues", "mean", "greedy"),
]


def assert_as_plain(d, **options):
    config = earmark.TrackerConfig(**options)
    result, (ids, scores) = earmark.track_detections(d, config), plain(d, config)
    assert links(result.ids).tolist() == links(ids).tolist()
    np.testing.assert_allclose(result.scores, scores, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(("candidates", "reduction", "matching"), STYLES)
@pytest.mark.parametrize(("features", "score"), PAIRS)
def test_every_feature_and_score(features, score, candidates, reduction, matching):
    made = scene(len(features + score), vector_length=6, masks=features == "masks")
    d = made.masks or made.detections
    d = d.replace(vectors=made.detections.vectors * d.scores[:, None])  # not of unit length
    assert_as_plain(
        d,
        **{"features": features, "scoring_method": score, "candidates_method": candidates},
        **{"scoring_reduction": reduction, "track_matching_method": matching},
        **{"window_size": 3, "oks_stddev": 0.05, "robust_best_instance": 0.7},
    )


@pytest.mark.parametrize(("score", "scale"), [("oks", None), ("euclidean_dist", 6)])
def test_blending_in_appearance(score, scale):
    assert_as_plain(
        scene(vector_length=6, vector_noise=1, hiding=0.2).detections,
        **{"features": "keypoints", "scoring_method": score, "candidates_method": "fixed_window"},
        **{"appearance_weight": 0.3, "euclidean_scale": scale, "oks_stddev": 0.025},
    )


@pytest.mark.parametrize("matching", ["hungarian", "greedy"])
@pytest.mark.parametrize(("features", "score"), [PAIRS[0], PAIRS[3], PAIRS[5]])
def test_a_crowd_is_matched_as_if_all_pairs_were_scored(features, score, matching):
    hiding = 0.3 if score == "euclidean_dist" else 0  # newcomers, far from any free track
    d = scene(frames=10, animals=30, misses=hiding / 3, hiding=hiding).detections
    assert_as_plain(
        d,
        **{"features": features, "scoring_method": score, "candidates_method": "fixed_window"},
        **{"window_size": 2, "oks_stddev": 0.05, "track_matching_method": matching},
    )


@pytest.mark.parametrize("features", ["keypoints", "centroids", "bboxes"])
def test_a_crowd_costs_only_its_near_pairs(features):
    d = scene(frames=3, animals=400, misses=0).detections
    config = earmark.TrackerConfig(features=features)
    tracker = ClassicTracker(config, Settings.of(config, d.n_nodes), d.n_nodes)
    assert tracker.track(d, d.frames).ids.max() == 399
    assert tracker._state.now[0].n_pairs < 20 * 400


@pytest.mark.parametrize("seed", range(5))
def test_greedy_matching_takes_the_best_pair_first(seed):
    gains, matcher = np.random.default_rng(seed).random((6, 4)), new_matcher().with_room(24, 6, 4)
    pairs = matcher.pairs[:24]
    (pairs.left, pairs.right), pairs.gain = np.indices((6, 4)).reshape(2, -1), gains.ravel()
    solve_greedily(matcher, 24, 6)
    chosen = {divmod(pair, 4) for pair in matcher.lefts.pair[:6] if pair >= 0}
    assert chosen == set(zip(*greedy(-gains), strict=True))


def test_the_cap_leaves_the_least_confident_untracked_and_deletes_nothing():
    d = at([[(0, 0), (100, 0), (200, 0)]] * 2, scores=[0.2, 0.9, 0.8] * 2)
    result = classic(d, max_tracks=2)
    assert result.ids.tolist() == [-1, 0, 1] * 2
    assert not result.is_removed.any()


def test_a_user_instance_goes_first_for_a_place_under_the_cap():
    d = at([[(0, 0), (300, 0)]], scores=[0.9, np.nan], is_user=[False, True])
    assert classic(d, max_tracks=1).ids.tolist() == [-1, 0]


@pytest.mark.parametrize("matching", ["hungarian", "greedy"])
@pytest.mark.parametrize("features", ["keypoints", "bboxes"])
def test_scores_of_zero_are_decided_by_distance(features, matching):
    """The two pass each other, so that neither storage nor left and right can tell them apart."""
    d = at([[(90 * t, 0), (500 - 90 * t, 300)] for t in range(7)])
    result = classic(d, features=features, track_matching_method=matching)
    assert result.ids.tolist() == [0, 1] * 7
    assert result.scores[2:].max() < 1e-12


def test_poses_without_an_area_are_decided_by_distance():
    d = at([[(5 * t, 0), (30 - 5 * t, 50)] for t in range(7)], shape=[(0, 0), (20, 0)])
    assert classic(d).ids.tolist() == [0, 1] * 7


def test_a_blend_without_vectors_is_decided_by_distance():
    vectors = np.full((8, 2), np.nan)
    vectors[:2] = np.eye(2)
    d = at([[(90 * t, 0), (250 - 90 * t, 300)] for t in range(4)], vectors=vectors)
    assert classic(d, appearance_weight=0.5).ids.tolist() == [0, 1] * 4


def test_a_track_that_strayed_still_expects_its_animal_where_it_left():
    both, false = [[(0, 0), (300, 0)]] * 3, [[(-900, 0), (300, 0)]] * 8
    assert classic(at([*both, *false, [], [(60, 0)]]), max_tracks=2).ids[-1] == 0


@pytest.mark.parametrize(("gap", "last"), [(5, 0), (6, 1), (5000, 1)])
@pytest.mark.parametrize("stride", [1, 4])
def test_the_window_counts_steps_whether_or_not_they_are_stored(gap, last, stride):
    d = at({stride * t: [(0, 0)] for t in (0, 1, 2, 3, 3 + gap)})
    assert classic(d).ids.tolist() == [0, 0, 0, 0, last]
    assert classic(d, candidates_method="local_queues").ids.tolist() == [0] * 5


def test_a_pose_too_small_to_start_a_track_does_not_hold_its_animal_back():
    d = at([[(t, 0)] for t in range(4)])
    d.points[0, 1:] = np.nan
    assert classic(d, min_new_track_points=1).ids.tolist() == [-1, 0, 0, 0]


def test_only_entries_with_more_than_min_match_points_count():
    d = at([[(0, 0)], [(10, 0)], [(30, 0)]])
    d.points[1, 1] = np.nan
    assert classic(
        d, features="bboxes", scoring_method="euclidean_dist", min_match_points=2
    ).scores[2] == pytest.approx(-30 * 2**0.5)


def test_distances_go_by_the_shared_nodes():
    d = at([[(0, 0)], [(3, 4)]])
    d.points[0, 0] = np.nan
    result = classic(d, scoring_method="euclidean_dist")
    assert result.ids.tolist() == [0, 0]
    assert result.scores[1] == pytest.approx(-5 * len(SHAPE) ** 0.5)  # as if all had moved so


def test_poses_with_no_node_in_common_go_by_their_centres():
    d = at([[(0, 0)], [(0, 0)]])
    d.points[0, 1:] = d.points[1, [0, 2]] = np.nan
    result = classic(d, scoring_method="euclidean_dist")
    assert result.ids.tolist() == [0, 0]
    assert result.scores[1] == pytest.approx(-np.hypot(*SHAPE[0]))


def test_an_empty_pose_takes_no_track():
    d = at([[(0, 0)], [(np.nan, np.nan)], [(1, 0)]])
    assert classic(d, max_tracks=1).ids.tolist() == [0, -1, 0]


def test_a_missing_vector_starts_a_track_or_under_a_cap_goes_by_distance(caplog):
    vectors = [(1, 0), (0, 1), (np.nan, np.nan), (np.nan, np.nan)]
    d = at([[(0, 0), (5, 300)], [(9, 0), (0, 300)]], vectors=vectors)
    assert classic(d, features="embeddings").ids.tolist() == [0, 1, 3, 2]
    assert "no re-identification vector" in caplog.text
    capped = classic(d, features="embeddings", max_tracks=2)
    assert (capped.ids.tolist(), capped.scores.tolist()) == ([0, 1, 0, 1], [1, 1, 0, 0])


def test_queues_that_can_never_match_do_not_pile_up():
    d = at([[(0, 0)]] * 200, vectors=np.full((200, 2), np.nan))
    config = earmark.TrackerConfig(features="embeddings")
    tracker = ClassicTracker(config, Settings.of(config, d.n_nodes), d.n_nodes)
    assert tracker.track(d, d.frames).ids.max() == 199
    assert tracker._state.now[0].n_slots <= config.window_size + 1


def test_linking_joins_what_the_window_lost():
    d = at({t: [(t, 0), (t, 300)] for t in (*range(20), *range(30, 50))})
    assert classic(d).ids.max() == 3
    result = classic(d, link_tracklets=True, mot_params={"body_size": 33})
    assert result.ids.tolist() == [0, 1] * 40
    assert result.record["linking"]["n_merges"] == 2
    assert result.record["calibration"]["body_size"] == 33


CONNECT = {"post_connect_single_breaks": True, "tracking_target_instance_count": 2}


def broken(comeback):
    """One animal is away for too long for the window, and comes back at `comeback`."""
    return [[(0, 0), (0, 300)]] * 12 + [[(0, 300)]] * 8 + [[comeback, (0, 300)]] * 3


@pytest.mark.parametrize(("comeback", "track"), [((-30, 0), 0), ((-900, 0), 2)])
def test_a_break_is_connected_only_within_reach(comeback, track):
    assert classic(at(broken(comeback)), **CONNECT).ids[-6:].tolist() == [track, 1] * 3


def test_connecting_takes_no_untracked_pose_for_a_track():
    frames = broken((-30, 0))
    frames[:12] = [[(0, 0), (0, 300), (np.nan, np.nan)]] * 12
    ids = classic(at(frames), **CONNECT).ids
    assert (ids[:3].tolist(), ids[-2:].tolist()) == ([0, 1, -1], [0, 1])


def test_a_passing_false_detection_does_not_stop_connecting():
    frames = broken((-30, 0))
    frames[2] = [(0, 0), (0, 300), (700, 700)]
    assert classic(at(frames), **CONNECT).ids[-2:].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("cover", "count", "removed"),
    [(0, 2, [0, 0, 1, 1]), (0.5, 2, [0, 1, 0, 1]), (0.5, 3, [0, 1, 0, 0]), (0.5, 4, [0, 0, 0, 0])],
)
def test_culling_takes_repeats_first_and_no_more_than_it_must(cover, count, removed):
    d = at([[(0, 0), (4, 0), (200, 0), (400, 0)]], scores=[0.9, 0.8, 0.5, 0.4])
    before = classic(
        d,
        tracking_pre_cull_to_target=1,
        tracking_target_instance_count=count,
        tracking_pre_cull_iou_threshold=cover,
    )
    after = classic(d, tracking_clean_instance_count=count, tracking_clean_iou_threshold=cover)
    for result in (before, after):
        assert result.is_removed.tolist() == removed
        assert result.ids[~result.is_removed].tolist() == list(range(count))


def test_culling_spares_user_instances_and_what_they_correct():
    d = at([[(0, 0), (1, 0), (200, 0), (400, 0)]], is_user=[False, True, True, False])
    assert classic(d, tracking_clean_instance_count=1).is_removed.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options",
    [
        {"max_tracks": 3, "min_match_points": 2, "min_new_track_points": 1},
        {"features": "centroids", "track_matching_method": "greedy", **CONNECT},
        {"use_kalman": True, "max_tracks": 3, "kf_init_frame_count": 4, "features": "bboxes"},
        {"use_kalman": True, "max_tracks": 3, "kf_track_features": "keypoints"},
        {
            "scoring_method": "cosine_sim",
            "tracking_clean_instance_count": 3,
            "link_tracklets": True,
        },
    ],
    ids=str,
)
def test_the_contracts_hold_in_every_mode_on_wild_numbers(seed, options):
    rng, d = np.random.default_rng(seed), rough_scene(seed, frames=20, nodes=3 + seed).detections
    points = np.round(d.points / 3) * 3  # so that many scores tie
    wild = rng.random(points.shape) < 0.02
    points[wild] = rng.choice([np.nan, np.inf, 1e300, -9e11, 0], wild.sum())
    d, order = d.replace(points=points), np.argsort(d.frame_idx + rng.random(len(d)))
    result, shuffled = classic(d, **options), classic(d.take(order), **options)
    assert shuffled.ids.tolist() == result.ids[order].tolist()
    assert np.isfinite(result.scores).all()
    assert set(result.ids) - {-1} == set(range(len(result.names))) != set()
    assert not len(d.replace(tracks=result.ids).repeated_track_frames())
