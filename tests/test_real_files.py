"""Other people's files. These tests need EARMARK_DATA."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import cli, contents, load, poses, retrack

from earmark.io.slp.read import read_slp

pytestmark = pytest.mark.usefixtures("here")


def test_lab_files_lose_nothing(data):
    paths = [*data.glob("labs/*.slp"), *data.glob("videos/*.slp")]
    assert len(paths) > 10
    for path in paths:
        assert " 0 removed" in retrack(path, "--overwrite")
        assert contents("out.slp") == contents(path), path
        try:
            before = load(path)
        except TypeError:  # sleap-io cannot open this input either
            continue
        for old, new in zip(before, load(), strict=True):
            np.testing.assert_array_equal([i.numpy() for i in new], [i.numpy() for i in old])
            shared = {instance.track for instance in old.predicted_instances}
            for a, b in zip(old.user_instances, new.user_instances, strict=True):
                assert not a.track or a.track in shared or b.track.name == a.track.name


def test_real_masks_track_as_they_were_proofread(data):
    source = data / "labs/flies.masks.slp"
    assert "2,700 masks" in retrack(source, "--overwrite_user_tracks")
    before, after = (read_slp(path).videos[0] for path in (source, Path("out.slp")))
    assert len(set(zip(before.masks.tracks, after.masks.tracks, strict=True))) == 2
    assert after.detections.tracks[after.mask_poses].tolist() == after.masks.tracks.tolist()


@pytest.mark.parametrize(
    "flags",
    [f"{name} --max_tracks 2" for name in ("classic", "bytetrack", "ocsort", "pool", "offline")]
    + ["bytetrack", "ocsort", "offline"],
)
def test_awkward_files_give_the_right_tracks(data, flags):
    for case in json.loads((data / "awkward/cases.json").read_text()):
        path = data / "awkward" / case["file"]
        Path("out.slp").unlink(missing_ok=True)
        command = ("track", "-i", path, "-o", "out.slp", "--tracker", *flags.split())
        said = cli(*command, expect=int(case["expect"] == "refused"))
        if case["expect"] == "refused":
            assert f"{path} is incomplete" in said
            assert not Path("out.slp").exists()
            continue
        assert contents("out.slp").items() >= contents(path).items(), path  # offline adds doubts
        d = poses("out.slp")
        is_tracked = d.tracks >= 0
        assert (~is_tracked).sum() <= case["may_be_untracked"], path
        pairs = set(zip(d.tracks[is_tracked], d.boxes[is_tracked, 1] < 250, strict=True))
        assert len(pairs) == len(load().tracks) == case["animals"], path
        assert np.isfinite(d.track_scores).all(), path
        if d.is_user.any():
            named = {(d.track_names[track], is_upper) for track, is_upper in pairs}
            assert named == {("female", True), ("male", False)}


def test_an_early_checkpoint_gives_the_known_points(data):
    models, video = data / "models/sleap-nn", data / "videos/centered_pair_small.mp4"
    pair = ("-m", models / "centroid", "-m", models / "centered_instance")
    cli("predict", "-i", video, *pair, "-o", "out.slp")
    expected = [[[93.271, 203.180], [153.142, 158.848]], [[206.055, 188.061], [279.465, 203.768]]]
    np.testing.assert_allclose(poses("out.slp").points[:2], expected, atol=0.01)
