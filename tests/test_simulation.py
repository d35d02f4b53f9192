import numpy as np
import pytest
from support import rough_scene

from earmark.simulation.drawing import draw
from earmark.simulation.scene import Scenario, simulate


def scene(**settings):
    return simulate(Scenario(**{"frames": 1500, "room": 3} | settings))


def test_a_seed_fixes_the_scene():
    a, b, c = (rough_scene(seed).detections.points for seed in (0, 0, 12))
    assert np.array_equal(a, b, equal_nan=True)
    assert not np.array_equal(a, c, equal_nan=True)


def test_identities_lead_to_the_truth():
    s = scene(jitter=0)
    rows = s.detections.frame_idx * 4 + s.identities
    np.testing.assert_array_equal(s.detections.points, s.truth.points[rows])
    assert (np.diff(rows) < 0).any()  # the order gives nothing away
    assert 0 <= s.truth.points.min() < s.truth.points.max() <= s.scenario.arena


def test_animals_cross_unless_they_bounce():
    crossing, bouncing = ((scene(bounces=b).paths.gap < 0.3).sum() for b in (0, 1))
    assert crossing > 20 > 4 * bouncing


def test_each_fault_happens_at_about_its_rate():
    assert len(scene(hiding=0.3).truth) / 6000 == pytest.approx(0.7, abs=0.1)
    assert len(scene(misses=0.3).detections) / 6000 == pytest.approx(0.7, abs=0.03)
    assert scene(missing_nodes=0.3).detections.n_visible.mean() == pytest.approx(3.5, abs=0.1)
    assert len(scene(merges=1, bounces=0).detections) < 6000
    mirrored = scene(reflections=0.5)
    assert (mirrored.identities >= 0).sum() == 6000 < len(mirrored.detections)


def test_vectors_tell_the_animals_apart():
    s = scene(frames=30, vector_length=32)
    cosines, same = (
        s.detections.vectors @ s.detections.vectors.T,
        s.identities[:, None] == s.identities,
    )
    assert cosines[same].min() > cosines[~same].max()


def test_masks_and_pictures_lie_on_the_poses():
    s = scene(frames=3, masks=True)
    pictures, masks, side = list(draw(s)), s.true_masks.masks, s.scenario.arena
    for frame, pose, (start, stop) in zip(
        s.truth.frame_idx, s.truth.points, masks.spans, strict=True
    ):
        mask = np.repeat(np.arange(stop - start) % 2 == 1, masks.runs[start:stop]).reshape(
            side, side
        )
        np.testing.assert_allclose(np.argwhere(mask).mean(0)[::-1], pose[0], atol=0.5)
        assert pictures[frame][mask].mean() < 120 < pictures[frame][~mask].mean()
