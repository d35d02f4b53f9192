"""The classic tracker's automatic choices, refusals and ready settings, and sleap-nn's answers."""

from pathlib import Path

import numpy as np
import pytest
from classic_support import scene
from support import cli, labels, links, load, names, poses, predicted, save, save_scene, video

import earmark
from earmark.io.scenes import save_poses, save_video

TRACK = ("predict", "-i", "in.slp", "-o", "out.slp", "-t")
CONFIGS = Path(__file__).parents[1] / "configs"
COUNT = "--tracking_target_instance_count 2"


def settled(project):
    video = project.provenance["tracking"]["videos"][0]
    keys = ("features", "scoring_method", "candidates_method", "window_size", "max_tracks")
    return " ".join(str(video[key]) for key in keys)


@pytest.mark.parametrize(
    ("nodes", "options", "choices"),
    [
        (5, {}, "keypoints oks fixed_window 5 None"),
        (1, {}, "centroids euclidean_dist fixed_window 5 None"),
        (1, {"features": "keypoints"}, "keypoints euclidean_dist fixed_window 5 None"),
        (5, {"scoring_method": "iou"}, "bboxes iou fixed_window 5 None"),
        (5, {"features": "centroids"}, "centroids euclidean_dist fixed_window 5 None"),
        (5, {"features": "embeddings"}, "embeddings cosine_sim local_queues 5 None"),
        (
            5,
            {"max_tracks": 3, "candidates_method": "fixed_window"},
            "keypoints oks local_queues 5 3",
        ),
        (5, {"scoring_method": "mask_iou"}, "masks mask_iou local_queues 25 None"),
        (
            5,
            {"features": "masks", "tracking_target_instance_count": 3, "window_size": 4},
            "masks mask_iou local_queues 4 3",
        ),
    ],
)
def test_python_and_the_command_line_choose_alike(here, nodes, options, choices):
    save_scene(scene(frames=5, nodes=nodes, masks=True, vector_length=4), here)
    label = earmark.TrackerConfig.label
    cli(*TRACK, *(word for name, value in options.items() for word in (label(name), value)))
    in_memory = earmark.apply_tracking(load("in.slp"), earmark.TrackerConfig(**options))
    assert settled(load()) == settled(in_memory) == choices
    assert names(load()) == names(in_memory)


def test_masks_alone_are_tracked_by_default(here):
    save_scene(scene(frames=5, masks=True, misses=0), here)
    project = load("in.slp")
    for frame in project:
        frame.instances = []
    assert len(earmark.apply_tracking(project, earmark.TrackerConfig()).tracks) == 4
    assert settled(project) == "masks mask_iou local_queues 25 None"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--features keypoints --scoring_method iou", "cannot compare keypoints"),
        ("--features bboxes --scoring_method oks", "cannot compare bboxes"),
        ("--features embeddings --scoring_method iou", "cannot compare embeddings"),
        (f"--use_flow --use_kalman {COUNT}", "Keep one"),
        ("--use_flow --features masks", "works on poses"),
        ("--use_flow --appearance_weight 0.2", "by appearance"),
        ("--features masks --tracking_clean_instance_count 2", "works on poses"),
        ("--use_kalman", "number of animals"),
        ("--post_connect_single_breaks --max_tracks 2", "number of animals"),
        ("--tracking_pre_cull_to_target 1", "number of animals"),
        ("--appearance_weight 1.5", "from 0 to 1"),
        ("--appearance_weight 0.2 --features embeddings", "score of position"),
        ("--appearance_weight 0.2 --features centroids", "--euclidean_scale"),
        ("--kf_node_indices 0,head", "whole number"),
        ("--mot_param body_size=40", "--link_tracklets"),
        ("--link_tracklets --mot_param min_hits=2", "only time_base and body_size"),
        ("--track_buffer 9", "no effect on --tracker classic"),
        ("--tracker bytetrack --tracking_window_size 5", "no effect on --tracker bytetrack"),
        ("--video_path a.mp4", "only for models and"),
    ],
)
def test_options_that_cannot_work_are_refused_before_the_input_is_opened(here, flags, message):
    assert message in cli(*TRACK, *flags.split(), expect=2)


