"""The event log and the audit. The review sheets are made up, to fit known tracks."""

import csv
import json
from pathlib import Path

import pytest
import sleap_io as sio
from support import cli, labels, predicted, save
from variants import VARIANTS

import earmark

SHEET = [
    ["run_id", "run_name", "frame_start", "frame_end", "fish_ids", "error_type", "what_went_wrong"],
    [1, "a", 40, 50, "1,2", "crossing", "met; then parted"],
    [1, "a", 45, 55, "2", "crossing", "nested, and the same"],
    [1, "a", 85, 90, "1, 3", "occlusion_recovery", ""],
    [1, "a", 50, 50, "track_0", "reflection confusion", ""],
    [1, "a", 51, 84, "1,2", "crossing", ""],
]


@pytest.fixture(autouse=True)
def tracked(here):
    """Animals 1 and 2 cross on frame 50. Animal 3 is missing on 20 and 21, and from 80 to 84."""
    tracks, hidden = [sio.Track(f"track_{n}") for n in range(3)], (20, 21, *range(80, 85))
    frames = [
        [predicted(4 * t, 0, tracks[0]), predicted(400 - 4 * t, 5, tracks[1])]
        + [predicted(0, 500, tracks[2])] * (t not in hidden)
        for t in range(100)
    ]
    save(labels(frames), "tracked.slp")
    write(SHEET)


def write(rows, variant="semicolons"):
    Path("review.csv").write_text(VARIANTS[variant](rows), encoding="utf-8")


def audit(*flags, expect=0):
    return cli("audit", "tracked.slp", "--review", "review.csv", *flags, expect=expect)


def test_the_event_log_is_the_same_from_any_tracker_and_any_format():
    cli("audit", "tracked.slp", "--event_log", "events.csv")
    expected = Path("events.csv").read_text()
    assert [row[:4] for row in csv.reader(expected.splitlines())] == [
        ["frame_number", "event_type", "fish_ids", "tracker_decision"],
        ["22", "occlusion_recovery", "3", "last seen on frame 19"],
        ["50", "crossing", "1,2", "changed sides"],
        ["85", "occlusion_recovery", "3", "last seen on frame 79"],
    ]
    for tracker, output in (("pool", "out.csv"), ("ocsort", "out.parquet")):
        flags = ("--tracker", tracker, "--max_tracks", 3, "--event_log", "live.csv")
        cli("track", "-i", "tracked.slp", "-o", output, *flags)
        cli("audit", output, "--event_log", "later.csv")
        logs = [
            [row[:2] for row in csv.reader(Path(name).read_text().splitlines())]
            for name in ("events.csv", "live.csv", "later.csv")
        ]
        assert logs[0] == logs[1] == logs[2]


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_report_however_the_sheet_was_saved(variant):
    write(SHEET, variant)
    report = earmark.audit("tracked.slp", review="review.csv", fps=10)
    statuses = [*["confirmed_switch"] * 3, "matched_mismatch", "unmatched"]
    assert [row["status"] for row in report["rows"]] == statuses
    assert (report["switches"], report["events"], report["switch_rate"]) == (2, 3, 2 / 3)
    rates = [tally["switch_rate"] for tally in report["by_type"].values()]
    assert rates == [1, 0.5, None, None, None, None]
    assert report["incidents_per_animal_minute"] == 10


def test_the_command_prints_and_saves_the_report():
    text = audit("-s", "audit.json")
    assert "66.7%" in text
    assert "add --fps" in text
    saved = json.loads(Path("audit.json").read_text())
    assert saved == earmark.audit("tracked.slp", review="review.csv")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1, "a", 1, 2, "1", "crosing"], "has the unknown error type 'crosing'. Did you mean"),
        ([1, "a", 3, 2, "1", "other"], "ends before it starts"),
        ([1, "a", 1, 2, "7", "other"], "names the animal '7'"),
        ([1, "a", 1, 2, "", "crossing"], "names no animal"),
        ([1, "a", 1, "2.000", "1", "other"], "needs a number with no thousands separator"),
        ([1, "a", "1:05", 2, "1", "other"], "needs a plain number for frame_start"),
    ],
)
def test_a_bad_row_is_named(row, message):
    write([*SHEET, [], row])
    assert f"Row 8 of review.csv {message}" in audit(expect=1)


def test_runs_are_not_mixed():
    write([*SHEET, [2, "B", 0, 99, "3", "occlusion_recovery"]])
    assert "Pick one with --run" in audit(expect=2)
    assert earmark.audit("tracked.slp", review="review.csv", run="B")["switches"] == 2


def test_an_empty_sheet_can_be_audited_and_a_filled_one_is_never_replaced():
    cli("audit", "tracked.slp", "--new_review", "new.csv")
    assert earmark.audit("tracked.slp", review="new.csv")["switch_rate"] == 0
    before = Path("review.csv").read_bytes()
    for flag in ("--new_review", "--event_log", "-s"):
        assert "exists" in audit(flag, "review.csv", expect=2)
    assert Path("review.csv").read_bytes() == before


def test_mlflow_gets_the_report(here, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{here / 'store.db'}")
    audit("--mlflow_experiment", "Tank A", "--fps", 10)
    import mlflow

    client = mlflow.MlflowClient()
    (run,) = client.search_runs([client.get_experiment_by_name("Tank A").experiment_id])
    assert run.data.metrics["switch_rate"] == pytest.approx(2 / 3)
    assert run.data.metrics["occlusion_recovery.events"] == 2
    assert [artifact.path for artifact in client.list_artifacts(run.info.run_id)] == ["audit.json"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["1;;40;50;1,2;crossing;", "2;;40;50;1,2;crossing;"], "Pick one with --run"),
        ([";;40;50;1,1;crossing;"], "names an animal twice"),
        ([";;40;50;1;crossing;a.mp4", ";;40;50;1;crossing;b.mp4"], "has one video"),
    ],
)
def test_a_sheet_that_could_mean_two_things_is_refused(tracked, rows, cause):
    header = "run_id;run_name;frame_start;frame_end;fish_ids;error_type;video"
    Path("sheet.csv").write_text("\n".join([header, *rows]))
    with pytest.raises(earmark.EarmarkError, match=cause):
        earmark.audit("tracked.slp", review="sheet.csv")


def test_a_column_of_row_numbers_is_not_taken_for_the_animals(tracked):
    Path("sheet.csv").write_text(
        "id;frame_start;frame_end;fish_ids;error_type\n1;80;90;3;occlusion_recovery"
    )
    Path("plain.csv").write_text(
        "frame_start;frame_end;fish_ids;error_type\n80;90;3;occlusion_recovery"
    )
    a, b = (
        earmark.audit("tracked.slp", review=name)["by_type"] for name in ("sheet.csv", "plain.csv")
    )
    assert a == b


def test_yolo_labels_are_to_be_tracked_first(here):
    (here / "labels").mkdir()
    (here / "labels/tank_1.txt").write_text("0 .5 .5 .1 .1\n")
    assert "Track them first" in cli("audit", "labels", "--new_review", "sheet.csv", expect=1)
