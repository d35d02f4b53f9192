"""The manual's links, commands and examples."""

import re
import runpy
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import cli

import earmark
from earmark.demo.run import MODELS
from earmark.demo.scenario import SCENARIO
from earmark.io.scenes import save_poses, save_video
from earmark.simulation.scene import simulate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def commands(page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("earmark ")]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A folder with every file that the manual names."""
    folder = tmp_path_factory.mktemp("lab")
    scene = simulate(replace(SCENARIO, frames=24, animals=2, bounces=1), 0)
    save_video(folder / "day1.mp4", scene, 0)
    for name, poses in (("predictions", scene.detections), ("truth", scene.truth)):
        save_poses(folder / f"{name}.slp", scene, poses, folder / "day1.mp4")
    earmark.predict(folder / "predictions.slp", output_path=folder / "tracked.slp", tracking=True)
    earmark.export(folder / "tracked.slp", folder / "gt.txt")
    earmark.export(folder / "predictions.slp", folder / "detections.csv")
    copies = {
        "tracked.slp": ("first.slp", "second.slp"),
        "predictions.slp": ("study/a.slp", "day1.mp4.slp"),
        "day1.mp4": ("day2/a.mp4",),
        "gt.txt": ("det.txt",),
    }
    for source, names in copies.items():
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(folder / source, folder / name)
    for source in (
        *MODELS.iterdir(),
        ROOT / "tests/models/bottomup",
        ROOT / "tests/models/embedding",
    ):
        shutil.copytree(source, folder / "models" / source.name)
    shutil.copytree(ROOT / "configs", folder / "configs")
    (folder / "runs/predict/labels").mkdir(parents=True)
    for frame, x in enumerate(np.linspace(0.4, 0.41, 5), 1):
        (folder / f"runs/predict/labels/tank_{frame}.txt").write_text(f"0 {x} 0.5 0.1 0.1\n")
    for name, frames in (("patient", 90), ("strict", 5)):
        (folder / f"{name}.yaml").write_text(f"tracker: bytetrack\ntrack_buffer: {frames}\n")
    (folder / "answers.csv").write_text(blocks(ROOT / "docs/proofreading.md", "text")[0])
    return folder


def test_the_options_page_is_current(capsys):
    runpy.run_path(str(ROOT / "recipes/options_page.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/options.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: page.name
)
def test_the_commands_run(lab, here, page):
    shutil.copytree(lab, here, dirs_exist_ok=True)
    for arguments in commands(page):
        assert cli(*arguments)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_examples_print_what_they_promise(lab, here, capsys, page):
    shutil.copytree(lab, here, dirs_exist_ok=True)
    for example in blocks(page, "python"):
        if not re.search("load_poses|SLURMCluster", example):  # not test dependencies
            exec(example, {})
            promised = re.findall(r"print\(.*\)  # (.*)", example)
            assert capsys.readouterr().out.splitlines() == promised
