"""The bundled model on videos that it was not trained on, against the simulator's truth."""

import dataclasses
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import sleap_io as sio
import torch
from films import errors
from support import BYTETRACK, cli, poses, retrack

from earmark.demo.run import MODELS
from earmark.demo.scenario import SCENARIO
from earmark.io.video import write_video
from earmark.simulation.drawing import draw
from earmark.simulation.scene import simulate

SCENE = simulate(dataclasses.replace(SCENARIO, frames=11), seed=50)


@pytest.fixture(autouse=True)
def _video(here):
    write_video(Path("v.mp4"), draw(SCENE), 30)


def predict(*flags, models=MODELS, video="v.mp4", output="out.slp", expect=0):
    pair = ("-m", models / "centered_instance", "-m", models / "centroid/best.ckpt")
    return cli("predict", "-i", video, *pair, "-o", output, *flags, expect=expect)


def test_poses_are_found_and_the_file_leads_to_the_video():
    threads = torch.get_num_threads()
    assert "44 detections on 11 frames: 0 tracked" in predict()
    assert errors(poses("out.slp"), SCENE.truth).max() < 1.5
    project = sio.load_slp("out.slp")
    assert project.skeleton.node_names == SCENE.node_names
    assert project[10].image.shape == (256, 256, 1)
    assert project.provenance["model_paths"][0].endswith("centroid")
    assert torch.get_num_threads() == threads


def test_a_larger_colour_video_maps_back_to_its_own_pixels():
    frames = (cv2.resize(frame, (512, 512))[..., None] * (1.02, 1, 0.98) for frame in draw(SCENE))
    write_video(Path("vidéo.mp4"), (frame.astype(np.uint8) for frame in frames), 30)
    predict(video="vidéo.mp4")
    doubled = SCENE.truth.take(np.arange(44), points=SCENE.truth.points * 2)
    assert errors(poses("out.slp"), doubled).max() < 4


def test_tracking_at_once_equals_tracking_later_at_any_batch_size():
    assert "44 tracked" in predict(*BYTETRACK, "-b", 1, output="once.slp")
    predict("-b", 4, "-d", "cpu", output="in.slp")
    retrack()
    np.testing.assert_allclose(poses("once.slp").points, poses("out.slp").points, atol=1e-3)
    assert poses("once.slp").tracks.tolist() == poses("out.slp").tracks.tolist()


def test_max_instances_keeps_the_most_confident():
    predict(output="all.slp")
    predict("-n", 2)
    best = -np.sort(-poses("all.slp").scores.reshape(11, 4))[:, :2]
    np.testing.assert_array_equal(poses("out.slp").scores.reshape(11, 2), best)


@pytest.mark.parametrize(
    "flags", ["--centroid_peak_threshold 9", "--centroid_peak_threshold 0.2 --peak_threshold 9"]
)
def test_frames_with_nothing_found_are_kept(flags):
    assert "0 detections on 11 frames" in predict(*BYTETRACK, *flags.split(), "-n", 2)
    assert len(sio.load_slp("out.slp")) == 11


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    unet:", "    hourglass:", "has a hourglass backbone"),
        ("    centered_instance:", "    bbox_ssd:", "is a box detector"),
        ("      enabled: false", "      enabled: true", "is a tiled model"),
        ("max_stride: 16", "max_stride: 8", "does not fit"),
        ("up_interpolate: true", "up_interpolate: false", "does not fit"),
        ("crop_size: 48", "crop_size: null", "no crop_size"),
        ("crop_size: 48", "crop_size: big", "its crop_size is 'big'"),
        ("model_config:", "other:", "it lacks 'model_config'"),
        ("    - name: thorax\n", "    - name: thorax\n    - name: eye\n", "finds 5 nodes, not 6"),
    ],
)
def test_a_model_that_cannot_run_is_refused(here, old, new, cause):
    config = shutil.copytree(MODELS, here / "m") / "centered_instance/training_config.yaml"
    config.write_text(config.read_text().replace("    bbox_ssd: null\n", "").replace(old, new))
    assert cause in predict(models=here / "m", expect=1)


def test_bad_inputs_and_devices_are_refused(here):
    (here / "broken.mp4").write_bytes((here / "v.mp4").read_bytes()[:2000])
    assert "cannot be read as a video" in predict(video="broken.mp4", expect=1)
    assert "does not exist" in predict(models=here / "absent", expect=1)
    assert "has no training_config.yaml" in predict("-m", here, expect=1)
    assert "Give one model, or a" in predict("-m", MODELS / "centroid", expect=2)
    assert "no cuda:99 device" in predict("-d", "cuda:99", expect=2)
    assert "holds the input's video" in predict("--overwrite", output="v.mp4", expect=2)
    assert not (here / "out.slp").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu():
    predict("-d", "cpu", output="cpu.slp")
    predict("-d", "cuda")
    np.testing.assert_allclose(poses("out.slp").points, poses("cpu.slp").points, atol=0.05)
