"""A file of many videos costs no more than its videos do one by one."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from support import cli, labels, predicted, retrack, save, video

import earmark
from earmark.arrays import groups_in_use
from earmark.io.answer_sheet import videos_named
from earmark.io.slp import read

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture
def study(here):
    """Three videos of two animals, tracked twice over."""
    frames = [
        frame
        for n in range(3)
        for frame in labels(
            [[predicted(t + n), predicted(t, 200)] for t in range(8)], video(f"{n}.mp4")
        )
    ]
    save(sio.Labels(frames))
    retrack(output="once.slp")
    retrack("once.slp")


def test_an_analysis_file_records_the_tracking_of_its_own_video_alone(study):
    for place, path in enumerate(earmark.export("out.slp", "out.h5")):
        with h5py.File(path) as file:
            record = json.loads(file["provenance"][()])
        for run in (record, record["input_provenance"]):
            assert run["tracking"]["tracker"] == "bytetrack"
            assert [one["video_filename"] for one in run["tracking"]["videos"]] == [f"{place}.mp4"]


def test_short_videos_are_read_at_once_and_score_as_long_ones_do(study, monkeypatch):
    def is_left_in_the_file():
        return bool(read.read_slp(Path("out.slp"), with_points=False).videos[0].read_points)

    report = earmark.eval_tracking("once.slp", "out.slp")
    assert not is_left_in_the_file()
    assert report["mot"]["idf1"] == 1
    monkeypatch.setattr(read, "_FEW_POSES", 0)
    assert is_left_in_the_file()
    assert earmark.eval_tracking("once.slp", "out.slp") == report


def test_none_of_many_outputs_replaces_a_video(study):
    Path("0.mp4").write_bytes(b"frames")
    Path("out.2.h5").hardlink_to("0.mp4")
    printed = cli("export", "out.slp", "-o", "out.h5", "--overwrite", expect=2)
    assert "out.2.h5 holds the input's video" in printed


def test_a_video_is_known_by_its_path_and_then_by_its_name_or_number():
    paths = ["a/Day.mp4", "b\\day.mp4", "c/night.mp4", "0.mp4"]
    expected = {"a/Day.mp4": 0, "day": None, "NIGHT": 2, "1": 1, "0": 3, "": None, "dusk": None}
    assert videos_named(expected, paths) == expected
    assert videos_named([""], paths[:1]) == {"": 0}


def test_tracks_that_a_video_lacks_get_no_group():
    found = groups_in_use(np.array([10**12, -1, 3, 10**12]))
    assert [(key, rows.tolist()) for key, rows in found.items()] == [(3, [2]), (10**12, [0, 3])]
