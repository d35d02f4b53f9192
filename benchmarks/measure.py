"""Timing whole processes and single calls. Needs Linux, for a process's peak memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

EARMARK = (sys.executable, "-m", "earmark")
COLUMNS = ("Whole process", "earmark", "sleap-nn", "Speed-up")
SLEAP_NN = os.environ.get("EARMARK_SLEAP_NN")

# A child starts with its parent's peak memory, so a small process stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def process(*command, repeats=1, **environment):
    """The run of `command` that took the median time."""
    costs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *map(str, command)],
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        costs.append(Cost(*map(float, done.stdout.split())))
    return sorted(costs)[repeats // 2]


def call(function, repeats=5):
    """The median seconds of a call, after one that warms up."""
    function()
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - started)
    return sorted(seconds)[repeats // 2]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def side_by_side(job, *arguments):
    """Give earmark and sleap-nn the same command line."""
    ours = process(*EARMARK, *arguments, repeats=3)
    if not SLEAP_NN:
        return row(job, ours, "not run", "")
    theirs = process(SLEAP_NN, *arguments)
    return row(job, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x")
