"""What a batch writes, skips and refuses."""

import os
import shutil
from pathlib import Path

import films
import h5py
import pytest
import torch
from batch_support import batch, copies, outputs, statuses, table
from support import cli, contents, labelled, load, poses, retrack, save

import earmark
from earmark.batching.job import BatchJob
from earmark.batching.ledger import Ledger
from earmark.batching.report import Row, SummaryTable
from earmark.inference.config import InferenceConfig
from earmark.inference.gpus import with_a_gpu_each


def proofread(path):
    project = load(path)
    project[0].instances.append(labelled(5.0))
    project.skeletons.append(project[0].instances[-1].skeleton)
    save(project, path)
    return Path(path).read_bytes()


def test_an_output_is_what_predict_writes(pair):
    copies("study/a.slp")
    Path("settings.yaml").write_text("tracker: offline\nmax_tracks: 2\n")
    result = earmark.batch("study", "out", config="settings.yaml")
    alone = earmark.predict("study/a.slp", tracking=True, config="settings.yaml")
    (row,) = result.rows
    assert row == (
        Path("study/a.slp").absolute(),
        Path("out/a.slp").absolute(),
        "done",
        40,
        2,
        0,
        alone.doubts,
        "",
    )
    assert alone.doubts == 0
    assert contents(row.output) == contents(alone.output_path)
    assert (poses(row.output).tracks == poses(alone.output_path).tracks).all()
    assert callable(earmark.batch)


def test_only_what_has_changed_is_done_again(pair):
    copies("study/same.slp", "study/changed.slp", "study/lost.slp")
    batch("study")
    first, before = table(), outputs()
    assert "0 done, 3 skipped" in batch("study", "--workers", 2, "--overwrite", "--device", "cpu")
    assert outputs() == before
    assert table() == [row | {"status": "skipped"} for row in first]
    assert {(row["frames"], row["tracks"], row["doubts"]) for row in first} == {("40", "2", "")}

    retrack("in.slp", "--frames", "0-9", output="study/changed.slp")
    Path("out/lost.slp").unlink()
    batch("study")
    assert statuses() == {"changed.slp": "done", "lost.slp": "done", "same.slp": "skipped"}
    assert len(poses("out/changed.slp").frames) == 10

    batch("study", "--max_tracks", 1)
    assert {(row["status"], row["tracks"]) for row in table()} == {("done", "1")}


def test_the_signature_follows_the_options_meaning(here):
    def signature(**options):
        return BatchJob.from_options(
            "x", {"output_dir": "o", "tracker": "sort"} | options
        ).signature()

    Path("c.yaml").write_text("mot_param:\n  body_size: 40\n")
    assert signature(config="c.yaml", tracking=True) == signature(mot_params={"body_size": 40})
    others = [{}, {"config": "c.yaml"}, {"frames": "0-5"}, {"event_log": "e.csv"}]
    others += [{"output_format": "csv"}, {"no_empty_frames": True}, {"tracker": "ocsort"}]
    assert len({signature(**options) for options in others}) == len(others)


def test_a_persons_files_stay_unless_told(pair):
    copies("study/a.slp", "study/b.slp", "out/b.slp")
    assert "b.slp is not from this batch" in batch("study", expect=1)
    Path("out/b.slp").unlink()
    edited = proofread("out/a.slp")
    assert "a.slp has been edited" in batch("study")
    assert statuses() == {"a.slp": "edited", "b.slp": "done"}
    assert "add --overwrite" in batch("study", "--max_tracks", 1, expect=1)
    assert statuses() == {"a.slp": "failed", "b.slp": "done"}
    assert Path("out/a.slp").read_bytes() == edited
    batch("study", "--max_tracks", 1, "--overwrite")
    assert statuses() == {"a.slp": "done", "b.slp": "skipped"}

    Path("out/summary.csv").write_text(notes := Path("out/summary.csv").read_text() + "checked\n")
    assert "summary.csv has been edited" in batch("study", expect=2)
    assert Path("out/summary.csv").read_text() == notes


def test_edits_during_a_batch_stay(pair):
    copies("study/a.slp")

    def meanwhile(stage, done, total):
        if not done:
            Path("out/a.slp").write_text("mine")
            Path("out/summary.csv").write_text("mine")

    result = earmark.batch("study", "out", tracker="bytetrack", progress=meanwhile)
    assert "is not from this batch" in result.failed[0].error
    assert Path("out/a.slp").read_text() == Path("out/summary.csv").read_text() == "mine"
    assert result.table.name == "summary-2.csv"


