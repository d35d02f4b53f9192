"""`earmark export`: its tables and text, what all its formats share, and its refusals."""

import csv
from pathlib import Path

import numpy as np
import pynwb
import pytest
import sleap_io as sio
from export_support import EVERY, NAN, arrays, export, save_rows, series, thorax_x
from support import (
    SHAPE,
    SKELETON,
    cli,
    labels,
    lines,
    predicted,
    retrack,
    rough_scene,
    save,
    save_scene,
    video,
)
from walkers import A, B

import earmark
from earmark.io.detection_table import read_detection_table
from earmark.io.recordings import distinct
from earmark.io.slp.create import create_slp

pytestmark = pytest.mark.usefixtures("here")


def test_predict_writes_the_same_files(pair):
    formats = [w for kind in ("slp", "analysis_h5", "csv") for w in ("--output_format", kind)]
    cli("track", "-i", "in.slp", "-o", "out.slp", "--tracker", "pool", "--max_tracks", 2, *formats)
    export("again.h5", "again.csv", source="out.slp")
    np.testing.assert_equal(arrays("again.h5"), arrays("out.analysis.h5"))
    ours, theirs = (Path(name).read_text() for name in ("again.csv", "out.tracks.csv"))
    assert ours == theirs


def test_short_gaps_are_filled_and_marked_in_every_format():
    seen = {0: 0, 3: 30, 7: 70}
    frames = [[predicted(seen[t], track=A)] if t in seen else [] for t in range(9)]
    frames[3][0]["tail"] = (NAN, NAN)
    frames[1] = [predicted(NAN, track=A)]
    save(labels(frames))
    assert "each marked as such: 2." in export(*EVERY, flags=("--fill_gaps", 2, "--fps", 1))
    x, marks = [0, 10, 20, 30, NAN, NAN, NAN, 70, NAN], [0, 1, 1, 0, 0, 0, 0, 0, 0]

    found = arrays()
    np.testing.assert_allclose(thorax_x(), [x])
    assert found["interpolated"].tolist() == [marks]
    np.testing.assert_array_equal(found["point_scores"][0, :, 1], [0, 0, NAN])
    np.testing.assert_allclose(series()["track=a"][:, 0], x)
    assert series("control")["track=a"].tolist() == marks
    assert not series("control", "tail")["track=a"].any()

    rows = [row for row in lines() if row["track"]]
    np.testing.assert_allclose(np.array([row["thorax.x"] for row in rows], float), x[:8])
    assert [row["interpolated"] for row in rows] == marks[:8]
    assert [row["occluded"] for row in rows] == [t not in seen for t in range(8)]
    assert read_detection_table(Path("out.csv")).videos[0].detections.frames.tolist() == [
        0,
        1,
        3,
        7,
    ]
    text = np.loadtxt("out.txt", delimiter=",")
    assert text[text[:, 9] == 1][:, [0, 6]].tolist() == [[2, 0], [3, 0]]


def test_several_videos_with_their_own_skeletons():
    other = sio.Skeleton(["tail", "fin"], edges=[("tail", "fin")])
    first = labels([[predicted(1, track=A)]])
    second = labels([[], [predicted(2, track=B, skeleton=other)]], video("sub/b.mp4"))
    save(sio.Labels([*first, *second], videos=[video("idle.mp4")]))
    written = earmark.export(
        "in.slp", "out.analysis.h5", "out.txt", "out.parquet", "out.nwb", fps=2
    )
    expected = ["out.a.analysis.h5", "out.b.analysis.h5", "out.a.txt", "out.b.txt", "out.parquet"]
    assert written == list(map(Path, [*expected, "out.nwb"]))
    found = arrays("out.b.analysis.h5")
    assert (found["track_names"].tolist(), found["video_ind"]) == ([b"b"], 2)
    assert found["edge_names"].tolist() == [[b"tail", b"fin"]]
    columns = ("video", "timestamp", "tail.x", "fin.x")
    assert [[row[name] for name in columns] for row in lines()] == [
        ["a.mp4", 0, -19, None],
        ["sub/b.mp4", 0.5, 22, 2],
    ]
    assert pynwb.validate(path="out.nwb") == []
    export("one.h5", flags=("--video_index", 2))
    np.testing.assert_array_equal(arrays("one.h5")["tracks"], found["tracks"])


def test_awkward_names_stay_apart_and_stay_text():
    skeleton = sio.Skeleton(["=x,y", "center", "l/r"])
    names = ["=1+1", "Mäuse/雌", "Mäuse/雌"]
    animals = [predicted(100 * n, 0, sio.Track(name), skeleton) for n, name in enumerate(names)]
    save(labels([animals]))
    export(*EVERY, flags=("--fps", 1))
    assert [name.decode() for name in arrays()["track_names"]] == [*names[:2], "Mäuse/雌_2"]
    assert [*series(node="l_r")] == ["track==1+1", "track=Mäuse_雌", "track=Mäuse_雌_2"]
    header, first, *_ = csv.reader(Path("out.csv").read_text(encoding="utf-8").splitlines())
    assert (header[8], first[3], first[8]) == ("'=x,y.x", "'=1+1", "20")
    assert read_detection_table(Path("out.csv")).videos[0].detections.points[0].tolist() == [
        [0, 7.5]
    ]
    assert distinct(["a", "a", "a_2", "a"]) == ["a", "a_3", "a_2", "a_4"]


def test_numbers_as_names_are_kept():
    save(labels([[predicted(0, track=sio.Track(7)), predicted(90, track=sio.Track(3))]]))
    export("out.h5", "out.txt")
    assert arrays()["track_names"].tolist() == [b"7", b"3"]
    assert np.loadtxt("out.txt", delimiter=",")[:, 1].tolist() == [7, 3]
    assert "boxes' sizes (2)" in export("out.parquet", source="out.txt")
    assert [row["fish_id"] for row in lines()] == [3, 7]


