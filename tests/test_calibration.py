import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import rough_scene

from earmark.detections import Detections
from earmark.tracking.calibration import calibrate, confidences, steps


def plain_survey(d):
    """The spacing and the strides along anchors, from all pairs."""
    size = np.maximum(d.boxes[:, 2:] - d.boxes[:, :2], 1)
    centres = (d.boxes[:, :2] + d.boxes[:, 2:]) / 2
    frames = [np.flatnonzero((d.frame_idx == t) & (d.n_visible > 0)) for t in d.frames]
    nearest, has_duplicate = [], np.zeros(len(d), bool)
    for rows in frames:
        low, high = centres[rows] - size[rows] / 2, centres[rows] + size[rows] / 2
        shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(-1)
        same = shared > np.minimum.outer(*[size[rows].prod(1)] * 2) / 2
        has_duplicate[rows] = same.sum(1) > 1
        nearest += (
            np.where(same, np.inf, cdist(*[centres[rows]] * 2)).min(1, initial=np.inf).tolist()
        )
    spacing = np.median([gap for gap in nearest if gap < np.inf])

    chains = {row: [] for row in range(len(d))}
    for before, after in zip(frames, frames[1:], strict=False):  # noqa: RUF007
        gaps = cdist(centres[before], centres[after])
        for i, j in np.argwhere(gaps < spacing / 2):
            rivals = np.r_[np.delete(gaps[i], j), np.delete(gaps[:, j], i)]
            is_clear = ((rivals >= 2 * gaps[i, j]) & (rivals > gaps[i, j])).all()
            if is_clear and not has_duplicate[[before[i], after[j]]].any():
                chains[after[j]] = [*chains.pop(before[i]), gaps[i, j]]
    return spacing, [chain for chain in chains.values() if len(chain) >= 9]


@pytest.mark.parametrize("seed", range(8))
def test_spacing_and_motion_equal_a_search_of_all_pairs(seed):
    d = rough_scene(seed, animals=(5, 40)[seed // 4], room=4, misses=0.02).detections
    spacing, anchors = plain_survey(d)
    found = calibrate(d)
    assert found.nn_distance == pytest.approx(spacing)
    assert found.n_anchors == len(anchors) > 0
    expected = np.quantile(np.concatenate(anchors), [0.95, 0.99])
    assert [found.step_p95, found.step_p99] == pytest.approx(expected)
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    assert found.score_quantiles == pytest.approx(np.quantile(d.scores[d.n_visible > 0], shares))


def walkers(frames, speed=1.0, apart=(0,), pose=((0, 0),)):
    places = [np.add(pose, (speed * t, y)) for t in frames for y in apart]
    return Detections(np.repeat(frames, len(apart)), places)


@pytest.mark.parametrize(
    ("detections", "size", "source"),
    [
        (walkers(range(20), pose=((0, 0), (30, 40))), 50, "measured"),
        (walkers(range(20), speed=5), 40, "motion"),
        (walkers(range(20), speed=0.1), 16, "motion"),
        (walkers(range(20), speed=5, apart=(0, 30)), 30, "motion"),
        (walkers(range(3), apart=(0, 70)), 70, "nn_distance"),
        (walkers(range(3)), 50, "default"),
    ],
)
def test_body_size_falls_back_in_order(detections, size, source):
    found = calibrate(detections)
    assert (found.body_size, found.body_size_source) == (pytest.approx(size), source)
    assert calibrate(detections, body_size=7).body_size_source == "override"


@pytest.mark.parametrize(
    ("frames", "step", "time_base"),
    [
        ([4], 1, "frames"),
        ([0, 5, 10, 60], 5, "frames"),
        ([0, 2, 5], 2, "frames"),
        ([0, 3, 10, 30], 3, "steps"),
    ],
)
def test_the_time_base_follows_the_gaps(frames, step, time_base):
    found = calibrate(walkers(frames))
    assert (found.frame_step, found.time_base) == (step, time_base)


def test_gaps_round_half_to_even_and_count_at_least_one_step():
    assert steps(np.array([0, 1, 6, 10, 40]), "frames", 4).tolist() == [1, 1, 2, 2, 10]
    assert steps(np.array([1, 40]), "steps", 4).tolist() == [1, 1]


def test_each_score_mode():
    d = Detections(
        [0] * 5,
        np.zeros((5, 2, 2)),
        scores=[3, 0.3, 0.4, np.nan, 0],
        point_scores=[[1.2, 0.4], [0, 0], [np.nan] * 2, [np.nan] * 2, [0.1, 0.1]],
        is_user=[False] * 4 + [True],
    )
    assert confidences(d, "auto") == pytest.approx([0.8, 0.3, 0.4, 1, 1])
    assert confidences(d, "instance") == pytest.approx([1, 0.3, 0.4, 1, 1])
    assert confidences(d, "none").tolist() == [1] * 5
