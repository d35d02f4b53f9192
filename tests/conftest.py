import os
import subprocess
from pathlib import Path

import pytest

# Kernels check no bounds for users. Here a stray index must fail, so this precedes any import.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")


def _outside(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).absolute()


@pytest.fixture(scope="session")
def data():
    """Real models, videos and lab files: see docs/development.md."""
    return _outside("EARMARK_DATA")


@pytest.fixture(scope="session")
def sleap_nn():
    """Runs sleap-nn 0.3.5 as a black box."""

    program = _outside("EARMARK_SLEAP_NN")

    def run(*arguments, cwd=None):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, cwd=cwd)
        assert done.returncode == 0, done.stderr.decode()[-3000:]

    return run


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def pair(here):
    """in.slp and truth.slp: two animals that keep apart for 40 frames."""
    from support import save_scene

    from earmark.simulation.scene import Scenario, simulate

    scene = simulate(Scenario(frames=40, animals=2, bounces=1, room=10))
    save_scene(scene, here)
    return scene
