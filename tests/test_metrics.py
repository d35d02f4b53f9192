"""Both blocks against referees, which are given similarities worked out here from all pairs."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from referees import assert_equals_trackeval, plain_identity_block, trackeval_data
from scipy.optimize import linear_sum_assignment
from support import rough_scene, track

from earmark.detections import Detections
from earmark.errors import EarmarkError
from earmark.evaluation import box_sequence, rows, score_sequences, similarity_sequence
from earmark.evaluation.comparison import compare_projects
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.identity import identity_block
from earmark.evaluation.mot import mot_block
from earmark.geometry.masks import no_masks
from earmark.project import POSE, Project, Video


def oks(truth, found, stddev):
    distances = np.linalg.norm(truth - found, axis=1)
    visible, distances = ~np.isnan(truth[:, 0]), distances[~np.isnan(distances)]
    if not len(distances):
        return 0.0
    area = np.ptp(truth[visible], axis=0).prod()
    if area < 1e-9:
        return max(0, 1 - distances.mean() / 50)
    return np.exp(-(distances**2) / (8 * stddev**2 * area)).sum() / visible.sum()


def distance(truth, found):
    return np.linalg.norm(truth[0] - found[0])


def nearness(pixels):
    return lambda truth, found: np.fmax(0, 1 - distance(truth, found) / (2 * pixels))


def box_iou(truth, found):
    shared = np.maximum(np.minimum(truth[1], found[1]) - np.maximum(truth[0], found[0]), 0).prod()
    return shared / (np.ptp(truth, axis=0).prod() + np.ptp(found, axis=0).prod() - shared)


def matrices(videos, measure):
    """For each video, each frame's true ids, found ids, and `measure` between them."""

    def on(frame, truth, found):
        a = np.flatnonzero(truth.frame_idx == frame)
        b = np.flatnonzero((found.frame_idx == frame) & (found.tracks >= 0))
        values = [[measure(truth.points[i], found.points[j]) for j in b] for i in a]
        return truth.tracks[a], found.tracks[b], np.reshape(values, (len(a), len(b)))

    return [[on(frame, *video) for frame in video[0].frames] for video in videos]


def compared(videos, **options):
    def side(tables):
        masks, nodes = (
            Detections.from_masks([], no_masks()),
            list(map(str, range(tables[0].n_nodes))),
        )
        listed = [
            Video(f"{n}", "", f"{n}", nodes, d, masks, masks.ids) for n, d in enumerate(tables)
        ]
        return rows.Rows(Project(Path(), listed, list(map(str, range(999))), {}), POSE)

    return compare_projects(*map(side, zip(*videos, strict=True)), EvaluationConfig(**options))


def assert_mot_block(comparison, frames, threshold=0.5):
    data = [trackeval_data(video, threshold) for video in frames]
    assert_equals_trackeval(mot_block(comparison)[0], data, threshold)


def assert_identity_block(comparison, expected):
    block = identity_block(comparison)
    assert {key: block[key] for key in expected} == pytest.approx(expected, abs=1e-9)


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    """So that these short videos are cut up as long ones are."""
    monkeypatch.setattr(rows, "_STRETCH_ROWS", 30)


