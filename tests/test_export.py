"""`earmark export`, with sleap-io, pynwb, pyarrow and movement as the readers."""

import csv
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet
import pynwb
import pytest
import sleap_io as sio
from support import (
    SHAPE,
    SKELETON,
    cli,
    labelled,
    labels,
    load,
    poses,
    predicted,
    retrack,
    rough_scene,
    save,
    save_scene,
    video,
)

import earmark
from earmark.io.detection_table import read_detection_table
from earmark.io.recordings import distinct
from earmark.io.slp.create import create_slp

A, B = sio.Track("a"), sio.Track("b")
EVERY = ("out.h5", "out.nwb", "out.csv", "out.parquet", "out.txt")
NAN = np.nan

pytestmark = pytest.mark.usefixtures("here")


def export(*outputs, source="in.slp", flags=(), expect=0):
    named = [word for output in outputs for word in ("-o", output)]
    return cli("export", source, *named, *flags, expect=expect)


def arrays(path="out.h5"):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


def thorax_x(path="out.h5"):
    """(tracks, frames)"""
    return arrays(path)["tracks"][:, 0, 1]


def lines(path="out.parquet"):
    return pyarrow.parquet.read_table(path).to_pylist()


def series(field="data", node="thorax", path="out.nwb"):
    """By the name of each estimation, in the first video."""
    with pynwb.NWBHDF5IO(path) as io:
        module = next(m for name, m in io.read().processing.items() if name != "behavior")
        found = module.data_interfaces.items()
        return {name: np.asarray(getattr(one[node], field)) for name, one in found}


def save_rows(frames, tracks):
    points = np.add.outer(np.arange(len(frames)), SHAPE)
    names = [f"t{number}" for number in range(max(tracks) + 1)]
    d = earmark.Detections(frames, points, tracks=tracks, track_names=names)
    create_slp(Path("in.slp"), d, SKELETON, video())


@pytest.mark.parametrize("seed", range(4))
def test_the_analysis_file_is_sleap_ios_where_that_is_right(here, seed):
    save_scene(rough_scene(seed), here)
    retrack()
    assert "appearance vectors" in export("out.h5", source="out.slp")
    sio.save_analysis_h5(load(), "theirs.h5")
    ours, theirs = arrays(), arrays("theirs.h5")
    assert ours.keys() == theirs.keys()
    for name in theirs.keys() - {"labels_path", "provenance"}:
        np.testing.assert_array_equal(np.ravel(ours[name]), np.ravel(theirs[name]), name)
    assert ours["tracks"].shape == theirs["tracks"].shape
    assert len(sio.load_analysis_h5("out.h5").tracks) == len(ours["track_names"])


def test_predict_writes_the_same_files(pair):
    formats = [w for kind in ("slp", "analysis_h5", "csv") for w in ("--output_format", kind)]
    cli("track", "-i", "in.slp", "-o", "out.slp", "--tracker", "pool", "--max_tracks", 2, *formats)
    export("again.h5", "again.csv", source="out.slp")
    np.testing.assert_equal(arrays("again.h5"), arrays("out.analysis.h5"))
    ours, theirs = (Path(name).read_text() for name in ("again.csv", "out.tracks.csv"))
    assert ours == theirs


def test_tracks_that_never_meet_have_a_column_each_and_strays_have_none():
    long = sio.Video("a.mp4", backend_metadata={"shape": (5, 9, 9, 1)}, open_backend=False)
    save(labels([[], [predicted(1, track=A)], [predicted(9)], [predicted(2, track=B)]], long))
    said = export("out.h5", "out.nwb", flags=("--fps", 12.5))
    expected = [[NAN, 1, NAN, NAN, NAN], [NAN, NAN, NAN, 2, NAN]]
    np.testing.assert_array_equal(thorax_x(), expected)
    np.testing.assert_array_equal(arrays()["track_occupancy"].T, np.isfinite(expected))
    np.testing.assert_array_equal([series()[f"track={name}"][:, 0] for name in "ab"], expected)
    assert series("rate")["track=a"] == 12.5
    assert said.count("cannot hold: detections with no track (1).") == 2


