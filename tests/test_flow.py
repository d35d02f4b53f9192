"""Optical flow against OpenCV's own pyramids, and finding the pictures for it."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import sleap_io as sio
from classic_support import at, scene
from films import numbered_video
from support import cli, links, load, poses, save

import earmark
from earmark.flow import OpticalFlow
from earmark.io.pictures import checked_pictures
from earmark.io.scenes import save_poses, save_video
from earmark.simulation.drawing import draw
from earmark.tracking.classic.settings import Settings
from earmark.tracking.classic.tracker import ClassicTracker

FLOW = ("predict", "-i", "in.slp", "-o", "out.slp", "-t", "--use_flow")


@pytest.fixture
def film(here):
    made = scene(frames=20, animals=2, room=4, speed=0.2, misses=0, bounces=1)
    Path("films").mkdir()
    save_video(here / "films/a.mp4", made)
    save_poses(here / "in.slp", made, made.detections, here / "films/a.mp4")
    return made


def tracking_scores(project):
    return [one.tracking_score for frame in project for one in frame]


@pytest.mark.parametrize(("scale", "window", "levels", "channels"), [(1, 21, 3, 1), (0.5, 9, 8, 3)])
def test_points_go_where_opencv_takes_them(scale, window, levels, channels):
    made = scene(frames=3, animals=3, speed=0.2, misses=0, missing_nodes=0.2)
    pictures = [np.atleast_3d(one)[..., [0] * channels] for one in draw(made, 0)]
    config = earmark.TrackerConfig(
        use_flow=True, of_img_scale=scale, of_window_size=window, of_max_levels=levels
    )
    flow, d = OpticalFlow(iter(pictures).__next__, config), made.detections
    d.points[0, 0] = -500  # outside the picture, so it is lost
    for step, stop in enumerate(d.offsets[:-1]):
        moved = flow.follow(d.points[:stop], d.frame_idx[:stop], step)
    small = [cv2.resize(one, None, None, scale, scale) for one in pictures]
    for pose, origin, ours in zip(d.points[:6], d.frame_idx[:6], moved, strict=True):
        theirs, found, _ = cv2.calcOpticalFlowPyrLK(
            *(small[origin], small[2], pose.astype("f4") * scale, None),
            winSize=(window, window),
            maxLevel=levels,
            criteria=(3, 30, 0.01),
        )
        np.testing.assert_allclose(ours, np.where(found, theirs / scale, np.nan), atol=1e-3)
    assert np.isnan(moved[0, 0]).all()
    assert np.isfinite(moved).mean() > 0.5


def test_the_pictures_of_dead_tracks_are_let_go():
    d = at([[(30, 30), (90, 90)]] * 5 + [[(30, 30)]] * 60)
    config = earmark.TrackerConfig(use_flow=True, candidates_method="local_queues")
    flow = OpticalFlow(lambda: np.zeros((128, 128, 1), np.uint8), config)
    ClassicTracker(config, Settings.of(config, 3), 3).track(d, d.frames, flow=flow)
    assert sorted(flow._pyramids) == list(range(59, 65))


def test_flow_brings_fast_animals_together_and_each_frame_is_decoded_once(film, monkeypatch):
    cli(*FLOW[:-1])
    without = np.mean(tracking_scores(load())[2:])
    reader, read = sio.io.video_reading.MediaVideo, []
    original = reader._read_frame
    monkeypatch.setattr(reader, "_read_frame", lambda *a: read.append(a[1]) or original(*a))
    cli(*FLOW)
    assert np.mean(tracking_scores(load())[2:]) > 5 * without
    assert links(poses("out.slp").tracks).tolist() == links(film.identities).tolist()
    assert [frame for frame in read if frame] == list(range(1, 20))  # the first also gives the size


def test_a_file_labels_in_memory_embedded_frames_and_a_live_tracker_agree(film):
    project = sio.load_slp("in.slp")
    project.labeled_frames = project.labeled_frames[::2]
    save(project, "in.slp")
    save(project, "in.pkg.slp", embed="all")
    cli(*FLOW)
    right = pytest.approx(tracking_scores(load()), abs=1e-6)
    config = earmark.TrackerConfig(use_flow=True)
    assert tracking_scores(earmark.apply_tracking(load("in.slp"), config)) == right
    tracker, project = earmark.Tracker(config), sio.load_slp("in.slp")
    assert (
        tracking_scores([tracker.track(f.instances, f.frame_idx, f.image) for f in project])
        == right
    )
    Path("films/a.mp4").unlink()
    earmark.predict("in.pkg.slp", output_path="out.slp", tracking=True, use_flow=True)
    assert tracking_scores(load()) == right


def test_a_missing_video_is_named_and_can_be_pointed_at(film, here):
    Path("films").rename("moved")
    said = cli(*FLOW, expect=1)
    assert str(here / "films/a.mp4") in said
    assert "--video_path" in said
    assert sorted(path.name for path in here.iterdir()) == ["in.slp", "moved"]
    cli(*FLOW, "--video_path", "moved")
    Path("moved/a.mp4").rename("b.mp4")
    cli(*FLOW, "--video_path", "b.mp4")
    Path("b.mp4").rename("a.mp4")  # beside the labels
    cli(*FLOW)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [({"frames": 5, "animals": 2, "room": 4}, "has no frame 5"), ({"frames": 20}, "another size")],
)
def test_the_wrong_video_is_refused(film, here, changes, fault):
    save_video(here / "other.mp4", scene(**changes))
    assert fault in cli(*FLOW, "--video_path", "other.mp4", expect=1)


def test_boxes_as_text_need_to_be_told_their_video(film):
    cli("track", "-i", "in.slp", "-o", "boxes.txt")
    command = ("track", "-i", "boxes.txt", "-o", "out.txt", "--use_flow")
    assert "--video_path" in cli(*command, expect=2)
    assert "40 tracked" in cli(*command, "--video_path", "films/a.mp4")


def test_a_file_that_is_no_video_is_refused(film):
    Path("films/a.mp4").write_text("not a video")
    assert "cannot be read as a video" in cli(*FLOW, expect=1)


def test_a_scale_that_leaves_no_picture_is_refused(film):
    assert "less than a pixel" in cli(*FLOW, "--of_img_scale", 0, expect=2)


def test_flow_is_refused_where_there_are_no_pictures(film):
    with pytest.raises(earmark.EarmarkError, match="needs the video"):
        earmark.track_detections(film.detections, earmark.TrackerConfig(use_flow=True))
    with pytest.raises(earmark.EarmarkError, match="Pass it to track"):
        earmark.Tracker.from_config(use_flow=True).track(load("in.slp")[0].instances, 0)


def test_two_videos_of_one_name_are_never_read_from_one_file(film):
    project = load("in.slp")
    second = sio.Video("gone/day2/a.mp4", open_backend=False)
    project.video.replace_filename("gone/day1/a.mp4", open=False)
    project.append(sio.LabeledFrame(second, 0, []))
    save(project)
    for day in ("day1", "day2"):
        shutil.copytree("films", f"new/{day}")
    assert "would both be read from" in cli(*FLOW, "--video_path", "new/day1", expect=1)
    assert "40 tracked" in cli(*FLOW, "--video_path", "new")


@pytest.mark.parametrize("later_gap", [40, 130])
def test_pictures_after_a_long_absence_are_right_whatever_the_frame_rate(here, later_gap):
    video = numbered_video(np.cumsum([0] + [40] * 200 + [later_gap] * 399).tolist())
    wanted = [2, 290, 291, 599]
    shown = [round(one.mean() / 4) for one in checked_pictures(video.reference(), wanted)]
    assert shown == [number % 60 for number in wanted]
