import numpy as np
import pytest
import reference
from pykalman import KalmanFilter

from earmark.tracking import kalman


@pytest.mark.parametrize("name", kalman.KINDS)
def test_each_filter_equals_pykalman(name):
    rng, kind = np.random.default_rng(0), kalman.KINDS.index(name)
    corners = np.cumsum(rng.normal(2, 1, (60, 2)), axis=0)
    boxes = np.hstack([corners, corners + rng.normal((40, 25), 2, (60, 2))])
    referee = KalmanFilter(reference.MOTION, reference.OBSERVATION)
    mean = np.r_[reference.measure(name, boxes[0]), np.zeros(4)]
    covariance = reference.noise(name, mean)[0]
    state = np.zeros(kalman.SHAPE)
    kalman.start(state, kind, tuple(boxes[0]))

    for box, is_seen in zip(boxes[1:], rng.random(59) < 0.7, strict=True):
        kalman.predict(state, kind)
        if is_seen:
            kalman.update(state, kind, tuple(box), 1.0)
        mean, covariance = referee.filter_update(
            mean,
            covariance,
            reference.measure(name, box) if is_seen else None,
            transition_covariance=reference.noise(name, mean)[1],
            observation_covariance=reference.noise(name, reference.MOTION @ mean)[2],
        )
        variances, cross = np.diag(covariance), np.diag(covariance, 4)
        expected = np.transpose([mean[:4], mean[4:], variances[:4], cross, variances[4:]])
        np.testing.assert_allclose(state, expected, rtol=1e-7, atol=1e-10)
        np.testing.assert_allclose(kalman.box_of(state, kind), reference.state_box(name, mean))


@pytest.mark.parametrize("kind", range(3))
def test_a_shrinking_box_never_turns_inside_out(kind):
    state = np.zeros(kalman.SHAPE)
    kalman.start(state, kind, (0.0, 0.0, 100.0, 100.0))
    for side in (80.0, 60.0, 40.0, 20.0):
        kalman.predict(state, kind)
        kalman.update(state, kind, (0.0, 0.0, side, side), 1.0)
    for _ in range(100):
        kalman.predict(state, kind)
    assert (state[2:, kalman.VALUE] > 0).all()
