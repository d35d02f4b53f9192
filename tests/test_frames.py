"""Which frames the models see."""

import subprocess
from pathlib import Path

import av
import h5py
import imageio_ffmpeg
import numpy as np
import pytest
import sleap_io as sio
from films import BOTTOM_UP, MASKS, PAUSING, errors, film, numbered_video, packaged, run, two_videos
from support import load, poses

from earmark.io.video import VideoFile
from earmark.simulation.drawing import draw


@pytest.fixture(autouse=True)
def scene(here):
    return film(shades=40.0, speed=0.2)


def seen(path="out.slp"):
    return [f"{Path(frame.video.filename).stem}{frame.frame_idx}" for frame in load(path)]


@pytest.mark.parametrize(
    ("frames", "expected"), [("0-2,6", [0, 1, 2, 6]), ("3,-4", [3, 4]), ("7,2,2-3,90", [2, 3, 7])]
)
def test_frames_are_frame_numbers(scene, frames, expected):
    assert ("ends at frame 7" in run([BOTTOM_UP], "--frames", frames)) == ("90" in frames)
    assert poses("out.slp").frames.tolist() == expected
    truth = scene.truth.take(np.isin(scene.truth.frame_idx, expected))
    assert errors(poses("out.slp"), truth).max() < 2


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "v0 w1 w2 w3"),
        ("--frames 3-4", "v3 v4 w3 w4"),
        ("--only_labeled_frames", "v0 w1 w2"),
        ("--only_labeled_frames --frames 2-7", "w2"),
        ("--only_suggested_frames", "w5"),
        ("--only_predicted_frames", "w3"),
        ("--exclude_user_labeled", "w3"),
        ("--video_index 1 --exclude_user_labeled", "w0 w3 w4 w5 w6 w7"),
    ],
)
def test_frames_of_a_labels_file(flags, expected):
    project = two_videos()
    run([BOTTOM_UP], *flags.split(), source=project)
    assert seen() == expected.split()
    assert not any(frame.user_instances for frame in load())


def test_one_video_of_a_project_names_the_output():
    project = two_videos()
    Path("v.mp4").unlink()
    run([BOTTOM_UP], "--video_index", 1, source=project, output=None)
    assert seen("project.w.predictions.slp") == [f"w{number}" for number in range(8)]
    assert "v.mp4 is not there" in run([BOTTOM_UP], source=project, expect=1)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--frames 4-2", 2, "such as 0-100,250"),
        ("--frames 50", 1, "no such frames"),
        ("--only_labeled_frames", 2, "needs a .slp file"),
        ("--video_dataset box", 2, "HDF5"),
    ],
)
def test_bad_selections(flags, status, message):
    assert message in run([BOTTOM_UP], *flags.split(), expect=status)


def test_urls_are_refused():
    assert "remote URLs" in run([BOTTOM_UP], source="https://localhost/v.mp4", expect=2)


def test_an_hdf5_video(scene):
    with h5py.File("v.h5", "w") as file:
        file["Box"] = np.stack(list(draw(scene, 7)))[..., None]
    run([BOTTOM_UP], "--video_dataset", "Box", source="v.h5")
    assert errors(poses("out.slp"), scene.truth).max() < 2


def test_unreadable_frames_are_skipped_and_listed():
    scene = film(frames=30, shades=40.0, speed=0.2)
    with sio.VideoWriter("v.mp4", crf=10, output_params=["-g", "1"]) as writer:
        for picture in draw(scene, 7):
            writer(picture)
    with av.open("v.mp4") as file:
        packets = [(p.pos, p.size) for p in file.demux() if p.size]
    with Path("v.mp4").open("r+b") as file:
        file.seek(packets[10][0])
        file.write(bytes(sum(size for _, size in packets[10:13])))
    assert "Skipped the unreadable frames of v.mp4: 10-12" in run([BOTTOM_UP])
    assert load().provenance["frame_selection"]["unreadable_frames"] == [[10, 11, 12]]
    assert np.median(errors(poses("out.slp"), scene.truth.take(scene.truth.frame_idx > 12))) < 1


@pytest.mark.parametrize("name", ["n.mp4", "n.mkv"])
def test_pauses_do_not_shift_frame_numbers(name):
    numbered_video(PAUSING, name)
    assert "unreadable" not in run([BOTTOM_UP], source=name)
    assert poses("out.slp").frames.tolist() == list(range(20))


def test_a_trimmed_video_has_only_the_frames_that_it_shows():
    numbered_video([40 * n for n in range(200)])
    trim = ["-loglevel", "error", "-ss", "0.4", "-i", "n.mp4", "-c", "copy", "cut.mp4"]
    subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), *trim], check=True)
    video = VideoFile(Path("cut.mp4"))
    assert (video.n_frames, video.is_steady) == (190, True)
    run([BOTTOM_UP], "--frames", "0,140,189", "--embed", "true", source="cut.mp4")
    assert [round(frame.image.mean() / 4) for frame in sio.load_slp("out.slp")] == [10, 30, 19]


def test_predicted_masks_count_as_predictions():
    run([MASKS], "--frames", "2,4", output="masks.slp")
    run([BOTTOM_UP], "--only_predicted_frames", source="masks.slp")
    assert poses("out.slp").frames.tolist() == [2, 4]


@pytest.mark.parametrize(("frames", "warns"), [("1-3,5", False), ("1,4", True), ("1,400", True)])
def test_frames_that_a_package_lacks_are_reported(frames, warns):
    package = packaged(two_videos())
    said = run([BOTTOM_UP], "--video_index", 1, "--frames", frames, source=package)
    assert ("no pictures" in said) == warns
