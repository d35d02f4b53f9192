"""Batches whose files, workers or user give up along the way."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from batch_support import (
    batch,
    copies,
    fifty_with_three_damaged,
    outputs,
    statuses,
    stuck_processes,
    table,
    wait_for,
    with_faults,
)
from support import poses

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends signals")
LOOPBACK = "127.0.0.1"


@pytest.fixture
def start(pair, monkeypatch):
    """Starts Python with the faults in place, and leaves no process behind."""
    with_faults(monkeypatch)
    started = []
    # A shell's background job ignores Ctrl-C, and the children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)

    def python(*arguments, **details):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, *arguments]
        started.append(subprocess.Popen(command, env=environment, text=True, **details))
        return started[-1]

    yield python
    signal.signal(signal.SIGINT, inherited)
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def cluster(start):
    """A scheduler's address, and its two workers by process id. They run in another folder."""
    distributed = pytest.importorskip("distributed")
    private = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
    with distributed.LocalCluster(
        n_workers=0, protocol="tcp", scheduler_kwargs={"dashboard": False}, **private
    ) as scheduler:
        command = ("-m", "distributed.cli.dask_worker", scheduler.scheduler_address)
        flags = ("--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", LOOPBACK)
        flags += ("--dashboard-address", private["dashboard_address"])
        workers = [start(*command, *flags, cwd="faults") for _ in range(2)]
        scheduler.wait_for_workers(2, timeout=120)
        yield scheduler.scheduler_address, {worker.pid: worker for worker in workers}


def in_background(start, *flags):
    command = ("-m", "earmark", "batch", "study", "-o", "out", "--tracker", "bytetrack", *flags)
    return start(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True)


def is_running(pid):
    psutil = pytest.importorskip("psutil")
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def check_47_and_then_3(said, damaged, *flags):
    assert "50 files: 47 done, 0 skipped as finished, 3 failed." in said
    assert [line[8:] for line in said.splitlines() if line.startswith("Failed: ")] == damaged
    assert [row["input"] for row in table() if row["error"]] == damaged
    assert len(before := outputs()) == 47
    assert all((poses(f"out/{name}").tracks >= 0).sum() == 80 for name in before)

    assert "0 done, 47 skipped as finished, 3 failed" in batch("study", *flags, expect=1)
    copies(*damaged)
    assert "3 done, 47 skipped as finished, 0 failed" in batch("study", *flags)
    assert len(outputs()) == 50
    assert before.items() < outputs().items()


def test_fifty_files_on_this_computer(pair):
    damaged = fifty_with_three_damaged()
    check_47_and_then_3(batch("study", "--workers", 2, expect=1), damaged)


def test_fifty_files_on_a_cluster_that_loses_a_worker(start, cluster):
    damaged, (address, workers) = fifty_with_three_damaged(), cluster
    run = in_background(start, "--scheduler", address)
    child, worker = stuck_processes()
    workers[worker].kill()
    said, _ = run.communicate(timeout=300)
    assert run.returncode == 1
    wait_for(lambda: not is_running(child))
    check_47_and_then_3(said, damaged, "--scheduler", address)


def test_a_file_that_kills_its_worker_fails_alone(start):
    copies(*(f"study/{name}.slp" for name in ("a", "fatal", "g", "unlucky", "z")))
    assert "signal 9" in batch("study", "--workers", 2, expect=1)
    assert [name for name, status in statuses().items() if status != "done"] == ["fatal.slp"]
    assert len(outputs()) == 4


@pytest.mark.parametrize("way", ["Ctrl-C", "time limit", "Ctrl-C on a cluster"])
def test_a_stopped_batch_keeps_what_is_done(start, request, way):
    copies("study/a.slp", "study/stuck.slp")
    is_local = "cluster" not in way
    flags = (
        ("--workers", "1") if is_local else ("--scheduler", request.getfixturevalue("cluster")[0])
    )
    run = in_background(start, *flags)
    child, _ = stuck_processes()
    next(line for line in run.stdout if "Done a.slp" in line)
    os.killpg(run.pid, signal.SIGTERM if way == "time limit" else signal.SIGINT)
    said, _ = run.communicate(timeout=120)
    assert run.returncode == 1
    assert "Traceback" not in said
    assert not is_running(child)
    assert statuses() == {"a.slp": "done", "stuck.slp": "pending"}
    assert list(outputs()) == ["a.slp"]
    assert "1 done, 1 skipped" in batch("study")


def test_workers_end_with_a_batch_that_is_killed(start):
    copies("study/stuck.slp")
    run = in_background(start)
    child, _ = stuck_processes()
    run.kill()
    wait_for(lambda: not is_running(child))
    assert "1 done" in batch("study")


def test_a_plain_script_runs_once(start):
    copies("study/a.slp", "study/b.slp")
    Path("script.py").write_text(
        "import earmark\nprint('started')\n"
        "print(len(earmark.batch('study', 'out', tracker='bytetrack', workers=2).rows))\n"
    )
    assert start("script.py", stdout=subprocess.PIPE).communicate()[0] == "started\n2\n"
    assert len(outputs()) == 2
