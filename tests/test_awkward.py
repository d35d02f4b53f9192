"""Awkward but ordinary files, through every tracker and command. Each has two animals a video."""

import json
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from support import SHAPE, cli, contents, labelled, labels, load, predicted, retrack, save, video

import earmark
from earmark.io.slp.read import read_slp
from earmark.tracking.registry import TRACKERS

pytestmark = pytest.mark.usefixtures("here")

COUNT, BILLIONS = 60, 5_000_000_000
PAIR = sio.Skeleton(["front", "back"])


def walking(**details):
    return [[predicted(t, 0, **details), predicted(t + 50, 300, **details)] for t in range(COUNT)]


def placed(frames, name="a.mp4", numbers=range(COUNT)):
    source = video(name)
    return [sio.LabeledFrame(source, t, held) for t, held in zip(numbers, frames, strict=True)]


def shrinking():
    """One animal goes down a hole, and comes up again."""
    frames = walking()
    for t, held in enumerate(frames):
        held[0].points["xy"] = SHAPE * min(abs(t - 30) - 4, 15) / 15 + (t, 0)
        del held[: abs(t - 30) < 4]
    return placed(frames)


def foreign():
    frames = walking()
    frames[0][0] = labelled(0, 0, sio.Track("Müller 雌 🐭"))
    return placed(frames, "\\\\server\\données\\実験 1\\a.mp4")


KINDS = {
    "several videos": lambda: placed(walking()) + placed(walking(skeleton=PAIR), "b.mp4"),
    "several skeletons": lambda: placed(
        [[predicted(t), predicted(t, 300, skeleton=PAIR)] for t in range(COUNT)]
    ),
    "NaN scores": lambda: placed(walking(score=np.nan)),
    "shrinking": shrinking,
    "foreign names": foreign,
    "late frames": lambda: placed(walking(), numbers=range(BILLIONS, BILLIONS + COUNT)),
    "a long pause": lambda: placed(
        walking(), numbers=[t + t // 30 * BILLIONS for t in range(COUNT)]
    ),
}


@pytest.fixture(params=KINDS)
def project(request, here):
    made = sio.Labels(KINDS[request.param]())
    for pose in (pose for frame in made for pose in frame.instances):
        is_lower = pose.points["xy"][0, 1] > 150
        pose.identity_embedding = sio.Embedding(np.float32([is_lower, not is_lower]))
    save(made, "día 一.slp", save_embedding_vectors=True)
    return made


def test_every_tracker_keeps_each_animal_on_one_track(project, request):
    for tracker in TRACKERS:
        flags = ("--tracker", tracker, "--max_tracks", 2, "--overwrite")
        cli("track", "-i", "día 一.slp", "-o", "out.slp", *flags)
        assert contents("out.slp").items() >= contents("día 一.slp").items()
        result = read_slp(Path("out.slp"))
        assert len(result.track_names) == 2 * len(result.videos)
        for d in (one.detections for one in result.videos):
            is_tracked, sizes = d.tracks >= 0, d.boxes[:, 2] - d.boxes[:, 0]
            assert is_tracked[sizes > 10].all(), tracker
            assert (
                len(set(zip(d.tracks[is_tracked], d.boxes[is_tracked, 1] > 150, strict=True))) == 2
            )
            assert np.isfinite(d.track_scores).all()


def test_every_command_takes_it(project):
    outputs = ("--output_format", "slp", "--output_format", "csv", "--event_log", "events.csv")
    cli("track", "-i", "día 一.slp", "-o", "out.slp", "--max_tracks", 2, *outputs)
    assert earmark.eval_tracking("out.slp", "out.slp")["mot"]["idf1"] == 1
    Path("pool.yaml").write_text("tracker: pool\nmax_tracks: 2\n")
    ranking = earmark.compare_trackers("día 一.slp", "out.slp", config=["pool.yaml"])
    assert ranking.reports["pool.yaml"]["mot"]["idf1"] == 1
    cli("audit", "out.slp", "--new_review", "review.csv")
    cli("audit", "out.slp", "--review", "review.csv", "--fps", 30)
    earmark.apply_tracking(project, earmark.TrackerConfig(max_tracks=2))
    assert [track.name for track in project.tracks] == [track.name for track in load().tracks]


@pytest.mark.parametrize("version", [round(1.2 + n / 10, 1) for n in range(18)])
def test_later_formats_stay_as_they_are(version):
    save(labels(walking()[:5]))
    with h5py.File("in.slp", "r+") as file:
        file["metadata"].attrs["format_id"] = version
    assert "10 tracked" in retrack()
    with h5py.File("out.slp") as file:
        assert file["metadata"].attrs["format_id"] == version


@pytest.mark.parametrize("frames", [[], [[]], [[predicted(0)]]])
def test_a_selection_of_no_frames_writes_nothing(frames):
    save(labels(frames))
    assert "none of the frames" in retrack("in.slp", "--frames", "7-9", expect=2)
    assert not Path("out.slp").exists()


def test_points_that_disagree_with_the_skeleton_are_refused():
    project = labels(walking())
    save(project)
    project[3][0].points = project[3][0].points[:2]
    with pytest.raises(earmark.EarmarkError, match="fewer points than its skeleton"):
        earmark.apply_tracking(project, earmark.TrackerConfig())
    with h5py.File("in.slp", "r+") as file:
        metadata = json.loads(file["metadata"].attrs["json"])
        metadata["skeletons"][0]["nodes"].pop()
        file["metadata"].attrs["json"] = np.bytes_(json.dumps(metadata))
    assert "fewer points than its skeleton" in retrack(expect=1)
    assert "fewer points" in cli("eval-tracking", "-g", "in.slp", "-p", "in.slp", expect=1)


def test_a_video_named_on_another_system_is_not_replaced():
    save(labels(walking(), video("D:\\rig\\frames.slp")))
    Path("frames.slp").write_bytes(b"frames")
    assert "input's video" in retrack("in.slp", "--overwrite", output="frames.slp", expect=2)


def test_a_name_that_the_terminal_cannot_show_is_no_fault(pair):
    command = [sys.executable, "-m", "earmark", "track", "-i", "in.slp", "-o", "実験.slp"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr
    assert rb"Wrote \u5b9f\u9a13.slp" in done.stdout
