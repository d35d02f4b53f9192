"""What only a fresh process shows: imports, the compile cache, the terminal, and the demo."""

import json
import os
import subprocess
import sys

import pytest
from support import BYTETRACK

RETRACK = ("predict", "-i", "in.slp", *BYTETRACK, "-o", "out.slp")


def run(*arguments, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "earmark", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    lines = done.stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines if line.startswith("import time")}
    return done.stdout, done.stderr, imported


@pytest.mark.parametrize("command", [(), ("predict",), ("eval-tracking",), ("demo",)])
def test_help_imports_nothing_heavy(command):
    printed, _, imported = run(*command, "--help")
    assert printed.startswith("Usage: earmark")
    assert "click" in imported
    assert not imported & {"numpy", "numba", "h5py", "torch"}


def test_kernels_compile_once_and_torch_is_never_imported(pair, here):
    for command in (RETRACK, ("eval-tracking", "-g", "truth.slp", "-p", "out.slp")):
        for notices in (1, 0):
            _, said, imported = run(*command, NUMBA_CACHE_DIR=str(here / "cache"))
            assert said.count("Compiling") == notices
            assert "numba" in imported
            assert not imported & {"torch", "cv2"}


def test_it_runs_where_no_cache_can_be_written(pair, here):
    printed, said, _ = run(*RETRACK, NUMBA_CACHE_DIR=str(here / "in.slp" / "cache"))
    assert "80 tracked" in printed
    assert "Set NUMBA_CACHE_DIR" in said


def test_a_full_or_damaged_cache_costs_only_time(here):
    pytest.importorskip("resource")
    code = "import earmark; print(earmark.Detections(0, [[[1, 2]]]).n_visible)"
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)); "
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here), "PYTHONDONTWRITEBYTECODE": "1"}
    for prelude in (full, "", ""):
        command = [sys.executable, "-c", prelude + code]
        assert subprocess.check_output(command, env=environment).strip() == b"[1]"
        for path in here.rglob("*.nb[ci]"):
            assert path.stat().st_size > 30
            path.write_bytes(path.read_bytes()[:30])
    assert list(here.rglob("*.nbc"))


def test_a_terminal_gets_a_progress_bar(pair):
    leader, follower = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "earmark", *RETRACK]
    subprocess.run(command, stderr=follower, check=True, env=os.environ | {"TERM": "dumb"})
    assert b"40/40" in os.read(leader, 10_000)


def test_the_demo_tracks_its_beetles_and_replaces_nothing(here):
    (here / "earmark-demo").mkdir()
    printed, _, _ = run("demo")
    assert "$ earmark predict" in printed
    assert str(here / "earmark-demo-2") in printed
    assert not list((here / "earmark-demo").iterdir())
    block = json.loads((here / "earmark-demo-2/metrics.json").read_text())["mot"]
    assert block["idsw"] == 0
    assert block["idf1"] > 0.95
    assert "review/index.html in a browser" in printed
    assert list((here / "earmark-demo-2/review/clips").iterdir())


def test_running_out_of_room_gives_a_short_error(pair, here):
    resource = pytest.importorskip("resource")
    run(*RETRACK)
    before, room = (here / "out.slp").read_bytes(), (here / "in.slp").stat().st_size + 2000
    done = subprocess.run(
        [sys.executable, "-m", "earmark", *RETRACK],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "Cannot write out.slp" in done.stderr.splitlines()[-1]
    assert (here / "out.slp").read_bytes() == before
