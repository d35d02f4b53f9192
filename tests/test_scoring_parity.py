"""The whole report against sleap-nn's, which runs as a black box."""

import json
from pathlib import Path

import numpy as np
import pytest
import sleap_io as sio
from support import cli, retrack, save, video

pytestmark = pytest.mark.usefixtures("here")

FREE_TEXT = ("notes", "note", "error")


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    for key, value in theirs.items():
        if isinstance(value, dict):
            assert_same(ours[key], value)
        elif key not in FREE_TEXT:
            assert ours[key] == pytest.approx(value, abs=1e-9), key


@pytest.fixture
def check(sleap_nn):
    def both(truth, found, *flags):
        for program, name in ((cli, "ours.json"), (sleap_nn, "theirs.json")):
            program("eval-tracking", "-g", truth, "-p", found, "-s", name, *flags)
        assert_same(*(json.loads(Path(f"{n}.json").read_text()) for n in ("ours", "theirs")))

    return both


def awkward_frame(rng, frame, tracks, skeleton, is_truth):
    """Animals in a few places, some untracked. The truth has user labels and corrections."""
    shape = np.array([[0.0, 0], [20, 8], [6, 24]])[: len(skeleton)]
    for index in rng.permutation(len(tracks))[: rng.integers(5)]:
        x = 8 * (index if rng.random() < 0.7 else rng.integers(len(tracks)))
        track, points = tracks[index] if rng.random() > 0.15 else None, np.add(shape, (x, 0))
        pose = sio.PredictedInstance.from_numpy(points, skeleton, np.ones(len(shape)), track=track)
        pixels = np.zeros((30, 80), bool)
        pixels[:, x : x + rng.integers(14, 22)] = rng.random() > 0.05
        frame.instances.append(pose)
        frame.masks.append(sio.PredictedSegmentationMask.from_numpy(pixels, instance=pose))
        if is_truth and rng.random() < 0.4:
            link = pose if rng.random() < 0.5 else None
            user = sio.Instance.from_numpy(points + 0.3, skeleton, track, from_predicted=link)
            frame.instances.append(user)
            frame.masks.append(sio.UserSegmentationMask.from_numpy(pixels, instance=user))
    return frame


@pytest.mark.parametrize(
    ("nodes", "flags"),
    [
        (3, "--oks_stddev 0.2 --mt_threshold 0.5 --ml_threshold 0.3"),
        (3, "--user_labels_only --global_identity"),
        (1, "--match_threshold 8 --global_identity"),
        (3, "--carrier mask"),
    ],
)
def test_awkward_projects(check, nodes, flags):
    rng, skeleton = np.random.default_rng(0), sio.Skeleton(list("abc"[:nodes]))
    tracks = [sio.Track(name) for name in "uvwxyz"]
    for name in ("truth", "found"):
        frames = [
            awkward_frame(rng, sio.LabeledFrame(source, 2 * t), tracks, skeleton, name == "truth")
            for source in map(video, ("c.mp4", "a.mp4", "b.mp4"))
            for t in rng.permutation(40)[:36].tolist()
        ]
        save(sio.Labels(frames), f"{name}.slp")
    check("truth.slp", "found.slp", *flags.split())


@pytest.mark.parametrize("name", ["centered_pair", "mice_clip"])
def test_lab_files(data, check, name):
    check(*(data / f"labs/{name}.{side}.slp" for side in ("truth", "predictions")))


def test_the_identity_cases(data, check):
    for case in json.loads((data / "identity/cases.json").read_text()):
        retrack(data / "identity" / case["case"] / "detections.slp")
        check(data / "identity" / case["case"] / "truth.slp", "out.slp")