@pytest.mark.parametrize(
    "flags", ["--features embeddings", "--appearance_weight 0.3", "--scoring_method mask_iou"]
)
def test_what_the_input_lacks_is_named(pair, flags):
    assert flags.split()[0] in cli(*TRACK, *flags.split(), expect=1)


@pytest.mark.parametrize(
    "flags",
    [
        "--of_img_scale 0.5",
        "--kf_reset_gap_size 2",
        "--oks_stddev 0.1 --features bboxes",
        "--robust_best_instance 0.9",
        "--euclidean_scale 5",
        "--filter_overlapping_threshold 0.5",
        "--tracking_clean_iou_threshold 0.5",
        "--tracking_pre_cull_iou_threshold 0.5",
        COUNT,
    ],
)
def test_an_option_without_effect_is_pointed_out(pair, flags):
    assert f"{flags.split()[0]} has no effect" in cli(*TRACK, *flags.split())


def test_max_instances_stands_in_for_the_counts(pair):
    assert "no effect" not in cli(*TRACK, "--post_connect_single_breaks", "--max_instances", 2)
    given = load().provenance["tracking_config"]
    assert (given["tracking_target_instance_count"], given["max_tracks"]) == (2, 2)


def test_the_track_command_keeps_videos_apart(here):
    project = labels([[predicted(0)]] * 1)
    project.extend(labels([[predicted(0)], [predicted(1)]], video("b.mp4")).labeled_frames)
    save(project)
    cli("track", "-i", "in.slp", "-o", "out.slp")
    assert names(load()) == [["track_0"], ["track_1"], ["track_1"]]


@pytest.mark.parametrize(
    ("config", "scenario"),
    [
        ("fast_animals", {"speed": 0.4, "room": 5}),
        ("crowded_scenes", {"animals": 12, "nodes": 13, "speed": 0.06, "hiding": 0.05}),
        ("known_pair", {"animals": 2, "speed": 0.06, "hiding": 0.2, "reflections": 0.3}),
        ("centroids_only", {"nodes": 1, "speed": 0.15, "hiding": 0.05}),
        ("appearance", {"vector_length": 16, "speed": 0.06, "hiding": 0.2}),
    ],
)
def test_each_ready_config_beats_the_default_at_its_job(here, config, scenario):
    def idf1(*flags):
        cli(*TRACK, *flags)
        return earmark.eval_tracking("truth.slp", "out.slp")["mot"]["idf1"]

    gains = []
    for seed in range(4):
        save_scene(scene(seed, frames=200, **scenario), here)
        gains.append(idf1("--config", CONFIGS / f"{config}.yaml") - idf1())
    assert np.mean(gains) > 0.05


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--features bboxes --scoring_method iou --max_tracks 4 --track_matching_method greedy",
        "--appearance_weight 0.3 --scoring_reduction robust_quantile --robust_best_instance 0.7",
        f"--use_kalman {COUNT} --kf_init_frame_count 4 --kf_reset_gap_size 2",
        f"--use_kalman {COUNT} --kf_track_features keypoints",
        "--use_flow --of_img_scale 0.5",
        f"--tracking_pre_cull_to_target 1 {COUNT} --features centroids --scoring_method "
        "euclidean_dist --tracking_pre_cull_iou_threshold 0.2",
    ],
)
def test_links_and_scores_are_sleap_nns(here, sleap_nn, flags):
    made = scene(frames=100, vector_length=8)
    save_video(here / "a.mp4", made)
    save_poses(here / "in.slp", made, made.detections, here / "a.mp4")
    cli(*TRACK, *flags.split())
    sleap_nn(*TRACK[:3], "-o", "theirs.slp", "-t", *flags.split())
    found = []
    for path in ("out.slp", "theirs.slp"):
        d, scores = poses(path), np.array([one.tracking_score for f in load(path) for one in f])
        order = np.lexsort((d.points[:, 0, 0], d.frame_idx))
        found.append((links(d.tracks[order]).tolist(), scores[order]))
    assert found[0][0] == found[1][0]
    np.testing.assert_allclose(found[0][1], found[1][1], atol=1e-4)
