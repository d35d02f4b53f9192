import os
import shutil
import subprocess
from pathlib import Path

import pytest

# Kernels check no bounds for users. Here a stray index must fail, so this precedes any import.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

_QUIET_BROWSER = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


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


@pytest.fixture
def swapped(here):
    """in.slp: two animals whose tracks change places on frame 30."""
    from support import labels, save
    from walkers import walking

    save(labels(walking(60, swap_at=30)))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET_BROWSER)


@pytest.fixture
def visit(browser, here):
    """Opens a folder's page. It may raise no error, and ask for nothing outside that folder."""
    context = browser.new_context(viewport={"width": 1366, "height": 650}, offline=True)
    errors, asked = [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
    context.on("request", lambda request: asked.append(request.url))

    def opened(folder="review"):
        page = context.new_page()
        page.goto((here / folder / "index.html").as_uri())
        return page

    yield opened
    context.close()
    assert not errors
    assert all(url.startswith(here.as_uri()) for url in asked)
