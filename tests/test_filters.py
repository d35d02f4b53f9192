"""Which predictions the filters delete, and that all else in the file stays right."""

import h5py
import numpy as np
import pytest
import sleap_io as sio
from sleap_io.io.slp import session_to_dict
from support import (
    SHAPE,
    SKELETON,
    cli,
    labelled,
    labels,
    load,
    names,
    predicted,
    save,
    video,
)

import earmark
from earmark.io.slp import tables

pytestmark = pytest.mark.usefixtures("here")

TRACK = ("predict", "-i", "in.slp", "-o", "out.slp", "-t")


def places(frame):
    return [round(one.numpy()[1, 0]) for one in frame.instances]


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--max_instances 2", [2, 0]),
        ("--filter_min_visible_nodes 3", [2, 0, 400]),
        ("--filter_min_visible_node_fraction 0.7", [2, 0, 400]),
        ("--filter_min_instance_score 0.7", [200, 2, 0]),
        ("--filter_min_mean_node_score 0.7", [200, 2, 0]),
        ("--filter_overlapping", [200, 0, 400]),
        ("--filter_overlapping --filter_overlapping_threshold 0.95", [200, 2, 0, 400]),
        ("--filter_overlapping --filter_overlapping_method oks", [200, 2, 0, 400]),
        (
            "--filter_overlapping --filter_overlapping_method oks "
            "--filter_overlapping_threshold 0.71",  # exp(-2² / (0.02 · 600)) is 0.717
            [200, 0, 400],
        ),
        ("--filter_min_centroid_distance 250", [0, 400]),
        ("--max_instances 3 --filter_overlapping --tracker bytetrack", [200, 0, 400]),
    ],
)
def test_each_filter(flags, kept):
    frame = [predicted(x, score=s) for x, s in ((200, 0.7), (2, 0.8), (0, 0.9), (400, 0.3))]
    frame[0].points[2] = (np.nan, np.nan), 0.0, False, False, "tail"
    save(labels([frame]))
    said = cli(*TRACK, *flags.split())
    assert places(load()[0]) == kept
    assert "4 detections" in said
    assert f"{4 - len(kept)} removed" in said


def test_filters_spare_user_instances_and_what_they_correct():
    weak = predicted(0, score=0.1)
    save(labels([[predicted(200, score=0.1), weak, labelled(1, corrects=weak), labelled(400)]]))
    cli(*TRACK, "--filter_min_instance_score", 0.5, "--max_instances", 1)
    frame = load()[0]
    assert places(frame) == [0, 1, 400]
    assert frame[1].from_predicted is frame[0]


def rich_project():
    """Two cameras. On each frame the first pose is the weakest, and everything refers to both."""
    cameras, sources = [sio.Camera(name=n) for n in "ab"], [video("a.mp4"), video("b.mp4")]
    identity, category = sio.Identity(name="her"), sio.Category(name="fly")
    session, frames = sio.RecordingSession(sio.CameraGroup(cameras)), []
    for camera, source in zip(cameras, sources, strict=True):
        session.add_video(source, camera)
        frame = sio.LabeledFrame(source, 0, [predicted(100, score=0.2), predicted(300)])
        for one in frame.instances:
            x = one.numpy()[1, 0]
            one.identity, one.identity_score, one.category = identity, x / 1000, category
            one.identity_embedding = sio.Embedding(np.array([x, 1], "f4"))
            one.category_embedding = sio.Embedding(np.array([x, 2, 3], "f4"))
            mask = sio.UserSegmentationMask.from_numpy(np.ones((2, 2), bool), instance=one)
            mask.identity_embedding = sio.Embedding(np.array([x, 5], "f4"))
            frame.masks.append(mask)
            frame.bboxes.append(sio.UserBoundingBox(x1=0, y1=0, x2=5, y2=5, instance=one))
            frame.centroids.append(sio.UserCentroid(x=x, y=0, instance=one))
            frame.rois.append(sio.UserROI.from_polygon(SHAPE, instance=one, video=source))
        frames.append(frame)
    views = [dict(zip(cameras, (f[n] for f in frames), strict=True)) for n in (0, 1)]
    session.frame_groups[0] = sio.FrameGroup(
        0, [sio.InstanceGroup(one) for one in views], dict(zip(cameras, frames, strict=True))
    )
    return sio.Labels(
        frames,
        sources,
        [SKELETON],
        sessions=[session],
        identities=[identity],
        categories=[category],
    )


def assert_only_the_strong_are_left(project):
    assert len(project) == 2
    for frame in project:
        (one,) = frame.instances
        assert places(frame) == [300]
        assert one.track is not None
        assert (one.identity.name, one.category.name) == ("her", "fly")
        assert one.identity_score == pytest.approx(0.3)
        assert one.identity_embedding.vector.tolist() == [300, 1]
        assert one.category_embedding.vector.tolist() == [300, 2, 3]
        assert [mask.identity_embedding.vector[0] for mask in frame.masks] == [100, 300]
        for annotations in (frame.masks, frame.bboxes, frame.centroids, frame.rois):
            assert [annotation.instance for annotation in annotations] == [None, one]
    groups = project.sessions[0].frame_groups[0].instance_groups
    assert [group.instances for group in groups] == [[], [frame[0] for frame in project]]
    assert len(project.tracks) == 2


