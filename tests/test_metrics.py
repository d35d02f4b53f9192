"""The mot block against TrackEval, which is given similarities worked out here from all pairs."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from support import rough_scene, track
from trackeval.metrics import CLEAR, HOTA, Identity

from earmark.detections import Detections
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.mot import mot_block

SCALARS = "MOTA MOTP MODA IDSW Frag MT PT ML CLR_TP CLR_FN CLR_FP IDF1 IDP IDR IDTP IDFP IDFN"
CURVES = "HOTA DetA AssA LocA DetRe DetPr AssRe AssPr OWTA"
OUR_CURVES = "hota det_a ass_a loc_a det_re det_pr ass_re ass_pr owta"


def oks(truth, found, stddev):
    distances = np.linalg.norm(truth - found, axis=1)
    visible, distances = ~np.isnan(truth[:, 0]), distances[~np.isnan(distances)]
    if not len(distances):
        return 0.0
    area = np.ptp(truth[visible], axis=0).prod()
    if area < 1e-9:
        return max(0, 1 - distances.mean() / 50)
    return np.exp(-(distances**2) / (8 * stddev**2 * area)).sum() / visible.sum()


def nearness(truth, found, pixels):
    if np.isnan(truth).all() or np.isnan(found).all():
        return 0.0
    return max(0, 1 - np.linalg.norm(np.nanmean(truth, 0) - np.nanmean(found, 0)) / (2 * pixels))


def trackeval_data(truth, found, similarity, threshold):
    frames = []
    for frame in truth.frames:
        a = np.flatnonzero(truth.frame_idx == frame)
        b = np.flatnonzero((found.frame_idx == frame) & (found.tracks >= 0))
        s = [[similarity(truth.points[i], found.points[j]) for j in b] for i in a]
        s, cared = np.reshape(s, (len(a), len(b))), truth.tracks[a] >= 0
        passing = np.where(s < threshold - 2**-52, 0, s)
        kept = np.ones(len(b), bool)
        for i, j in zip(*linear_sum_assignment(-passing), strict=True):
            kept[j] = cared[i] or passing[i, j] == 0
        frames.append((truth.tracks[a][cared], found.tracks[b][kept], s[cared][:, kept]))
    data = {"num_timesteps": len(frames), "similarity_scores": [frame[2] for frame in frames]}
    for side, name in enumerate(("gt", "tracker")):
        every = np.concatenate([frame[side] for frame in frames])
        data[f"{name}_ids"] = [np.searchsorted(np.unique(every), frame[side]) for frame in frames]
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(np.unique(every)), len(every)
    return data


def assert_equals_trackeval(block, videos, similarity, threshold=0.5):
    data = [trackeval_data(*video, similarity, threshold) for video in videos]
    settings, theirs = {"THRESHOLD": threshold, "PRINT_CONFIG": False}, {}
    for metric in (CLEAR(dict(settings)), Identity(dict(settings)), HOTA()):
        theirs |= metric.combine_sequences(dict(enumerate(map(metric.eval_sequence, data))))
    expected = {name.lower(): theirs[name] for name in SCALARS.split()}
    for ours, name in zip(OUR_CURVES.split(), CURVES.split(), strict=True):
        expected[ours] = theirs[name].mean()
        if f"{ours}_alpha" in block:
            expected[f"{ours}_alpha"] = theirs[name]
    expected |= {"hota_0": theirs["HOTA(0)"], "loc_a_0": theirs["LocA(0)"]}
    assert len(expected) == 32
    for name, value in expected.items():
        np.testing.assert_allclose(block[name], value, rtol=0, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("seed", range(8))
def test_tracked_scenes(seed):
    videos = []
    for scene in (rough_scene(seed, frames=30), rough_scene(seed + 4, frames=10)):
        d, truth = scene.detections, scene.truth
        points = np.where(
            np.random.default_rng(seed).random((len(truth), d.n_nodes, 1)) < 0.2,
            np.nan,
            truth.points,
        )
        truth = truth.take(np.arange(len(truth)), points=points, tracks=truth.tracks - seed // 4)
        videos.append((truth, d.take(np.arange(len(d)), tracks=track(d).ids)))
    if d.n_nodes == 1 or seed == 7:
        block = mot_block(videos, EvaluationConfig(match_threshold=12), by_distance=True)
        assert_equals_trackeval(block, videos, lambda a, b: nearness(a, b, 12))
    else:
        threshold, stddev = (0.5, 0.1) if seed < 4 else (0.2, 0.025)
        config = EvaluationConfig(match_threshold=threshold, oks_stddev=stddev)
        block = mot_block(videos, config, by_distance=False)
        assert_equals_trackeval(block, videos, lambda a, b: oks(a, b, stddev), threshold)
    assert block["clr_tp"] > 0


def on_a_lattice(rng, frames, most, untracked):
    """Points at a few whole positions, so that similarities tie and sit on the thresholds."""
    counts = rng.integers(0, most + 1, frames)
    tracks = np.concatenate([rng.permutation(most + 1)[:count] * 37 for count in counts])
    tracks[rng.random(len(tracks)) < untracked] = -1
    points = rng.integers(0, 6, (len(tracks), 1, 1)) * np.array([2.0, 0.0])
    every = np.arange(frames)
    return Detections(np.repeat(every, counts), points, tracks=tracks, frames=every)


@pytest.mark.parametrize("seed", range(60))
def test_ties_empty_frames_and_sparse_ids(seed):
    rng = np.random.default_rng(seed)
    videos = [
        tuple(on_a_lattice(rng, rng.integers(1, 15), rng.integers(0, 6), 0.1) for _ in range(2))
        for _ in range(1 + seed % 3)
    ]
    block = mot_block(videos, EvaluationConfig(match_threshold=4), by_distance=True)
    assert_equals_trackeval(block, videos, lambda a, b: nearness(a, b, 4))
