"""Answers that are stored in a file, and hold when it is tracked again."""

import json
import logging

import h5py
import numpy as np
import pytest
import sleap_io as sio
from review_support import OFFLINE, answer_all, fix, review, upper
from support import cli, labels, load, names, predicted, save, video
from walkers import A, B, meetings, walking

import earmark


@pytest.fixture
def doubtful(here):
    """tracked.slp: two animals that meet on about frames 40 to 45, by the whole-video tracker."""
    rng = np.random.default_rng(0)
    frames = [
        [predicted(*rng.normal((z.real, z.imag), 0.3)) for z in places]
        for places in zip(*meetings(6), strict=True)
    ]
    save(labels(frames))
    earmark.predict("in.slp", output_path="tracked.slp", **OFFLINE)


@pytest.mark.parametrize("answer", ["keep", "swap"])
@pytest.mark.parametrize("tracker", ["offline", "bytetrack", "classic"])
def test_a_later_run_honours_the_answers_even_after_a_new_save(doubtful, answer, tracker):
    answer_all(review("tracked.slp"), answer, source="tracked.slp")
    assert (names(load())[-1] == names(load("tracked.slp"))[-1]) == (answer == "keep")
    resaved = load()
    for frame in resaved:
        frame.instances.reverse()
    save(resaved, "resaved.slp")
    earmark.predict("resaved.slp", output_path="again.slp", **OFFLINE | {"tracker": tracker})
    fixed, again = names(load()), names(load("again.slp"))
    assert (fixed[0] == fixed[-1]) == (again[0] == again[-1])
    assert review("again.slp") == []


def test_answers_hold_in_memory_unless_they_are_to_be_ignored(swapped):
    answer_all(review(), "keep")
    for ignores in (False, True):
        config = earmark.TrackerConfig(tracker="offline", overwrite_user_tracks=ignores)
        found = names(earmark.apply_tracking(load(), config))
        assert (found[0] == found[-1]) == ignores


def test_a_later_answer_overrules_an_earlier_one(swapped, caplog):
    fix((30, "a & b", "keep"))
    fix((30, "a & b", "swap"), source="out.slp", output="second.slp")
    with caplog.at_level(logging.WARNING):
        earmark.predict("second.slp", output_path="again.slp", **OFFLINE)
    assert len(upper("again.slp")) == 1
    assert not caplog.text


def test_an_answer_that_cannot_be_kept_is_named(swapped):
    fix((30, "a & b", "swap"))
    said = cli("track", "-i", "out.slp", "--frames", "0-20")
    assert "could not be kept: 1, the first on frame 30" in said


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": 2}, "newer"), ({"answers": 3}, "damaged")]
)
def test_stored_answers_that_cannot_be_read_are_not_ignored(swapped, change, cause):
    fix((30, "a & b", "swap"))
    with h5py.File("out.slp", "r+") as file:
        record = json.loads(file.pop("provenance_json")[()])
        record["earmark_answers"] |= change
        file["provenance_json"] = np.bytes_(json.dumps(record))
    assert cause in cli("track", "-i", "out.slp", expect=1)


def test_answers_of_the_first_format_are_honoured(here):
    animals = [[[29, 29.0, y + 7.5], [30, 30.0, 307.5 - y]] for y in (0, 300)]
    answer = {
        "video": ["a.mp4", 0, 1],
        "frame": 30,
        "tracks": ["a", "b"],
        "answer": "swap",
        "animals": animals,
    }
    record = {"earmark_answers": {"version": 1, "answers": [answer]}}
    save(labels(walking(60), provenance=record))
    earmark.predict("in.slp", output_path="out.slp", **OFFLINE)
    assert upper() == ["track_0", "track_1"]


def test_answers_stay_with_their_video_when_another_is_removed(here):
    sources = [video(f"{name}.mp4") for name in "abc"]
    frames = [sio.LabeledFrame(v, t, found) for v in sources for t, found in enumerate(walking(60))]
    save(sio.Labels(frames))
    fix(("b", 30, "a & b", "swap"), header=("video", "frame", "tracks", "answer"))
    project = load()
    for kept, swaps in ((project.videos[1:], [True, False]), (project.videos[2:], [False])):
        rest = [frame for frame in project if frame.video in kept]
        save(sio.Labels(rest, provenance=project.provenance), "rest.slp")
        said = cli("track", "-i", "rest.slp", "-o", "again.slp", "--overwrite")
        found = names(load("again.slp"))
        assert [a != b for a, b in zip(found[::60], found[59::60], strict=True)] == swaps
        assert ("answers about b.mp4" in said) == (len(kept) == 1)


def test_two_animals_that_a_later_run_would_join_are_kept_apart(here):
    frames = [[predicted(t, 0, A if t < 30 else B)] for t in range(60)]
    for t in range(40, 60):
        frames[t].append(predicted(t, 300, A))
    save(labels(frames))
    fix((31, "a & b", "keep"))
    said = cli("track", "-i", "out.slp", "-o", "again.slp", "--tracker", "offline")
    assert "could not be kept" not in said
    assert names(load("again.slp"))[29][0] == names(load("again.slp"))[40][1]


def test_a_retracking_that_only_inherits_answers_may_be_replaced(swapped):
    fix((30, "a & b", "swap"))
    for _ in range(2):
        assert "Wrote" in cli("track", "-i", "out.slp", "-o", "again.slp")


def test_the_piece_that_a_swap_leaves_over_may_be_any_animal(here):
    late = sio.Track("late")
    frames = [[predicted(t, 0, A if t < 30 else late)] for t in range(60)]
    for t in range(60):
        frames[t].append(predicted(t, 300, A if 30 <= t < 35 else B))
    save(labels(frames))
    fix((30, "a & late", "swap"))
    said = cli("track", "-i", "out.slp", "-o", "again.slp", "--tracker", "offline")
    assert "2 tracks" in said
