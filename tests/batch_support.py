"""Studies of many files, and faults that strike a batch's workers."""

import csv
import shutil
import time
from pathlib import Path

from support import cli

# Python runs this at the start of each worker. It acts when an input is opened.
FAULTS = """
import os, pathlib, signal, sys, time

def on_open(event, arguments):
    if event != "open" or not isinstance(arguments[0], str | os.PathLike):
        return
    path = pathlib.Path(arguments[0])
    if path.suffix != ".slp" or ".earmark" in path.parts:
        return
    mark = path.with_suffix(".mark")
    if path.stem == "fatal":
        os.kill(os.getpid(), signal.SIGKILL)
    if path.stem in ("unlucky", "stuck") and not mark.exists():
        path.with_suffix(".new").write_text(f"{os.getpid()} {os.getppid()}")
        path.with_suffix(".new").rename(mark)
        time.sleep(500) if path.stem == "stuck" else os.kill(os.getpid(), signal.SIGKILL)

if "earmark.batching.worker" in sys.orig_argv:
    sys.addaudithook(on_open)
"""


def with_faults(monkeypatch):
    """fatal.slp always kills its worker, and unlucky.slp once. stuck.slp hangs once."""
    folder = Path("faults").absolute()
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(FAULTS)
    monkeypatch.syspath_prepend(folder)


def copies(*names, source="in.slp"):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, name)


def fifty_with_three_damaged():
    """Returns the damaged ones."""
    copies(*(f"study/day{n % 5}/cage{n // 5}.slp" for n in range(49)), "study/stuck.slp")
    whole = Path("in.slp").read_bytes()
    damaged = {"day0/cage3": b"", "day2/cage0": whole[: len(whole) // 2], "day4/cage8": b"text"}
    for name, content in damaged.items():
        Path(f"study/{name}.slp").write_bytes(content)
    return [str(Path(f"study/{name}.slp").absolute()) for name in damaged]


def batch(*arguments, expect=0):
    return cli("batch", *arguments, "-o", "out", "--tracker", "bytetrack", expect=expect)


def table(folder="out"):
    with Path(folder, "summary.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def statuses():
    return {Path(row["input"]).name: row["status"] for row in table()}


def outputs(pattern="*.slp"):
    """Each one's time of change, by name. Files left out of sight count too."""
    paths = sorted(Path("out").rglob(pattern))
    return {path.relative_to("out").as_posix(): path.stat().st_mtime_ns for path in paths}


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stuck_processes():
    """Waits for a worker to hang on stuck.slp. Returns its process id, and its parent's."""
    wait_for((mark := Path("study/stuck.mark")).exists)
    return tuple(map(int, mark.read_text().split()))
