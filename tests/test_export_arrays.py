"""The analysis file and NWB, with sleap-io, pynwb and movement as the readers."""

import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pynwb
import pytest
import sleap_io as sio
from export_support import EVERY, NAN, arrays, export, save_rows, series, thorax_x
from support import (
    labelled,
    labels,
    lines,
    load,
    poses,
    predicted,
    retrack,
    rough_scene,
    save,
    save_scene,
    video,
)
from walkers import A, B

pytestmark = pytest.mark.usefixtures("here")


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


def test_a_video_with_no_track_gets_a_file_with_no_column():
    save(
        sio.Labels([*labels([[predicted(1, track=A)]]), *labels([[predicted(2)]], video("b.mp4"))])
    )
    assert "no track (1)" in export("out.h5")
    assert (thorax_x("out.a.h5").shape, thorax_x("out.b.h5").shape) == ((1, 1), (0, 1))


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


def test_nwb_has_no_confidence_for_a_node_that_was_not_seen():
    pose = predicted(1, track=A)
    pose["tail"]["xy"], pose["tail"]["visible"], pose["tail"]["score"] = NAN, False, 0
    save(labels([[pose]]))
    export("out.nwb", flags=("--fps", 1))
    assert np.isnan(series("confidence", "tail")["track=a"]).all()
    assert series("confidence")["track=a"] == pytest.approx([0.9])
