import errno
import os
import sys
from pathlib import Path

import pytest
import sleap_io as sio
from support import (
    BYTETRACK,
    cli,
    contents,
    labelled,
    labels,
    load,
    poses,
    predicted,
    retrack,
    save,
    video,
)

import earmark
from earmark import pipeline

pytestmark = pytest.mark.usefixtures("pair")


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_the_default_output_adds_a_suffix():
    cli("predict", "-i", "in.slp", *BYTETRACK)
    assert poses("in.slp.slp").tracks.max() == 1


@pytest.mark.parametrize("make_link", [None, os.link, os.symlink])
def test_replacing_the_input_needs_overwrite(make_link):
    output = "in.slp"
    if make_link:
        make_link("in.slp", output := "alias.slp")
    before = files()
    assert "is the input" in retrack(output=output, expect=2)
    assert files() == before
    retrack("in.slp", "--overwrite", output=output)
    assert poses(output).tracks.max() == 1


def test_predictions_may_be_replaced_but_not_a_persons_work():
    Path("earlier.slp").write_bytes(Path("in.slp").read_bytes())
    retrack(output="earlier.slp")
    save(labels([[labelled(0)]]), "labelled.slp")
    Path("notes.md").write_text("my notes")
    before = files()
    assert "a person's labels" in retrack(output="labelled.slp", expect=2)
    assert "not a readable labels file" in retrack(output="notes.md", expect=2)
    assert files() == before
    retrack("in.slp", "--overwrite", output="labelled.slp")
    assert len(poses("labelled.slp")) == 80


def test_the_source_of_the_frames_is_never_replaced():
    save(labels([[predicted(0)]], video("truth.slp")))
    assert "holds the input's video" in retrack(
        "in.slp", "--overwrite", output="truth.slp", expect=2
    )


def test_a_report_replaces_no_labels():
    before = files()
    for path in ("truth.slp", "in.slp"):
        cli("eval-tracking", "-g", "truth.slp", "-p", "truth.slp", "-s", path, expect=2)
    assert files() == before


@pytest.mark.parametrize("step", ["store_tracks", "store_provenance"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "")], ids=repr)
def test_a_failed_save_leaves_the_old_file_whole(monkeypatch, step, failure):
    retrack()
    before, real = files(), getattr(pipeline, step)

    def fail(*arguments):
        real(*arguments)
        raise failure

    monkeypatch.setattr(pipeline, step, fail)
    message = retrack("in.slp", "--min_hits", 99, expect=1)
    assert files() == before
    assert ("No space left" if isinstance(failure, OSError) else "Aborted") in message


SAVING = ("pipeline", "delivery", "tidy_outputs", "safe", "retrack", "delete", "amend", "tables")


def traced(at_line, **options):
    """Retrack, and call `at_line` with each place that saving comes to."""

    def trace(frame, event, _):
        path = Path(frame.f_code.co_filename)
        if path.stem not in SAVING or "earmark" not in path.parts:
            return None
        if event == "line":
            at_line((path.stem, frame.f_lineno))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        earmark.predict("in.slp", tracking=True, overwrite=True, max_instances=1, **options)
    finally:
        sys.settrace(before)


@pytest.mark.parametrize("output", ["out.slp", "in.slp", "out.csv", "out.txt"])
def test_a_kill_at_any_line_leaves_the_old_file_or_the_new(output):
    retrack("in.slp", "--overwrite", output=output)
    old, seen = Path(output).read_bytes(), set()
    traced(lambda _: seen.add(Path(output).read_bytes()), output_path=output)
    assert seen == {old, Path(output).read_bytes()}
    assert len(seen) == 2


def test_an_interrupt_at_any_line_leaves_the_old_file_or_the_new():
    """Every fifth line, unless EARMARK_EVERY_LINE is set."""
    retrack()
    output, lines = Path("out.slp"), set()
    old = output.read_bytes()
    traced(lambda line: any(Path().glob(".earmark-*")) and lines.add(line), output_path=output)
    new = contents(output)
    assert len(lines) > 100
    for line in sorted(lines)[:: 1 if os.environ.get("EARMARK_EVERY_LINE") else 5]:

        def interrupt(place, line=line):
            if place == line and any(Path().glob(".earmark-*")):
                raise KeyboardInterrupt

        output.write_bytes(old)
        with pytest.raises(KeyboardInterrupt):
            traced(interrupt, output_path=output)
        assert output.read_bytes() == old or contents(output) == new, line
        assert not list(Path().glob(".earmark-*")), line


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"track -i in.slp --overwrite -o out.{kind}"
            for kind in ("slp", "csv", "parquet", "txt")
        ),
        "eval-tracking -g truth.slp -p truth.slp -s out.json --events out.csv",
        "audit truth.slp --event_log out.csv",
    ],
)
def test_a_full_disk_replaces_nothing(command):
    resource = pytest.importorskip("resource")
    cli(*command.split())
    before, usual = files(), resource.getrlimit(resource.RLIMIT_FSIZE)
    size = max(len(data) for name, data in before.items() if name.startswith("out"))
    for room in (0, size // 2, size * 9 // 10):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            message = cli(*command.split(), expect=1)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert "Cannot write out." in message
        assert files() == before


def test_the_output_folder_is_checked_before_any_work(monkeypatch):
    monkeypatch.setattr(pipeline, "read_slp", None)
    assert "Cannot write" in retrack(output="truth.slp/out.slp", expect=1)
    assert "is a folder" in retrack(output=".", expect=1)


def test_missing_folders_are_made_and_permissions_kept():
    output = Path("résultats/день 1/out.slp")
    retrack(output=output)
    output.chmod(0o640)
    retrack(output=output)
    assert output.stat().st_mode & 0o777 == 0o640
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("work", ["event", "empty frame"])
def test_other_work_of_a_person_is_not_replaced(work):
    project = labels([[predicted(0)], []])
    if work == "event":
        project.event_types.append(kind := sio.EventType("chase"))
        project.events.append(sio.UserEvent(type=kind, video=project.video, start_frame=0))
    else:
        project[1].is_negative = True
    save(project, "out.slp")
    assert "a person's labels" in retrack(expect=2)


@pytest.mark.parametrize(
    ("output", "code"), [("results/", 2), ("out.xlsx", 2), ("x" * 300, 1), ("loop.slp", 1)]
)
def test_an_unusable_output_name_is_refused(output, code):
    Path("loop.slp").symlink_to("loop.slp")
    retrack(output=output, expect=code)
    assert sorted(os.listdir()) == ["in.slp", "loop.slp", "truth.slp"]  # noqa: PTH208


def test_tracks_that_were_saved_by_another_program_are_not_replaced(pair):
    retrack()
    save(load(), "resaved.slp")
    save(labels([[predicted(0, track=sio.Track("a"))]]), "unknown.slp")
    for name in ("resaved.slp", "unknown.slp"):
        assert "may have proofread" in retrack(output=name, expect=2)
    for _ in range(2):
        assert "Wrote" in retrack("resaved.slp")
