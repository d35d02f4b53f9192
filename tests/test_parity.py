"""The same command line through both programs. These tests need EARMARK_SLEAP_NN."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import cli, links, load, poses, rough_scene, save_scene

from earmark.demo.run import MODELS
from earmark.demo.scenario import SCENARIO
from earmark.io.scenes import save_poses
from earmark.io.slp.read import read_slp
from earmark.io.video import write_video
from earmark.simulation.drawing import draw
from earmark.simulation.scene import simulate

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def both(sleap_nn):
    def run(*arguments):
        cli(*arguments, "-o", "ours.slp")
        sleap_nn(*arguments, "-o", "theirs.slp")
        return poses("ours.slp"), poses("theirs.slp")

    return run


def assert_same_poses(ours, theirs):
    assert ours.frame_idx.tolist() == theirs.frame_idx.tolist() != []
    np.testing.assert_allclose(ours.points, theirs.points, rtol=0, atol=0.01)
    np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-4)
    np.testing.assert_allclose(ours.point_scores, theirs.point_scores, atol=1e-4)


@pytest.mark.parametrize(
    "flags",
    [
        "bytetrack --mot_param preset=paper",
        "bytetrack --mot_param kalman=xysr --track_buffer 4 --min_hits 3",
        "sort --scoring_method oks --oks_stddev 0.15 --max_tracks 8",
        "ocsort --scoring_method euclidean_dist --mot_param time_base=steps",
        "ocsort --mot_param use_byte=true --features masks --link_tracklets",
        "bytetrack --features masks",
    ],
)
def test_tracking_options(here, both, flags):
    scene = rough_scene(3, frames=300, animals=8, vector_length=0, masks="masks" in flags)
    d = scene.detections
    save_poses(here / "in.slp", scene, d.take(d.frame_idx % 40 < 37, frames=()))
    ours, theirs = both("predict", "-i", "in.slp", "-t", "--tracker", *flags.split())
    assert links(ours.tracks).tolist() == links(theirs.tracks).tolist()
    for a, b in zip(load("ours.slp"), load("theirs.slp"), strict=True):
        expected = pytest.approx([one.tracking_score for one in b.masks or b], abs=1e-5)
        assert [one.tracking_score for one in a.masks or a] == expected


def assert_agree(both, source, *flags, keys):
    ours, theirs = both("predict", "-i", source, "-t", "--tracker", *flags)
    assert np.mean(links(ours.tracks) == links(theirs.tracks)) >= 0.995, source
    a, b = (read_slp(Path(f"{n}.slp")).provenance["tracking"] for n in ("ours", "theirs"))
    assert a["params"] == b["params"]
    (a,), (b,) = a["videos"], b["videos"]
    assert all(set(a[part]) == set(b[part]) for part in b if isinstance(b[part], dict))
    for key in keys:
        assert a["calibration"][key] == pytest.approx(b["calibration"][key]), (source, key)


@pytest.mark.parametrize("tracker", ["sort", "bytetrack", "ocsort"])
def test_the_identity_cases(data, both, tracker):
    keys = ("body_size", "nn_distance", "step_p95", "score_quantiles", "n_anchors")
    for case in json.loads((data / "identity/cases.json").read_text()):
        linking = ("--max_tracks", case["animals"]) if case["animals"] else ("--link_tracklets",)
        source = data / "identity" / case["case"] / "detections.slp"
        assert_agree(both, source, tracker, *linking, keys=keys)


@pytest.mark.parametrize("tracker", ["deepsort", "strongsort", "botsort", "deepocsort"])
@pytest.mark.parametrize(
    "looks",
    [{}, {"vector_drift": 0.12}, {"vector_noise": 30}, {"missing_vectors": 0.35}],
    ids=["distinct", "drifting", "uninformative", "partly missing"],
)
def test_appearance_and_linking(here, both, tracker, looks):
    settings = {"frames": 600, "animals": 5, "room": 3, "misses": 0.03, "missing_vectors": 0}
    save_scene(rough_scene(3, **settings | looks), here)
    keys = ("status", "n_trials", "appearance_for_association", "appearance_for_linking")
    assert_agree(both, "in.slp", tracker, "--max_tracks", 5, keys=keys)


def predict(video, models, *flags):
    return (
        "predict",
        "-i",
        video,
        "-m",
        models / "centroid",
        "-m",
        models / "centered_instance",
        *flags,
    )


def test_real_models(data, both):
    video = data / "videos/centered_pair_small.mp4"
    assert_same_poses(*both(*predict(video, data / "models/sleap-nn")))


def film(colour=False, crop=(256, 256)):
    scene = simulate(dataclasses.replace(SCENARIO, frames=12), seed=50)
    frames = (
        frame[: crop[0], : crop[1], None] * ((1.1, 1, 0.8) if colour else 1)
        for frame in draw(scene)
    )
    write_video(Path("v.mp4"), (frame.astype(np.uint8) for frame in frames), 30)
    return scene


@pytest.mark.parametrize(
    ("colour", "crop", "flags"),
    [
        (False, (256, 256), "-n 3 --integral_patch_size 4"),
        (False, (256, 256), "--integral_refinement none --peak_threshold 0.8"),
        (True, (208, 240), "--integral_patch_size 3 --centroid_peak_threshold 0.1"),
    ],
)
def test_inference_options(both, colour, crop, flags):
    film(colour, crop)
    assert_same_poses(*both(*predict("v.mp4", MODELS, *flags.split())))


@pytest.mark.parametrize(
    ("unet", "preprocessing"),
    [
        ({"stem_stride": 2, "convs_per_block": 3}, {"ensure_grayscale": True}),
        ({"kernel_size": 4, "up_interpolate": False}, {"ensure_rgb": True, "scale": 0.7}),
        ({"middle_block": False, "filters_rate": 1, "output_stride": 1}, {}),
    ],
)
def test_other_unets(here, sleap_nn, both, unet, preprocessing):
    scene = film(colour=True)
    truth = scene.truth
    save_poses(
        here / "t.slp", scene, truth.take(np.arange(len(truth)), is_user=True), Path("v.mp4")
    )
    for stage in ("centroid", "centered_instance"):
        config = yaml.safe_load(
            (Path(__file__).parents[1] / f"recipes/demo_model/{stage}.yaml").read_text()
        )
        config["data_config"] |= {"train_labels_path": ["t.slp"], "val_labels_path": ["t.slp"]}
        config["data_config"]["preprocessing"] |= preprocessing
        config["model_config"]["backbone_config"]["unet"] |= unet
        config["trainer_config"]["max_epochs"] = 3
        Path("c.yaml").write_text(yaml.safe_dump(config))
        sleap_nn("train", "--config", "c.yaml")
    results = both(*predict("v.mp4", here / "models", "--peak_threshold", 0.1))
    # On its first batch alone, sleap-nn pools odd-sized maps differently from how it trained.
    assert_same_poses(*(d.take(d.frame_idx >= 4) for d in results))