def test_a_stop_between_two_outputs_is_mended(pair, monkeypatch):
    copies("study/a.slp")
    batch("study", "--event_log", "e.csv")
    options, move = ("--event_log", "e.csv", "--max_tracks", 1), Path.replace

    def interrupted(draft, target):
        if target.name == "a.e.csv":
            raise KeyboardInterrupt
        return move(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        batch("study", *options, expect=1)
    batch("study", *options)
    assert statuses() == {"a.slp": "done"}


def test_names_stay_with_their_inputs(pair):
    def names():
        return {os.path.relpath(r["input"]): os.path.relpath(r["output"], "out") for r in table()}

    copies("one/a.slp", "two/a.slp", "two/b.slp", "three/A.slp", "three/a.predictions.slp")
    batch("one")
    assert names() == {"one/a.slp": "a.slp"}
    batch("two/a.slp")
    tagged = names()["two/a.slp"]
    assert tagged.startswith("a-")
    batch("three")
    assert all("-" in name for name in names().values())
    batch("two", "one")
    assert names() == {"two/a.slp": tagged, "two/b.slp": "two/b.slp", "one/a.slp": "a.slp"}
    assert len({name.lower() for name in outputs()}) == 5


def test_a_study_that_moved_with_its_outputs_is_finished(pair, monkeypatch):
    copies("old/study/a.slp")
    earmark.batch("old/study", "old/out", tracker="bytetrack")
    Path("old").rename("new")
    (row,) = earmark.batch("new/study", "new/out", tracker="bytetrack").rows
    assert (row.status, row.output) == ("skipped", Path("new/out/a.slp").absolute())


def test_each_input_has_its_own_side_outputs(pair):
    copies("study/a.slp", "study/day/a.slp")
    formats = [w for kind in ("slp", "csv", "analysis_h5") for w in ("--output_format", kind)]
    batch("study", *formats, "--event_log", "events.csv", "--workers", 1)
    endings = ("analysis.h5", "events.csv", "slp", "tracks.csv")
    assert list(outputs("a.*")) == [f"{stem}.{e}" for stem in ("a", "day/a") for e in endings]
    with h5py.File("out/day/a.analysis.h5") as file:
        assert file["labels_path"][()].decode() == str(Path("out/day/a.slp").absolute())
    Path("out/a.tracks.csv").unlink()
    assert "1 done, 1 skipped" in batch("study", *formats, "--event_log", "events.csv")


def test_text_goes_through_and_warnings_name_their_file(here):
    Path("study").mkdir()
    for name, width in (("cage1", 20), ("cage2", -20)):
        rows = (f"{frame},-1,{frame},5,{width},20,0.9\n" for frame in range(1, 9))
        Path(f"study/{name}.txt").write_text("".join(rows))
    said = batch("study", "--output_format", "mot", "--workers", 1)
    assert "Warning: cage2.txt: 8 boxes" in said
    assert "Warning: cage1.txt: 8 boxes" not in said
    assert len(Path("out/cage1.txt.mot.txt").read_text().splitlines()) == 8


def test_videos_share_the_models_and_are_watched_for_changes(here):
    films.film(frames=4)
    copies("study/a.mp4", "study/a.avi", source="v.mp4")
    copies("study/ignored.slp", source="v.slp")
    command = ("batch", "study", "v.slp", "-m", films.BOTTOM_UP, "-o", "out", "--crop_size", 64)
    assert cli(*command).count("--crop_size has no effect") == 1
    assert list(outputs()) == ["study/a.avi.slp", "study/a.mp4.slp", "v.slp"]
    assert len(poses("out/study/a.mp4.slp")) == 12
    assert "0 done, 3 skipped" in cli(*command)
    os.utime("v.mp4", (0, 0))
    assert "1 done, 2 skipped" in cli(*command)


def test_a_model_counts_by_its_contents(here):
    def signature(model):
        return BatchJob.from_options("x", {"output_dir": "o", "model_paths": model}).signature()

    shutil.copytree(films.BOTTOM_UP, "copy", copy_function=shutil.copyfile)
    assert signature("copy") == signature(films.BOTTOM_UP)
    shutil.copyfile(films.MASKS / "best.ckpt", "copy/best.ckpt")
    assert signature("copy") != signature(films.BOTTOM_UP)


def test_processes_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    devices = [with_a_gpu_each(InferenceConfig(), process).device for process in range(3)]
    assert devices == ["cuda:0", "cuda:1", "cuda:0"]
    for chosen in ("cpu", "cuda:1"):
        assert with_a_gpu_each(InferenceConfig(device=chosen), 0).device == chosen


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--max_tracks", 0), "--max_tracks takes"),
        (("--peak_threshold", 0.5), "no effect without models"),
        (("--event_log", "logs/e.csv"), "Give it no folder"),
        (("--event_log", "e.txt"), "writes CSV"),
        (("--fps", 30), "--fps is for"),
        (("--gui",), "one file at a time"),
        (("--workers", 2, "--scheduler", "tcp://127.0.0.1:1"), "Remove --workers"),
    ],
)
def test_options_are_checked_once_before_the_work(pair, flags, message):
    copies("study/a.slp", "study/b.slp")
    assert batch("study", *flags, expect=2).count(message) == 1
    assert not outputs()
    assert not Path("out/summary.csv").exists()


def test_two_batches_do_not_share_a_folder(pair):
    with Ledger.locked(Path("out").absolute()):
        assert "Another batch" in batch("in.slp", expect=1)


def test_the_table_is_safe_in_a_spreadsheet(here):
    with Ledger.locked(here / "out"):
        rows = [Row(Path('=a,"é".slp'), status="failed", error="=1+1")]
        SummaryTable(here / "out", overwrite=False).write(rows)
    assert (table()[0]["input"], table()[0]["error"]) == ('\'=a,"é".slp', "'=1+1")


@pytest.mark.parametrize("slip", ["study/b.spl", "study/day3"])
def test_a_mistyped_path_among_other_columns_fails(pair, slip):
    copies("study/a.slp")
    Path("list.csv").write_text(f"file,group\nstudy/a.slp,wt\n{slip},ko\nTotal,2\n")
    batch("list.csv", expect=1)
    assert statuses() == {"a.slp": "done", Path(slip).name: "failed"}


def test_a_renamed_study_is_not_done_again(pair):
    copies("study/day1/a.slp", "study/day2/a.slp")
    batch("study")
    before = outputs()
    Path("study").rename("renamed")
    batch("renamed")
    assert outputs() == before
    assert [row["status"] for row in table()] == ["skipped"] * 2
