"""`--events`: where each switch and fragmentation happened."""

import csv
from collections import Counter
from pathlib import Path

import pytest
import sleap_io as sio
from support import cli, labels, retrack, rough_scene, save, save_scene
from walkers import walking

import earmark

pytestmark = pytest.mark.usefixtures("here")

SCORE = ("eval-tracking", "-g", "truth.slp", "-p", "out.slp")


def events(frames=None):
    if frames:
        save(labels(walking()), "truth.slp")
        save(labels(frames), "out.slp")
    cli(*SCORE, "--events", "e.csv")
    with Path("e.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_event_has_its_place_and_its_tracks():
    frames = walking(swap_at=6)
    del frames[2][0], frames[3][0], frames[5][1]
    assert [list(row.values())[:-1] for row in events(frames)] == [
        ["a.mp4", "4", "fragmentation", "a", "a", "a", "1"],
        ["a.mp4", "6", "switch", "a", "a", "b", "5"],
        ["a.mp4", "6", "switch", "b", "b", "a", "4"],
        ["a.mp4", "6", "fragmentation", "b", "b", "a", "4"],
    ]


def test_the_rows_are_those_that_the_mot_block_counts(here):
    save_scene(rough_scene(0), here)
    retrack()
    mot = earmark.eval_tracking("truth.slp", "out.slp")["mot"]
    counts = Counter(row["event"] for row in events())
    assert dict(counts) == {"switch": mot["idsw"], "fragmentation": mot["frag"]}


def test_without_a_mot_block_they_are_the_identity_blocks():
    frames = walking()
    frames[4][1].track = frames[4][0].track
    assert [(row["frame"], row["track_after"]) for row in events(frames)] == [
        ("4", "a"),
        ("5", "b"),
    ]


def test_a_name_stays_text_in_a_spreadsheet():
    frames = walking()
    frames[8][0].track, frames[9][0].track = sio.Track("=1+1"), sio.Track('Zoë, "the elder"')
    assert [row["track_after"] for row in events(frames)] == ["'=1+1", 'Zoë, "the elder"']


def test_only_an_earlier_table_of_events_is_replaced(here):
    assert len(events(walking(swap_at=6))) == 2
    assert events(walking()) == []
    (here / "e.csv").write_text("animal,weight\n")
    assert "not a table of events" in cli(*SCORE, "--events", "e.csv", expect=2)
    assert (here / "e.csv").read_text() == "animal,weight\n"
    assert ".csv" in cli(*SCORE, "--events", "truth.slp", expect=2)
    assert "both name" in cli(*SCORE, "--events", "x.csv", "-s", "x.csv", expect=2)
