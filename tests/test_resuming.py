"""A run that is stopped goes on from where it was, unless anything has changed."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from films import BOTTOM_UP, EMBEDDING, film, run
from support import contents

import earmark
from earmark.inference.models.ensemble import Ensemble

FRAMES = 100
MODELS = [BOTTOM_UP, EMBEDDING]
FLAGS = ("-b", 1, "--save_embeddings", "slp")
OPTIONS = {"model_paths": list(map(str, MODELS)), "batch_size": 1, "save_embeddings": "slp"}

KILLED = f"""
import os, signal, earmark
kill = lambda stage, done, total: done >= 0.6 * total + 2 and os.kill(os.getpid(), signal.SIGKILL)
earmark.predict("v.mp4", output_path="out.slp", progress=kill, **{OPTIONS})
"""


@pytest.fixture(autouse=True)
def _video(here):
    film(FRAMES)


@pytest.fixture
def shown(monkeypatch):
    """The frames that reach the models."""
    numbers, call = [], Ensemble.__call__

    def counting(self, frames, *rest):
        numbers.extend(frames.tolist())
        return call(self, frames, *rest)

    monkeypatch.setattr(Ensemble, "__call__", counting)
    return numbers


def interrupt(at_stage, share, **options):
    def progress(stage, done, total):
        if stage == at_stage and done >= share * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        earmark.predict("v.mp4", output_path="out.slp", progress=progress, **OPTIONS | options)


def test_a_killed_run_gives_the_same_file(here, shown):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert not (here / "out.slp").exists()
    assert "Resuming" in run(MODELS, *FLAGS)
    assert len(shown) < (0.38 + 0.05) * FRAMES
    run(MODELS, *FLAGS, output="whole.slp")
    assert contents("out.slp") == contents("whole.slp")
    assert sorted(path.name for path in here.iterdir()) == [
        "out.slp",
        "v.mp4",
        "v.slp",
        "whole.slp",
    ]


def test_detections_outlast_the_tracker(shown):
    interrupt("Tracking", 0, tracking=True, tracker="bytetrack")
    shown.clear()
    assert "on 100 frames" in run(MODELS, *FLAGS, "-t", "--tracker", "ocsort")
    assert not shown


@pytest.mark.parametrize("change", ["video", "option", "frames"])
def test_a_change_starts_again(shown, change):
    interrupt("Detecting", 0.2)
    shown.clear()
    if change == "video":
        os.utime("v.mp4", (0, 0))
    flags = {"option": ("--peak_threshold", 0.3), "frames": ("--frames", "0-9")}.get(change, ())
    assert "starts again" in run(MODELS, *FLAGS, *flags)
    assert not Path("out.slp.partial").exists()
    assert min(shown) == 0


def test_a_damaged_part_is_done_again(shown):
    interrupt("Detecting", 0.5)
    (part,) = Path("out.slp.partial").glob("*-0-2.npz")
    part.write_bytes(part.read_bytes()[:-40])
    shown.clear()
    assert "on 100 frames" in run(MODELS, *FLAGS)
    assert sorted(shown) == list(range(8, FRAMES))