@pytest.mark.parametrize(
    ("track", "is_linked"), [(A, True), (A, False), (None, True), (None, False)]
)
def test_a_correction_stands_for_its_prediction(track, is_linked):
    wrong = predicted(3, track=A)
    right = labelled(1, track=track, corrects=wrong if is_linked else None)
    save(labels([[predicted(0, track=A)], [wrong, right]]))
    said = export(*EVERY, flags=("--fps", 1))
    assert "predictions that a person corrected (1)" in said
    assert thorax_x().tolist() == [[0, 1]]
    assert series()["track=a"][:, 0].tolist() == [0, 1]
    assert [(row["track"], row["thorax.x"]) for row in lines()] == [("a", 0), ("a", 1), (None, 3)]
    assert np.loadtxt("out.txt", delimiter=",")[:, 2].tolist() == [-20, -19]


def test_a_label_beside_another_animal_replaces_nothing():
    save(labels([[predicted(3, track=B), labelled(1, track=A)]], tracks=[A, B]))
    export("out.h5")
    assert thorax_x().tolist() == [[1], [3]]


def test_nwb_is_valid_and_sleap_io_reads_it(pair):
    retrack()
    export("out.nwb", source="out.slp", flags=("--session_start", "2026-03-01T09:30+01:00"))
    assert pynwb.validate(path="out.nwb") == []
    with pynwb.NWBHDF5IO("out.nwb") as io:
        assert io.read().session_start_time.isoformat() == "2026-03-01T09:30:00+01:00"
    again, d = sio.load_nwb("out.nwb"), poses("out.slp")
    found = np.array([pose.numpy() for frame in again for pose in frame])
    expected = d.points[np.lexsort([d.tracks, d.frame_idx])]
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert again.skeleton.edge_names == load().skeleton.edge_names


def test_movement_loads_the_analysis_file(pair):
    load_poses = pytest.importorskip("movement.io.load_poses")
    retrack()
    export("out.h5", source="out.slp", flags=("--fill_gaps", 3))
    position = load_poses.from_sleap_file("out.h5", fps=30).position
    np.testing.assert_allclose(
        position.transpose("time", ...), arrays()["tracks"].transpose(3, 1, 2, 0), 1e-6
    )
    assert position.shape[::3] == (40, 2)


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


def test_a_video_with_no_track_gets_a_file_with_no_column():
    save(
        sio.Labels([*labels([[predicted(1, track=A)]]), *labels([[predicted(2)]], video("b.mp4"))])
    )
    assert "no track (1)" in export("out.h5")
    assert (thorax_x("out.a.h5").shape, thorax_x("out.b.h5").shape) == ((1, 1), (0, 1))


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


def test_a_frame_in_the_billions_costs_nothing():
    save_rows([0, 1, 4 * 10**9], [0, 0, 1])
    assert "GB of memory" in export(*EVERY, flags=("--fps", 30, "--fill_gaps", 9))
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["tracks"][:, 0, 1, -1], [NAN, 2])
    assert max(Path(name).stat().st_size for name in EVERY) < 10**6
    save_rows([0, 2**52], [0, 1])
    assert "Write Parquet" in export("far.h5", expect=1)


def test_thousands_of_fragments_take_little_room():
    save_rows(np.arange(20_000) * 5, np.arange(20_000) // 5)
    tracemalloc.start()
    export("out.h5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(peak, Path("out.h5").stat().st_size) < 10**8  # dense, it would be 3 * 10**10
    with h5py.File("out.h5") as file:
        x = file["tracks"][1234, 0, 1]
    assert np.flatnonzero(np.isfinite(x)).tolist() == list(range(30850, 30875, 5))
    assert x[30850] == 6170
    assert "too many for NWB" in export("out.nwb", flags=("--fps", 30), expect=1)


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


def test_nwb_has_no_confidence_for_a_node_that_was_not_seen():
    pose = predicted(1, track=A)
    pose["tail"]["xy"], pose["tail"]["visible"], pose["tail"]["score"] = NAN, False, 0
    save(labels([[pose]]))
    export("out.nwb", flags=("--fps", 1))
    assert np.isnan(series("confidence", "tail")["track=a"]).all()
    assert series("confidence")["track=a"] == pytest.approx([0.9])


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
