"""The whole-video tracker from file to file, and the doubts that it stores."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from support import cli, load, poses, predicted, retrack, save, video
from walkers import meetings

import earmark
from earmark.errors import InputError
from earmark.io.scenes import save_poses
from earmark.io.slp.doubts import TABLE, read_doubts
from earmark.simulation.scene import Scenario, simulate


def offline(source="in.slp", *flags):
    return cli("predict", "-i", source, "-o", "out.slp", "-t", "--tracker", "offline", *flags)


@pytest.fixture
def doubtful(here):
    """Two videos of two animals. In the second they meet, on about frames 40 to 45."""
    rng, (one, other), frames = np.random.default_rng(0), meetings(6), []
    for source, paths in ((video("a.mp4"), (one, other + 500)), (video("b.mp4"), (one, other))):
        for t, places in enumerate(zip(*paths, strict=True)):
            found = [predicted(*rng.normal((z.real, z.imag), 0.3)) for z in places]
            frames.append(sio.LabeledFrame(source, t, found))
    save(sio.Labels(frames))
    offline("in.slp", "--max_tracks", 2)
    return Path("out.slp")


def test_a_stored_doubt_names_its_video_frames_and_tracks(doubtful):
    (doubt,), project = read_doubts(doubtful), load(doubtful)
    assert project.videos[doubt["video"]].filename == "b.mp4"
    assert 30 < doubt["first_frame"] < doubt["last_frame"] < 56
    assert 0.5 <= doubt["confidence"] < 0.8
    assert doubt["confidence"] == min(pose.tracking_score for frame in project for pose in frame)
    tracks = {project.tracks[doubt[column]] for column in ("track", "other_track")}
    assert tracks == {instance.track for instance in project[-1].instances}


def test_another_tracker_drops_the_doubts(doubtful):
    retrack(doubtful, output="again.slp")
    assert read_doubts(Path("again.slp")) is None


def test_doubts_of_a_later_format_are_refused(doubtful):
    with h5py.File(doubtful, "r+") as file:
        file[TABLE].attrs["version"] = 2
    with pytest.raises(InputError, match="newer earmark"):
        read_doubts(doubtful)


@pytest.mark.parametrize("flags", [(), ("--max_tracks", 2)])
@pytest.mark.parametrize("name", ["mice_clip", "centered_pair"])
def test_proofread_recordings_have_no_switch(data, here, name, flags):
    offline(data / f"labs/{name}.predictions.slp", *flags)
    scores = earmark.eval_tracking(data / f"labs/{name}.truth.slp", "out.slp")
    assert scores["mot"]["idsw"] == 0


@pytest.mark.parametrize("in_memory", [False, True])
def test_an_identity_models_verdicts_tell_animals_apart_after_hiding(here, in_memory):
    scene = simulate(Scenario(frames=900, animals=2, hiding=0.4, room=2.5, speed=0.1), 3)
    rng, animals = np.random.default_rng(0), scene.identities
    is_wrong = rng.random(len(animals)) < 0.1
    verdicts = scene.detections.replace(tracks=animals ^ is_wrong, track_names=["dark", "pale"])
    save_poses(here / "in.slp", scene, verdicts)

    def agreement(**provenance):
        project = load("in.slp")
        project.provenance = provenance
        for pose, wrong in zip((one for f in project for one in f), is_wrong, strict=True):
            pose.tracking_score = rng.uniform(0.5, 0.8) if wrong else rng.uniform(0.7, 1)
        save(project, "verdicts.slp")
        options = {"tracker": "offline", "max_tracks": 2}
        if in_memory:
            save(earmark.apply_tracking(project, earmark.TrackerConfig(**options)), "out.slp")
        else:
            earmark.predict("verdicts.slp", output_path="out.slp", tracking=True, **options)
        return max(np.mean(poses("out.slp").tracks == own) for own in (animals, 1 - animals))

    assert agreement(model_type="BottomUpMultiClassLayer") > 0.95
    assert agreement(model_type="BottomUpMultiClassLayer", tracking={"tracker": "sort"}) < 0.85
