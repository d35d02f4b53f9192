"""The same command line through both programs. These tests need EARMARK_SLEAP_NN."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import cli, links, load, poses, rough_scene, save_scene

from earmark.io.scenes import save_poses
from earmark.io.slp.read import read_slp

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def both(sleap_nn):
    def run(*arguments):
        cli(*arguments, "-o", "ours.slp")
        sleap_nn(*arguments, "-o", "theirs.slp")
        return poses("ours.slp"), poses("theirs.slp")

    return run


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