@pytest.mark.parametrize("seed", range(8))
def test_tracked_scenes(seed):
    videos, rng = [], np.random.default_rng(seed)
    for scene in (rough_scene(seed, frames=30), rough_scene(seed + 4, frames=10)):
        d, truth = scene.detections, scene.truth
        points = np.where(rng.random((len(truth), d.n_nodes, 1)) < 0.2, np.nan, truth.points)
        truth = truth.replace(points=points, tracks=truth.tracks - seed // 4)
        videos.append((truth, d.replace(tracks=track(d).ids)))
    if d.n_nodes == 1:
        comparison = compared(videos, match_threshold=12)
        assert_mot_block(comparison, matrices(videos, nearness(12)))
    else:
        threshold, stddev = (0.5, 0.1) if seed < 4 else (0.2, 0.025)
        comparison = compared(videos, match_threshold=threshold, oks_stddev=stddev)
        frames = matrices(videos, lambda a, b: oks(a, b, stddev))
        assert_mot_block(comparison, frames, threshold)
        assert_identity_block(comparison, plain_identity_block(frames, threshold))
    assert (comparison.partners >= 0).any()


def on_a_lattice(rng, frames, most):
    """Points at a few whole positions, so that similarities tie and sit on the thresholds."""
    counts = rng.integers(0, most + 1, frames)
    tracks = np.concatenate([rng.permutation(most + 1)[:count] * 37 for count in counts])
    tracks[rng.random(len(tracks)) < 0.1] = -1
    points = rng.integers(0, 6 + most, (len(tracks), 1, 1)) * np.array([2.0, 0.0])
    every = np.arange(frames)
    return Detections(np.repeat(every, counts), points, tracks=tracks, frames=every)


def lattice_videos(seed):
    rng, most = np.random.default_rng(seed), 6 if seed % 4 else 20
    return [
        [on_a_lattice(rng, rng.integers(1, 15), rng.integers(0, most)) for _ in range(2)]
        for _ in range(1 + seed % 3)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_ties_empty_frames_and_sparse_ids(seed):
    videos = lattice_videos(seed)
    assert_mot_block(compared(videos, match_threshold=4), matrices(videos, nearness(4)))
    for is_global in (False, True):
        expected = plain_identity_block(matrices(videos, distance), 4, True, is_global)
        assert_identity_block(
            compared(videos, match_threshold=4, global_identity=is_global), expected
        )


@pytest.mark.parametrize("seed", range(20))
def test_boxes(seed):
    videos = [
        [d.replace(points=d.points + np.array([[0, 0], [6, 5]]), point_scores=0) for d in video]
        for video in lattice_videos(seed)
    ]
    every = [[d.replace(frames=np.arange(15)) for d in video] for video in videos]
    block = score_sequences(*(box_sequence(*video) for video in videos))
    assert_equals_trackeval(block, [trackeval_data(video) for video in matrices(every, box_iou)])


def random_frames(rng):
    """With huge ids, and similarities that tie but do not add up exactly."""
    frames, most, density = [], rng.integers(1, 12), rng.random()
    for _ in range(rng.integers(1, 25)):
        ids = [rng.permutation(most)[: rng.integers(most + 1)] * 10**15 for _ in range(2)]
        shape = tuple(map(len, ids))
        frames.append((*ids, rng.integers(0, 11, shape) / 10 * (rng.random(shape) < density)))
    return frames


@pytest.mark.parametrize("seed", range(60))
def test_raw_similarities(seed):
    rng, threshold = np.random.default_rng(seed), (0.5, 0.3)[seed % 2]
    videos = [random_frames(rng) for _ in range(1 + seed % 3)]
    sequences = [similarity_sequence(*zip(*frames, strict=True)) for frames in videos]
    block = score_sequences(*sequences, threshold=threshold)
    assert_equals_trackeval(block, [trackeval_data(v, threshold) for v in videos], threshold)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (([[1, 2]], [[1]], [[[1.0, 0.0]]]), "shape"),
        (([[], [4, 4]], [[], [1]], [[], [[1.0], [0.0]]]), "twice on frame 1"),
        (([[1]], [[1], [1]], [[[1.0]]]), "same number of frames"),
        (([[1]], [[1]], [[[35.0]]]), "at most 1"),
    ],
)
def test_raw_input_that_cannot_be_scored(frames, cause):
    with pytest.raises(EarmarkError, match=cause):
        score_sequences(similarity_sequence(*frames))


@pytest.mark.parametrize("levels", [1, 3, 7])
def test_matching_listed_pairs_breaks_ties_as_scipy_does_on_the_whole_matrix(levels):
    rng = np.random.default_rng(levels)
    shapes = rng.integers(1, 25, (3000, 2))
    gains = [
        rng.integers(0, levels + 1, s) / levels * (rng.random(s) < rng.random()) for s in shapes
    ]
    s = similarity_sequence(*(map(np.arange, sizes) for sizes in shapes.T), gains)
    expected = []
    for gain in gains:
        chosen = {i: j for i, j in zip(*linear_sum_assignment(-gain), strict=True) if gain[i, j]}
        expected += [chosen.get(i, -1) for i in range(len(gain))]
    assert s.partners(s.match(s.similarity)).tolist() == expected


def test_a_crowd_needs_no_matrix():
    """All pairs of this one frame would take 200 MB."""
    count = 5_000
    corners = np.column_stack(np.divmod(np.arange(count), 300))[:, None] * 9.0 + [[0, 0], [10, 10]]
    truth = Detections(np.zeros(count), corners, tracks=np.arange(count))
    found = truth.take(truth.tracks % 10 > 0)
    score_sequences(box_sequence(truth, found))  # compiling takes memory too
    tracemalloc.start()
    block = score_sequences(box_sequence(truth, found))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6
    assert (block["clr_tp"], block["clr_fp"], block["idr"]) == (4_500, 0, 0.9)
