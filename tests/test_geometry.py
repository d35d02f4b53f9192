import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from earmark.detections import Detections
from earmark.errors import InputError
from earmark.geometry import grid, hungarian
from earmark.geometry.matching import best_matching


@pytest.mark.parametrize("levels", [3, 10**9], ids=["ties", "no ties"])
def test_sparse_matching_gains_as_much_as_scipy(levels):
    rng = np.random.default_rng(0)
    for _ in range(400):
        shape = rng.integers(1, 14, 2)
        gain = rng.integers(1, levels + 1, shape) / levels * (rng.random(shape) < rng.random())
        left, right = rng.permutation(np.argwhere(gain >= 0)).T
        chosen = best_matching(left, right, gain[left, right])
        assert len(set(left[chosen])) == len(set(right[chosen])) == len(chosen)
        assert (gain[left, right][chosen] > 0).all()
        best = gain[linear_sum_assignment(gain, maximize=True)].sum()
        assert gain[left, right][chosen].sum() == pytest.approx(best, abs=1e-12)


def test_dense_assignment_breaks_ties_as_scipy_does():
    rng = np.random.default_rng(0)
    for _ in range(400):
        rows, columns = np.sort(rng.integers(1, 8, 2))
        solver = hungarian.new_hungarian(rows, columns)
        solver.costs[:] = -rng.integers(0, rng.choice([2, 4, 1000]), (rows, columns)) / 3
        hungarian.assign(solver, rows, columns)
        assert solver.rows.column.tolist() == linear_sum_assignment(solver.costs)[1].tolist()


@pytest.mark.parametrize("spread", [(500, 500), (5000, 0), (0, 5000), (0, 0), (1e11, 10)])
def test_the_grid_finds_exactly_the_boxes_that_touch(spread):
    rng = np.random.default_rng(0)
    for count in (1, 12, 13, 80):
        corners = rng.random((count, 2)) * spread - 100
        boxes = np.hstack([corners, corners + rng.exponential(30, (count, 2))])
        boxes[rng.random(count) < 0.1] = np.nan
        index = grid.new_grid(count)
        grid.fill(index, boxes, 0, count)
        for region in [*boxes, np.array([-1, -1, 1, 1]) * np.inf]:
            touches = ((boxes[:, :2] <= region[2:]) & (region[:2] <= boxes[:, 2:])).all(1)
            with np.errstate(invalid="ignore"):
                found = index.found[: grid.search(index, boxes, tuple(region))]
            assert sorted(found) == np.flatnonzero(touches).tolist()


def test_boxes_and_scores_come_from_the_visible_nodes():
    nan, inf = np.nan, np.inf
    points = [[[1, 2], [5, 0], [nan, 9]], [[inf, 0], [nan, nan], [1e300, 1]]]
    d = Detections([0, 0], points, point_scores=[[0.2, 0.4, 1], [1, 1, 1]])
    np.testing.assert_array_equal(d.boxes, [[1, 0, 5, 2], [nan] * 4])
    np.testing.assert_allclose(d.mean_point_scores, [0.3, nan])
    assert d.n_visible.tolist() == [2, 0]


def test_detections_keep_empty_frames():
    d = Detections([2, 2, 7], np.zeros((3, 1, 2)), frames=[9, 0, 2])
    assert (d.frames.tolist(), d.offsets.tolist()) == ([0, 2, 7, 9], [0, 0, 2, 3, 3])
    assert d.take(d.frame_idx == 7).frames.tolist() == [0, 2, 7, 9]


@pytest.mark.parametrize(
    ("frames", "shape", "more", "message"),
    [
        ([1, 0], (2, 1, 2), {}, "sorted"),
        ([-1, 0], (2, 1, 2), {}, "negative"),
        ([0, 1], (2, 4), {}, "rows, nodes, 2"),
        ([0, 1], (2, 1, 2), {"scores": [1]}, "scores must have the shape"),
    ],
)
def test_detections_refuse_arrays_that_do_not_fit(frames, shape, more, message):
    with pytest.raises(InputError, match=message):
        Detections(frames, np.zeros(shape), **more)
