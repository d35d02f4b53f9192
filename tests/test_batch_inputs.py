"""Which files a batch's arguments stand for."""

from pathlib import Path

import pytest

from earmark.batching.inputs import find_inputs
from earmark.batching.job import BatchJob
from earmark.errors import EarmarkError

BOXES = "1,-1,10,10,20,20,0.9\n2,-1,11,10,20,20,0.9\n"


def write(*names, text=""):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def found(*inputs, **options):
    job = BatchJob.from_options(inputs, {"output_dir": "out"} | options)
    return [one.place.as_posix() for one in find_inputs(job)]


@pytest.fixture
def study(here):
    write("s/a.slp", "s/a.mp4", "s/day/B.SLP", "s/day/b.AVI", "s/day/t.parquet")
    write("s/._a.slp", "s/._a.mp4", "s/.trash/c.slp", "s/a.analysis.h5")
    write("s/earlier/a.slp", "s/earlier/.earmark/lock", "s/out/a.slp")
    write("s/notes1.txt", text="Fed at 9, 12 and 15.\n")
    write("s/mice.csv", text="mouse,weight,age\n1,20.5,12\n")
    write("s/mot/cage1.txt", "s/mot/cage2.txt", text=BOXES)
    write("s/points.csv", text="frame,x,y\n0,1,2\n")
    write("s/yolo/labels/v_1.txt", "s/yolo/labels/v_2.txt", text="0 0.5 0.5 0.1 0.1 0.9\n")


def test_a_folder_gives_what_the_job_can_take(study):
    assert found("s", output_dir="s/out") == [
        *("a.slp", "points.csv", "day/B.SLP", "day/t.parquet"),
        *("mot/cage1.txt", "mot/cage2.txt", "yolo"),
    ]
    assert found("s", model_paths="m") == ["a.mp4", "day/b.AVI"]
    assert found("s/earlier") == ["a.slp"]
    assert found("s/yolo") == ["yolo"]


def test_a_pattern_gives_the_same_whoever_expands_it(study):
    write("s/day/c.slp")
    assert found("s/**/*.slp", output_dir="s/out") == ["a.slp", "day/c.slp"]
    assert found("s/a.slp", "s/day/c.slp", "s/out/a.slp", "s/._a.slp", output_dir="s/out") == [
        "a.slp",
        "day/c.slp",
    ]
    assert found("s/*", model_paths="m") == ["a.mp4", "day/b.AVI"]
    assert found("s/**", output_dir="s/out").count("yolo") == 1
    assert not [name for name in found("s/**", output_dir="s/out") if "labels" in name]
    write("odd[1].slp", "odd1.slp")
    assert found("odd[1].slp") == ["odd[1].slp"]


def test_a_file_counts_once_by_whichever_way(here):
    write("s/a.slp")
    Path("s/link.slp").symlink_to("a.slp")
    Path("s/loop").symlink_to(".")
    assert found("s", "s/a.slp", "s/../s") == ["a.slp"]


@pytest.mark.parametrize(
    "text",
    [
        "a 1.slp\nday/é, 2.slp",
        "\ufeffa 1.slp\r\n\r\n  day/é, 2.slp \r\n",
        "a 1.slp\rday\\é, 2.slp\r",
        '# mice\n"a 1.slp"\n# old.slp\n"day/é, 2.slp"\n',
        "Recordings of 01/02/2024\n\npath\na 1.slp\nday\n",
        'id,frames,width,height,file\n1,900,640,480,a 1.slp\n2,900,640,480,"day/é, 2.slp"\n',
        "a 1.slp;a.mp4;1,5;2;3;4;5;6\n;;\nday/é, 2.slp;b.mp4;2,5;2;3;4;5;6\n",
        "1\ta 1.slp\n2\tday/é, 2.slp\nTotal\t2\n",
        "*.slp\ns/day/*.slp\n",
    ],
)
def test_lists_as_people_save_them(here, text):
    write("s/a 1.slp", "s/day/é, 2.slp", "s/a.mp4")
    write("s/list.csv", text=text)
    assert found("s/list.csv") == ["a 1.slp", "day/é, 2.slp"]


def test_a_missing_entry_stays_to_be_reported(here):
    write("a.slp")
    write("list.txt", text="gone.slp\na.slp\ngone too\n")
    assert found("list.txt") == ["gone.slp", "a.slp", "gone too"]


@pytest.mark.parametrize(
    "text",
    [
        BOXES,
        BOXES.replace(",", " "),
        BOXES.replace(",", ";").replace(".", ","),
        "Cage 1\nframe,id,left,top,width,height\n" + BOXES,
        "frame,x,y,video\n0,1,2,a.slp\n",
    ],
)
def test_detections_are_not_taken_for_a_list(here, text):
    write("a.slp", "1/a.slp")
    write("d.txt", text=text)
    assert found("d.txt") == ["d.txt"]


@pytest.mark.parametrize(
    ("argument", "text", "message"),
    [
        ("gone", "", "There is no gone"),
        ("*.avi", "", "Nothing matches"),
        ("videos", "", "add models with -m"),
        ("out", "", "Give -o one of its own"),
        ("s/list.txt", "Some notes\n", "neither detections nor a list"),
        ("s/list.txt", "a.slp\n", "Give the whole path"),
        ("s/list.txt", "b.slp,c.slp\n", "names several inputs"),
        ("s/list.txt", "b\0.\0s\0l\0p\0", "not UTF-8"),
    ],
)
def test_what_is_unclear_is_refused(here, argument, text, message):
    write("a.slp", "s/a.slp", "b.slp", "c.slp", "videos/a.mp4", "out/a.slp")
    write("s/list.txt", text=text)
    with pytest.raises(EarmarkError, match=message):
        found(argument)
