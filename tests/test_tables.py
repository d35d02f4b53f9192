"""Other detectors' output in, and tidy tables out."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest
import sleap_io as sio
from support import cli, labelled, labels, lines, load, names, poses, predicted, save, video
from variants import VARIANTS

from earmark.io.detection_table import read_detection_table

POOL = ("--tracker", "pool", "--max_tracks", 2)
COLUMNS = ["frame_number", "timestamp", "fish_id", "track", "x", "y", "confidence", "occluded"]
BOXES = [(t, x + t, 50.5) for t in range(20) for x in (100, 400) if (x, t // 3) != (400, 3)]
TABLE = [["frame", "cx", "cy", "width", "height", "confidence"]]
TABLE += [[*box, 40, 20, 0.75] for box in [*BOXES, (5, 900, 300)]]


def write(path, rows, variant=VARIANTS["plain"]):
    Path(path).write_text(variant(rows), encoding="utf-8")


def test_the_tidy_table_has_every_animal_on_every_frame_and_loses_nothing(here):
    write("in.csv", TABLE)
    cli("track", "-i", "in.csv", *POOL, "-o", "out.parquet", "--fps", 10)
    rows = lines()
    assert list(rows[0]) == COLUMNS
    assert [list(row.values()) for row in rows if row["frame_number"] in (5, 10)] == [
        [5, 0.5, 1, "track_0", 105, 50.5, 0.75, False],
        [5, 0.5, 2, "track_1", 405, 50.5, 0.75, False],
        [5, 0.5, None, None, 900, 300, 0.75, False],
        [10, 1.0, 1, "track_0", 110, 50.5, 0.75, False],
        [10, 1.0, 2, "track_1", 408, 50.5, 0.75, True],
    ]
    assert (len(rows), sum(row["occluded"] for row in rows)) == (41, 3)
    assert "exists" in cli("track", "-i", "in.csv", *POOL, "-o", "out.parquet", expect=2)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_is_the_same_however_it_was_saved(here, variant):
    write("in.csv", TABLE, VARIANTS[variant])
    cli("track", "-i", "in.csv", *POOL, "-o", "out.slp")
    d = poses("out.slp")
    found = sorted(zip(d.frame_idx, *d.centres.T, d.scores, strict=True))
    assert found == sorted((*row[:3], row[5]) for row in TABLE[1:])


@pytest.mark.parametrize(
    ("header", "values", "points"),
    [
        ("frame_idx,x,y", "3,10,20", [[10, 20]]),
        ("Frame,x1,y1,x2,y2", "3,10,20,30,60", [[10, 20], [30, 60]]),
        ("h,w,top,left,frame", "40,20,20,10,3", [[10, 20], [30, 60]]),
        ("frame,x_center (px),y_center (px),w,h", "3,20,40,20,40", [[10, 20], [30, 60]]),
    ],
)
def test_each_layout_in_text_and_in_parquet(here, header, values, points):
    Path("in.csv").write_text(f"{header}\n{values}\n")
    pyarrow.parquet.write_table(pyarrow.csv.read_csv("in.csv"), "in.parquet")
    for name in ("in.csv", "in.parquet"):
        d = read_detection_table(Path(name)).videos[0].detections
        assert (d.frame_idx.tolist(), d.points.tolist()) == ([3], [points])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,ten,3", "Row 3 of in.csv needs a plain number for x"),
        ("1.5,2,3", "Row 3 of in.csv needs a whole number"),
        ("1,2,5,3,5", "Line 3 of in.csv has more cells"),
    ],
)
def test_a_bad_row_is_named(here, row, message):
    Path("in.csv").write_text(f"frame,x,y\n0,1,2\n{row}\n")
    assert message in cli("track", "-i", "in.csv", expect=1)


def test_yolo_labels_with_a_class_of_reflections(here):
    Path("run/labels").mkdir(parents=True)
    for t in range(1, 13):
        text = f"0 {t / 100} 0.5 0.1 0.2 0.9\n1 0.9 0.9 0.1 0.1 0.8\n"
        Path(f"run/labels/tank_{t}.txt").write_text(text)
    assert "--image_size" in cli("track", "-i", "run/", expect=2)
    command = ("track", "-i", "run/", "--image_size", "1000,500", "--tracker", "bytetrack")
    assert "It has 0, 1" in cli(*command, "--classes", "7", expect=1)
    assert "12 tracked" in cli(*command, "--classes", "0", "-o", "out.slp")
    d = poses("out.slp")
    assert d.frame_idx.tolist() == list(range(12))
    np.testing.assert_allclose(d.boxes[9], [50, 200, 150, 300])
    Path("run/labels/tank_13.txt").write_text("0 640 360 20 20\n")
    assert "tank_13.txt is not a YOLO box" in cli(*command, expect=1)


def test_several_videos_names_and_corrections(here):
    wrong, named = predicted(3), sio.Track("=queen")
    first = labels([[predicted(0)], [wrong, labelled(1, track=named, corrects=wrong)]])
    save(sio.Labels([*first, *labels([[predicted(50)]], video("b.mp4"))]))
    formats = [word for kind in ("slp", "csv", "parquet") for word in ("--output_format", kind)]
    cli("track", "-i", "in.slp", "-o", "out.slp", *formats)
    found = [(row["video"], row["track"], row["x"]) for row in lines("out.tracks.parquet")]
    a, b = "a.mp4", "b.mp4"
    assert found == [(a, "=queen", 0), (a, "=queen", 1), (a, None, 3), (b, "track_0", 50)]
    assert names(load())[-1] == ["track_0"]
    assert next(csv.DictReader(Path("out.tracks.csv").open()))["track"] == "'=queen"  # noqa: SIM115
    again = read_detection_table(Path("out.tracks.csv"))
    assert (again.track_names, len(again.videos)) == (["=queen", "track_0"], 2)


def test_empty_frames_get_rows_but_a_pause_of_a_billion_does_not(here):
    write("in.csv", [["frame", "x", "y"], *([t, 5, 5] for t in (0, 1, 2, 3, 6, 7, 10**9))])
    cli("track", "-i", "in.csv", "--tracker", "pool", "--max_tracks", 1, "-o", "out.parquet")
    assert [row["frame_number"] for row in lines()] == [*range(8), 10**9]


def test_timestamps_follow_the_stored_frame_rate_without_the_video(pair):
    cli("track", "-i", "in.slp", "-o", "out.parquet")
    assert lines()[-1]["timestamp"] == pytest.approx(39 / 30)


def test_retracking_loads_no_table_library(pair):
    code = "import earmark, sys; earmark.predict('in.slp', tracking=True); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "pandas", "mlflow"} & set(loaded)


def test_a_video_without_rows_leaves_the_csv_whole(here):
    rows = [f"{name},{t},{t},5,{kind}" for name, kind in (("a", 1), ("b", 0)) for t in range(5)]
    (here / "in.csv").write_text("\n".join(["video,frame,x,y,class", *rows]))
    cli("track", "-i", "in.csv", "-o", "out.csv", "--classes", 0)
    assert (here / "out.csv").read_bytes().count(b"\n") == 6
    assert b"\0" not in (here / "out.csv").read_bytes()


def test_a_quoted_heading_may_hold_the_separator(here):
    (here / "in.csv").write_text('frame,"area (px, approx)",x,y,score\n0,99,3,4,0.5\n')
    cli("track", "-i", "in.csv", "-o", "out.slp")
    assert poses("out.slp").points.tolist() == [[[3, 4]]]


def test_only_a_tidy_tables_occluded_rows_are_left_out(here):
    (here / "in.csv").write_text("frame,id,x,y,occluded\n0,1,3,4,1\n")
    assert "1 tracked" in cli("track", "-i", "in.csv", "-o", "out.slp")
    (here / "in.csv").write_text("frame,fish_id,x,y,occluded\n0,1,3,4,WAHR\n")
    assert "true or false" in cli("track", "-i", "in.csv", "-o", "out.slp", expect=1)
