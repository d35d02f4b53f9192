"""Several predictions in one table, and `earmark compare`."""

import json
import re
import shlex

import pytest
from support import cli, labels, rough_scene, save, save_scene
from walkers import walking

import earmark
from earmark.tracking.registry import TRACKERS

COMPARE = ("compare", "-i", "in.slp", "-g", "truth.slp")


def test_several_predictions_make_one_table(here):
    long = f"{'long ' * 12}name.slp"
    for path, frames in (
        ("truth.slp", walking()),
        ("a.slp", walking(swap_at=6)),
        (long, walking(5)),
    ):
        save(labels(frames), path)
    text = cli("eval-tracking", "-g", "truth.slp", "-p", "a.slp", "-p", long, "-s", "m.json")
    assert re.search(r"\na.slp +0.600 +2 +0.\d+ +0.900 +2 +0.600 +1.000\n", text)
    assert f"count as misses: 5 ({long})." in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 80
    reports = json.loads((here / "m.json").read_text())
    assert reports == earmark.eval_tracking("truth.slp", ["a.slp", long])
    assert reports[long] == earmark.eval_tracking("truth.slp", long)


def test_every_tracker_is_ranked_or_said_not_to_apply(pair):
    ranking = earmark.compare_trackers("in.slp", "truth.slp")
    assert sorted([*ranking.reports, *ranking.skipped]) == sorted(TRACKERS)
    assert ranking.reports["bytetrack"]["mot"]["idsw"] == 0


@pytest.fixture
def configs(here):
    save_scene(rough_scene(0), here)
    settings = {"hasty": "track_buffer: 0", "the lab's": "track_buffer: 30", "m": "features: masks"}
    for name, line in settings.items():
        (here / f"{name}.yaml").write_text(f"tracker: bytetrack\n{line}\n")
    return [word for name in settings for word in ("--config", f"{name}.yaml")]


def test_the_winning_command_gives_the_winning_score(here, configs):
    (here / "in.the lab's.slp").write_text("Someone's file")
    before = set(here.iterdir())
    text = cli(*COMPARE, *configs, "--oks_stddev", 0.1, "-s", "m.json")
    assert set(here.iterdir()) - before == {here / "m.json"}
    assert "Skipped m.yaml" in text
    reports = json.loads((here / "m.json").read_text())
    assert list(reports) == ["the lab's.yaml", "hasty.yaml"]
    assert reports["the lab's.yaml"]["mot"]["idf1"] > reports["hasty.yaml"]["mot"]["idf1"]

    _, *command = shlex.split(text.splitlines()[-1])
    cli(*command)
    report = earmark.eval_tracking("truth.slp", command[-1], oks_stddev=0.1)
    assert report == reports["the lab's.yaml"]


def test_mistakes_stop_it(here, configs):
    assert "no masks" in cli(*COMPARE, "--config", "m.yaml", expect=1)
    (here / "m.yaml").write_text("track_bufer: 3\n")
    assert "track_buffer?" in cli(*COMPARE, *configs, expect=2)
    (here / "in.slp").write_text("Not labels")
    assert "in.slp is not a SLEAP labels file" in cli(*COMPARE, expect=1)