def test_without_tracks_one_animal_is_a_track_and_two_are_not():
    save(labels([[predicted(1)], [predicted(2)]]))
    export("out.h5")
    assert thorax_x().tolist() == [[1, 2]]
    save(labels([[predicted(1), predicted(90)]]))
    for output, flags in (("a.h5", ()), ("a.txt", ()), ("a.csv", ("--fill_gaps", 1))):
        assert "Track it first" in export(output, flags=flags, expect=1)
    export("out.parquet")
    assert [row["thorax.x"] for row in lines()] == [1, 90]


def test_tracked_masks_give_boxes_and_their_poses_give_arrays(here):
    save_scene(rough_scene(0, masks=True, frames=10), here)
    cli(
        "track",
        "-i",
        "in.slp",
        "-o",
        "out.slp",
        "--features",
        "masks",
        "--scoring_method",
        "mask_iou",
    )
    said = export("out.csv", "out.h5", source="out.slp", flags=("--fill_gaps", 1))
    assert "out.csv cannot hold: masks' shapes" in said
    assert "out.h5 cannot hold: masks (" in said
    assert arrays()["tracks"].shape[1:] == (2, 5, 10)


def test_a_long_table_has_every_row_once_and_in_order():
    save_rows(np.arange(140_000), [0] * 140_000)
    export("out.csv", "out.h5")
    found = np.loadtxt("out.csv", delimiter=",", skiprows=1, usecols=(0, 11))
    np.testing.assert_array_equal([*found.T, *thorax_x()], [np.arange(140_000)] * 3)


def test_formats_without_names_go_beside_the_input(pair):
    formats = ["analysis_h5", "csv", "mot"]
    written = earmark.export("truth.slp", output_format=formats)
    assert list(map(str, written)) == ["truth.analysis.h5", "truth.tracks.csv", "truth.mot.txt"]
    written = earmark.export("truth.slp", "new/day.1.csv", output_format=formats[:2])
    assert written == [Path("new/day.1.csv"), Path("new/day.1.analysis.h5")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name a file"),
        ("-o a.slp", "no format to export"),
        ("-o a.h5 --output_format csv", "no --output_format names"),
        ("-o a.csv -o b.csv", "both csv"),
        ("-o a.h5 -o a.nwb", "Add --fps"),
        ("-o a.txt --fps 3", "Remove --fps"),
        ("-o a.h5 --session_start 2026-01-01", "only for NWB"),
        ("-o a.nwb --session_start noon", "takes a time"),
        ("-o a.h5 --video_index 1", "counts from 0"),
        ("-o a.h5 -o old.csv", "old.csv exists"),
        ("-o film.h5 --overwrite", "holds the input's video"),
        ("-o link.h5 --overwrite", "is the input"),
    ],
)
def test_a_refusal_writes_nothing(here, words, message):
    save(labels([[predicted(0, track=A)]], video("film.h5")))
    for name in ("old.csv", "film.h5"):
        Path(name).write_text("mine")
    Path("link.h5").hardlink_to("in.slp")
    before = {path: path.read_bytes() for path in here.iterdir()}
    assert message in export(flags=words.split(), expect=2)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_tracking_again_does_not_replace_an_export(pair):
    """Swaps that a person mended leave no label to tell them by."""
    again = ("track", "-i", "in.slp", "-o", "out.slp", "--output_format", "analysis_h5")
    retrack()
    export("out.analysis.h5", source="out.slp")
    before = Path("out.analysis.h5").read_bytes()
    assert "out.analysis.h5 exists" in cli(*again, expect=2)
    assert Path("out.analysis.h5").read_bytes() == before
    cli(*again, "--overwrite")
    cli(*again)


def test_a_pose_with_nothing_visible_is_an_animal_not_seen():
    save(labels([[predicted(x, track=A)] for x in (NAN, 1, NAN)] + [[], [predicted(5, track=A)]]))
    export("out.parquet")
    found = [(row["x"], row["occluded"]) for row in lines()]
    assert found == [(None, True), (1, False), (1, True), (1, True), (5, False)]


def test_namesakes_are_told_apart_in_a_table_only_if_they_share_a_video():
    first = labels([[predicted(0, track=A), predicted(90, track=sio.Track("a"))]])
    save(sio.Labels([*first, *labels([[predicted(0, track=sio.Track("a"))]], video("b.mp4"))]))
    export("out.parquet")
    assert [row["track"] for row in lines()] == ["a", "a_2", "a"]


@pytest.mark.parametrize("table", ["out.csv", "out.parquet"])
def test_a_table_as_the_input_says_that_its_nodes_are_left(table):
    save(labels([[predicted(1, track=A)]]))
    assert "just x and y" not in export(table)
    assert "For its nodes (3), export the .slp file" in export("out.h5", source=table)
    export("bare.csv", source=table)
    assert "just x and y" not in export("bare.h5", source="bare.csv")


def test_a_format_that_fails_leaves_no_other_file(here):
    points, tracks = np.stack([SHAPE] * 2), [-1, 0]
    d = earmark.Detections([0, 2**52], points, tracks=tracks, track_names=["a"])
    create_slp(Path("in.slp"), d, SKELETON, video())
    assert "too many" in export("out.txt", "out.h5", expect=1)
    assert [path.name for path in here.iterdir()] == ["in.slp"]


def test_yolo_labels_are_to_be_tracked_first():
    Path("labels").mkdir()
    Path("labels/tank_1.txt").write_text("0 .5 .5 .1 .1\n")
    assert "Track them first" in export("out.csv", source="labels", expect=1)