@pytest.mark.parametrize("flags", ["--max_instances 1", "--tracking_clean_instance_count 1"])
@pytest.mark.parametrize("has_early_sessions", [False, True])
def test_every_reference_survives_a_deletion(flags, has_early_sessions):
    project = rich_project()
    save(project, save_embedding_vectors=True)
    if has_early_sessions:
        numbers = [{one: n for n, one in enumerate(held)} for held in (project.videos, project)]
        with h5py.File("in.slp", "r+") as file:
            del file["session_data"]
            session = session_to_dict(project.sessions[0], *numbers)
            tables.write_json_rows(file, "sessions_json", [session])
    assert "2 tracked, 0 untracked, 2 removed" in cli(*TRACK, *flags.split())
    assert_only_the_strong_are_left(load())
    with h5py.File("out.slp") as file:
        assert len(file["pred_points"]) == 2 * len(SKELETON)


def test_and_in_memory():
    save(rich_project(), save_embedding_vectors=True)
    config = earmark.TrackerConfig(tracking_clean_instance_count=1)
    project = earmark.apply_tracking(load("in.slp"), config)
    assert_only_the_strong_are_left(project)
    save(project, "out.slp", save_embedding_vectors=True)
    assert_only_the_strong_are_left(load())


def test_a_frame_that_loses_all_its_poses_stays():
    save(labels([[predicted(0, score=0.1)], []]))
    cli(*TRACK, "--filter_min_instance_score", 0.5)
    assert [len(frame) for frame in load()] == [0, 0]


def test_a_deleted_pose_leaves_no_old_track_behind():
    save(labels([[predicted(0, score=0.1, track=sio.Track("old")), predicted(200)]]))
    cli(*TRACK, "--max_instances", 1)
    assert [track.name for track in load().tracks] == ["track_0"]


def test_a_pose_that_stays_still_follows_its_mask():
    save(rich_project())
    cli(*TRACK, "--max_instances", 1, "--features", "masks")
    for frame in load():
        assert frame[0].track is frame.masks[1].track is not None


@pytest.mark.parametrize("flag", ["--max_instances", "--tracking_clean_instance_count"])
def test_boxes_as_text(here, flag):
    (here / "in.txt").write_text("1,-1,0,0,9,9,0.2,-1,-1,-1\n1,-1,50,0,9,9,0.9,-1,-1,-1\n")
    for output in ("out.txt", "out.slp"):
        assert "1 removed" in cli("track", "-i", "in.txt", "-o", output, flag, 1)
    assert (here / "out.txt").read_text() == "1,1,50,0,9,9,0.9,-1,-1,-1\n"
    assert [one.numpy()[0, 0] for one in load()[0]] == [50]


def test_cleaning_deletes_an_untracked_stray_before_a_tracked_animal():
    frames = [[predicted(0, score=0.8), predicted(200, score=0.7)] for _ in range(4)]
    frames[2].append(predicted(900, score=0.95))
    save(labels(frames))
    assert "8 tracked, 0 untracked, 1 removed" in cli(
        "track",
        "-i",
        "in.slp",
        "-o",
        "out.slp",
        "--max_tracks",
        2,
        "--tracking_clean_instance_count",
        2,
    )


@pytest.mark.parametrize(
    "flags",
    [
        "--tracking_pre_cull_to_target 1 --tracking_pre_cull_iou_threshold 0.5",
        "--filter_overlapping",
    ],
)
def test_a_limit_does_not_keep_a_duplicate_in_the_place_of_an_animal(flags):
    save(labels([[predicted(0, score=0.9), predicted(1, score=0.8), predicted(200, score=0.6)]]))
    cli("track", "-i", "in.slp", "-o", "out.slp", "--max_instances", 2, *flags.split())
    assert [round(float(one.score), 1) for one in load()[0]] == [0.9, 0.6]


def test_deleted_poses_are_counted_when_masks_are_tracked():
    save(rich_project())
    assert "Removed" in cli(*TRACK, "--max_instances", 1, "--features", "masks")


def test_a_part_of_a_file_can_be_retracked():
    first = labels([[predicted(t)] * (t != 2) for t in range(8)])
    first[6].instances.append(labelled(300))
    second = labels([[predicted(t)] for t in range(8)], video("b.mp4"))
    save(sio.Labels([*first, *second]))
    assert "3 tracked, 0 untracked, 12 removed" in cli(
        *TRACK, "--frames", "1-3,5", "--video_index", 0
    )
    assert [frame.frame_idx for frame in load()] == [1, 2, 3, 5, 6]
    assert names(load()) == [["track_0"], [], ["track_0"], ["track_0"], [None]]
    assert "none of the frames" in cli(*TRACK, "--overwrite", "--frames", 99, expect=2)
    assert "videos 0 to 1" in cli(*TRACK, "--overwrite", "--video_index", 2, expect=2)
