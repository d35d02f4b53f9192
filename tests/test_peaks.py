import numpy as np
import pytest
import torch
from scipy import ndimage

from earmark.inference import preprocess
from earmark.inference.peaks import global_peaks, local_peaks


def plain_local_peaks(image, threshold):
    peaks = []
    for value in np.unique(image[image > threshold]):
        plateaus, count = ndimage.label(image == value, np.ones((3, 3)))
        for plateau in (plateaus == label for label in range(1, count + 1)):
            cells = np.argwhere(plateau)
            rim = ndimage.binary_dilation(plateau, np.ones((3, 3))) & ~plateau
            if (np.ptp(cells, axis=0) < 2).all() and (image[rim] < value).all():
                peaks.append((tuple(cells[0]), cells.mean(0)[::-1], value))
    return sorted(peaks, key=lambda peak: peak[0])


def plain_refinement(image, x, y):
    patch = np.pad(image, 2)[y : y + 5, x : x + 5]
    return np.add((x - 2, y - 2), ndimage.center_of_mass(patch)[::-1])


@pytest.mark.parametrize("levels", [4, 8, 10**6])
def test_local_peaks_and_plateaus(levels):
    maps = np.random.default_rng(0).integers(0, levels, (20, 1, 9, 12)).astype(np.float32) / levels
    expected = [(i, *peak) for i, m in enumerate(maps) for peak in plain_local_peaks(m[0], 0.25)]
    samples, _, points, scores = zip(*expected, strict=True)
    found = local_peaks(torch.from_numpy(maps), 0.25, None)
    assert found.samples.tolist() == list(samples)
    np.testing.assert_allclose(found.points, points, atol=1e-5)
    np.testing.assert_array_equal(found.scores, scores)
    refined = [plain_refinement(maps[i, 0], *p.astype(int)) for i, _, p, _ in expected]
    np.testing.assert_allclose(
        local_peaks(torch.from_numpy(maps), 0.25, 5).points, refined, atol=1e-4
    )


def test_global_peaks():
    maps = torch.zeros(1, 3, 6, 8)
    maps[0, 0, 0, 6:] = torch.tensor([0.25, 0.75])
    maps[0, 1, 2, 3], maps[0, 2, 4, 1] = 0.5, 0.49
    points, scores = global_peaks(maps, 0.5, 5)
    np.testing.assert_array_equal(points[0], [[6.75, 0], [3, 2], [np.nan] * 2])
    assert scores.tolist() == [[0.75, 0.5, 0]]


def test_a_blank_map_has_no_peaks():
    assert len(local_peaks(torch.ones(2, 1, 8, 8), 0.2, 5).points) == 0


def test_crops_are_zero_outside_the_frame():
    images = torch.arange(1, 41, dtype=torch.uint8).view(2, 1, 4, 5)
    corners = torch.tensor([[-1, -2], [3, 2], [9, 0], [-7, -7]])
    padded = np.pad(images[1, 0], 10)
    crops = preprocess.crops(images, torch.ones(4, dtype=int), corners, 3)
    for crop, (x, y) in zip(crops, corners + 10, strict=True):
        np.testing.assert_array_equal(crop[0], padded[y : y + 3, x : x + 3])


def test_frames_are_fitted_then_scaled_then_padded():
    white = torch.full((1, 3, 30, 50), 255, dtype=torch.uint8)
    grey = preprocess.with_channels(white, rgb=False, grey=True)
    fitted, factor = preprocess.fitted(grey, 100, 100)
    assert (factor, fitted[0, 0, 59, 99], fitted[0, 0, 60, 0]) == (2, 254, 0)
    assert preprocess.network_input(fitted, 0.33, 16).shape == (1, 1, 48, 48)


def test_peaks_of_several_channels_come_in_reading_order():
    maps = torch.zeros(1, 2, 8, 8)
    maps[0, 0, 5, 1] = maps[0, 1, 5, 1] = maps[0, 1, 2, 6] = 1
    found = local_peaks(maps, 0.2, 5)
    assert found.channels.tolist() == [1, 0, 1]
    assert found.points.tolist() == [[6, 2], [1, 5], [1, 5]]


@pytest.mark.parametrize("size", [(20, 31), (48, 77), (100, 100)])
def test_a_gpus_resizing_is_nearly_the_cpus(size):
    images = torch.randint(256, (2, 1, 64, 64), generator=torch.Generator().manual_seed(0)).byte()
    exact = torch.nn.functional.interpolate(images, size, mode="bilinear", antialias=True)
    differences = (preprocess.resized_in_floats(images, size).int() - exact).abs()
    assert differences.max() <= 1
    assert differences.float().mean() < 0.05


def test_resampled_crops_are_scipys_inside_the_frame():
    image = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
    along = (np.arange(8) + 0.5) * 7 / 8 - 4
    grid = np.meshgrid(9.25 + along, 14.6 + along, indexing="ij")
    images, centres = torch.from_numpy(image)[None, None], torch.tensor([[14.6, 9.25]])
    crop = preprocess.resampled_crops(images, torch.zeros(1).long(), centres, 8, 7 / 8)[0, 0]
    np.testing.assert_allclose(crop, ndimage.map_coordinates(image, grid, float, 1), atol=1e-2)
