"""Kalman mode against pykalman. A distance score shows where the tracker expected an animal."""

import numpy as np
import pytest
from classic_support import at, classic
from pykalman import KalmanFilter
from support import SHAPE

import earmark

KALMAN = {"use_kalman": True, "tracking_target_instance_count": 2}
BY_DISTANCE = KALMAN | {"scoring_method": "euclidean_dist"}


def walk(frames=20):
    rng = np.random.default_rng(0)
    return SHAPE + np.arange(frames)[:, None, None] * (6, 2) + rng.normal(0, 0.5, (frames, 3, 2))


def expected(seen):
    """What pykalman predicts for each step from the 11th on, having been fitted to the first 10."""
    n = seen.shape[1]
    model = KalmanFilter(
        np.kron(np.eye(n), [[1, 1], [0, 1]]),
        np.kron(np.eye(n), [[1, 0]]),
        initial_state_mean=np.column_stack([seen[0], seen[1] - seen[0]]).ravel(),
        em_vars=["transition_covariance", "observation_covariance", "initial_state_covariance"],
    ).em(seen[:10], n_iter=20)
    means = model.filter(np.ma.masked_invalid(seen))[0][9:-1]
    return means[:, ::2] + means[:, 1::2]


def scores(poses, stride=1, **options):
    d = earmark.Detections(np.arange(len(poses)) * stride, poses)
    return classic(d, **BY_DISTANCE | options).scores


def distances(a, b):
    return np.linalg.norm(a - b, axis=(1, 2))


@pytest.mark.parametrize("stride", [1, 3])
@pytest.mark.parametrize("nodes", [(0, 1, 2), (0, 2)])
def test_a_pose_moves_halfway_to_its_predicted_centroid(stride, nodes):
    poses = walk()
    centroids = poses[:, nodes].mean(axis=1)
    moved = poses[9:-1] + (expected(centroids) - centroids[9:-1])[:, None] / 2
    found = scores(poses, stride, kf_node_indices=nodes)
    np.testing.assert_allclose(found[10:], -distances(moved, poses[10:]), rtol=1e-6)


def test_each_node_moves_towards_its_own_prediction():
    poses = walk()
    ahead = expected(poses.reshape(20, 6)).reshape(-1, 3, 2)
    found = scores(poses, kf_track_features="keypoints", kf_prediction_blend=0.25)
    moved = 0.75 * poses[9:-1] + 0.25 * ahead
    np.testing.assert_allclose(found[10:], -distances(moved, poses[10:]), rtol=1e-5)


@pytest.mark.parametrize("lost_from", [0, 12])
def test_a_missing_node_does_not_blind_the_filter_to_the_others(lost_from):
    poses = walk(60)
    poses[15:] -= np.arange(45)[:, None, None] * (0.5, 0)  # it slows down
    poses[lost_from:, 1] = np.nan
    found = scores(poses, kf_track_features="keypoints", kf_prediction_blend=1)
    assert -found[40:].mean() < 4  # a filter that coasts is 30 off by then, and none at all 10


def test_a_detection_outside_the_gate_does_not_bend_the_course():
    poses = walk()
    poses[13] += 300
    centroids = poses.mean(axis=1)
    seen = np.where(np.arange(20)[:, None] == 13, np.nan, centroids)
    moved = poses[9:-1] + (expected(seen) - centroids[9:-1])[:, None] / 2
    np.testing.assert_allclose(scores(poses)[10:], -distances(moved, poses[10:]), rtol=1e-6)


def test_a_stale_filter_is_dropped_and_later_fitted_anew():
    d = at({t: [(6 * t, 0)] for t in (*range(15), *range(22, 40))})
    options = {"features": "centroids", "candidates_method": "local_queues", "window_size": 1}
    found = classic(d, **KALMAN | options).scores
    assert found[10:].round().tolist() == [-3] * 5 + [-48] + [-6] * 10 + [-3] * 7


def test_animals_that_cross_keep_their_course():
    d = at([[(10 * t, 0), (305 - 10 * t, 2)] for t in range(30)])
    options = {"features": "centroids", "window_size": 1}
    assert classic(d, **options).ids[-2:].tolist() == [1, 0]
    assert classic(d, **KALMAN | options).ids.tolist() == [0, 1] * 30


def test_a_track_that_shows_too_little_is_tracked_without_a_filter():
    poses = walk()
    poses[:, 1:] = np.nan
    assert scores(poses).tolist() == scores(poses, use_kalman=False).tolist()


def test_nodes_beyond_the_skeleton(caplog):
    assert (
        scores(walk(), kf_node_indices="0, 7").tolist()
        == scores(walk(), kf_node_indices=0).tolist()
    )
    assert "nodes are 0 to 2" in caplog.text
    with pytest.raises(earmark.EarmarkError, match="Name some of those"):
        scores(walk(), kf_node_indices="7")
