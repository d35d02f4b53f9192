"""Labels files, with sleap-io's loader as the referee."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from numpy.lib import recfunctions
from support import (
    SKELETON,
    contents,
    labelled,
    labels,
    load,
    names,
    poses,
    predicted,
    retrack,
    rough_scene,
    save,
    save_scene,
    video,
)

from earmark.io.slp.read import read_slp

pytestmark = pytest.mark.usefixtures("here")

BOTH = [["track_0", "track_1"]]


def walking(count=6, track=None):
    return [[predicted(t, 0, track), predicted(t + 50, 300)] for t in range(count)]


def edit(name, change, path="in.slp"):
    with h5py.File(path, "r+") as file:
        rows = file[name][()]
        changed = change(rows)
        del file[name]
        file[name] = rows if changed is None else changed


def set_format(version):
    with h5py.File("in.slp", "r+") as file:
        file["metadata"].attrs["format_id"] = version


def points_of(project):
    return np.array([instance.numpy() for frame in project for instance in frame])


def test_a_new_file_opens_in_sleap_io_with_all_its_columns(here):
    scene = rough_scene(0, frames=10, vector_length=8, missing_vectors=0, masks=True)
    save_scene(scene, here)
    project, d = load("in.slp"), scene.detections
    instances = [instance for frame in project for instance in frame]
    assert project.skeleton.node_names == scene.node_names
    assert [frame.frame_idx for frame in project for _ in frame] == d.frame_idx.tolist()
    np.testing.assert_array_equal(points_of(project), d.points)
    np.testing.assert_array_equal([i.points["score"] for i in instances], d.point_scores)
    np.testing.assert_allclose([i.score for i in instances], d.scores, rtol=1e-6)
    np.testing.assert_array_equal([i.identity_embedding.vector for i in instances], d.vectors)
    assert [mask.instance for mask in project.masks] == instances
    np.testing.assert_array_equal(
        np.concatenate([m.rle_counts for m in project.masks]), scene.masks.masks.runs
    )


def test_reading_agrees_with_sleap_io():
    frames = walking(track=sio.Track("a"))
    frames[2].append(labelled(2, 1, corrects=frames[2][1]))
    frames[2][-1].points["visible"][0] = False  # hidden, though it has coordinates
    project = labels(frames)
    project.labeled_frames.reverse()
    save(project)
    d, expected = poses("in.slp"), sorted(load("in.slp"), key=lambda frame: frame.frame_idx)
    np.testing.assert_array_equal(d.points, points_of(expected))
    assert np.flatnonzero(d.is_user).tolist() == [6]
    assert d.corrects[6] == d.ids[5]
    assert d.tracks.tolist() == [0 if i.track else -1 for frame in expected for i in frame]


def test_retracking_changes_only_tracks_and_provenance():
    stale, on_mask, on_box, on_roi, in_event = (sio.Track(name) for name in "abcde")
    project = labels(walking(track=stale), tracks=[stale, on_mask, on_box, on_roi, in_event])
    frame = project[1]
    frame.masks.append(sio.UserSegmentationMask.from_numpy(np.eye(4, dtype=bool), track=on_mask))
    frame.bboxes.append(sio.UserBoundingBox(0, 0, 5, 5, track=on_box))
    frame.rois.append(sio.UserROI.from_polygon([(0, 0), (3, 0), (3, 3)], track=on_roi))
    kind = sio.EventType("chase")
    project.event_types.append(kind)
    project.events.append(
        sio.UserEvent(type=kind, video=project.video, start_frame=1, end_frame=2, subject=in_event)
    )
    project.suggestions.append(sio.SuggestionFrame(project.video, 3))
    project.provenance["note"] = "rig 2"
    save(project)
    with h5py.File("in.slp", "r+") as file:
        file["lab/timestamps"] = np.arange(6.0)
        file["lab"].attrs["rig"] = 2

    retrack()
    assert contents("out.slp") == contents("in.slp")
    result = load()
    assert names(result) == BOTH * 6
    assert [track.name for track in result.tracks] == [*"bcde", "track_0", "track_1"]
    others = result.masks[0].track, result.bboxes[0].track, result.rois[0].track
    assert [track.name for track in (*others, result.events[0].subject)] == [*"bcde"]
    assert result.provenance["note"] == "rig 2"


def test_provenance_describes_the_latest_run_and_keeps_the_one_before(pair):
    retrack("in.slp", "--min_hits", 4, output="first.slp")
    retrack("first.slp", "--mot_param", "body_size=33")
    record = load().provenance
    assert record["tracking_config"]["mot_params"] == {"body_size": 33}
    assert record["tracking"]["params"]["min_hits"] == 2
    assert record["tracking"]["videos"][0]["body_size_source"] == "override"
    assert record["tracking"]["videos"][0]["calibration"]["n_detections"] == 80
    assert record["input_provenance"]["tracking"]["params"]["min_hits"] == 4
    json.dumps(record, allow_nan=False)


def test_tracks_never_span_videos():
    videos = [video(f"{n}.mp4") for n in range(201)]
    frames = [sio.LabeledFrame(v, t, f) for v in videos[1:] for t, f in enumerate(walking(2))]
    save(sio.Labels(frames[::-1], videos=videos))
    assert "400 tracks" in retrack()
    result = load()
    expected = [[f"track_{2 * n}", f"track_{2 * n + 1}"] for n in range(200) for _ in range(2)]
    assert names(result)[::-1] == expected
    assert [entry["video"] for entry in result.provenance["tracking"]["videos"]] == [*range(1, 201)]


def test_nodes_of_several_skeletons_line_up_by_name():
    other = sio.Skeleton(["thorax", "tag"])
    save(labels([[predicted(t), predicted(t, 300, skeleton=other)] for t in range(5)]))
    read = read_slp(Path("in.slp")).videos[0]
    assert read.node_names == [*SKELETON.node_names, "tag"]
    assert np.isnan(read.detections.points[1, :, 0]).tolist() == [True, False, True, False]
    retrack()
    assert names(load()) == BOTH * 5


@pytest.mark.parametrize("version", [1.0, 1.1])
def test_early_formats_gain_tracking_scores_and_keep_their_points(version):
    save(labels(walking()))
    edit("instances", lambda rows: recfunctions.drop_fields(rows, "tracking_score"))
    set_format(version)
    retrack()
    before, after = load("in.slp"), load()
    np.testing.assert_array_equal(points_of(after), points_of(before))
    np.testing.assert_array_equal(poses("in.slp").points, points_of(before))
    assert names(after) == BOTH * 6
    assert after[3][0].tracking_score > 0.8


def test_tables_stored_as_matrices_stay_so():
    save(labels(walking()))
    with h5py.File("in.slp", "r+") as file:
        for name in ("frames", "instances", "points", "pred_points"):
            rows = file[name][()]
            del file[name]
            file[name] = recfunctions.structured_to_unstructured(rows, np.float64)
            file[name].attrs["field_names"] = np.bytes_(json.dumps(rows.dtype.names))
    retrack()
    assert contents("out.slp") == contents("in.slp")
    assert poses("out.slp").tracks.tolist() == [0, 1] * 6


def test_embedded_frames_survive(here):
    pictures = np.random.default_rng(0).integers(0, 255, (6, 8, 8, 1), np.uint8)
    with h5py.File("frames.h5", "w") as file:
        file["video"] = pictures
    save(labels(walking(), sio.load_video("frames.h5")), "in.pkg.slp", embed="all")
    (here / "frames.h5").unlink()
    retrack("in.pkg.slp")
    (here / "in.pkg.slp").unlink()
    np.testing.assert_array_equal([frame.image for frame in sio.load_slp("out.slp")], pictures)


def test_a_file_with_no_frames_stays_valid():
    save(sio.Labels(videos=[video()], skeletons=[SKELETON]))
    assert "0 detections" in retrack()
    assert load().skeleton.node_names == SKELETON.node_names


def test_numbers_as_track_names():
    frames = walking()
    frames[0][0] = labelled(0, 0, sio.Track(7))
    save(labels(frames))
    retrack()
    assert names(load()) == [[7, "track_0"]] * 6


@pytest.mark.parametrize(
    ("table", "column", "value"),
    [
        ("frames", "video", 5),
        ("frames", "frame_idx", 2**63),
        ("frames", "instance_id_end", 999),
        ("frames", "instance_id_start", 0),
        ("instances", "track", 3),
        ("instances", "skeleton", 2),
        ("instances", "instance_type", 9),
        ("instances", "instance_type", 0),
        ("instances", "point_id_start", 2**62),
        ("instances", "point_id_end", 0),
    ],
)
def test_an_index_that_points_nowhere_is_refused(here, table, column, value):
    save(labels(walking()))
    edit(table, lambda rows: rows[column].__setitem__(-1, value))
    assert "in.slp is damaged" in retrack(expect=1)
    assert not (here / "out.slp").exists()


def test_unreadable_files_are_named_with_the_cause(pair, here):
    whole = (here / "in.slp").read_bytes()
    (here / "cut.slp").write_bytes(whole[: len(whole) // 2])
    (here / "text.slp").write_text("frame,x,y\n")
    h5py.File("other.slp", "w").close()
    set_format(3.0)
    for name, cause in {
        "cut.slp": "incomplete",
        "text.slp": "not a SLEAP labels file",
        "other.slp": "not a SLEAP labels file",
        "in.slp": "too new",
        "absent.slp": "No such file",
        ".": "is a folder",
    }.items():
        message = retrack(name, expect=1)
        assert name in message
        assert cause in message


def test_damage_outside_the_poses_is_named_too():
    save(labels(walking()))
    with h5py.File("in.slp", "r+") as file:
        file["rois"] = np.arange(3)
    assert "in.slp is damaged" in retrack(expect=1)
