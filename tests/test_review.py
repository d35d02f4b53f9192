"""Finding doubts, and applying answers."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from review_support import OFFLINE, answer_all, fix, review, upper
from support import cli, contents, labelled, labels, load, names, poses, predicted, save, video
from variants import VARIANTS
from walkers import A, B, walking

import earmark
from earmark.io.scenes import save_poses
from earmark.io.slp.read import read_slp
from earmark.simulation.scene import Scenario, simulate


def test_another_trackers_swap_is_found_and_mended(swapped):
    (doubt,) = review()
    assert list(doubt) == ["rank", "video", "frame", "tracks", "reason", "confidence"]
    assert (doubt["video"], doubt["frame"], doubt["tracks"]) == ("a.mp4", "30", "a & b")
    assert float(doubt["confidence"]) < 0.5
    assert "1 swapped" in answer_all([doubt], "swap")
    assert names(load()) == [["a", "b"]] * 60
    assert contents("out.slp") == contents("in.slp")
    assert review("out.slp") == []


@pytest.mark.parametrize("answer", ["keep", "unsure"])
def test_other_answers_change_no_track_and_only_keep_settles(swapped, answer):
    answer_all(review(), answer)
    assert names(load()) == names(load("in.slp"))
    assert len(review("out.slp")) == (answer == "unsure")


def test_a_broken_track_is_joined(here):
    late = sio.Track("late")
    frames = [[predicted(t, 0, A if t < 30 else late), predicted(t, 300, B)] for t in range(60)]
    save(labels(frames))
    (doubt,) = review()
    assert (doubt["tracks"], doubt["reason"]) == ("a & late", "broken track")
    answer_all([doubt], "swap")
    assert [track.name for track in load().tracks] == ["a", "b"]
    assert upper() == ["a"]


def test_a_swap_of_one_track_cuts_it_for_good(here):
    save(labels(walking(60)))
    fix((30, "a", "swap"))
    assert upper() == ["a", "track_0"]
    earmark.predict("out.slp", output_path="again.slp", tracking=True, tracker="offline")
    assert len(upper("again.slp")) == 2


@pytest.mark.parametrize("seed", range(6))
def test_made_swaps_lead_the_list_and_their_answers_undo_them(here, seed):
    scene = simulate(Scenario(frames=400, animals=4, room=8, bounces=1, misses=0.05), seed)
    d, rng, tracks = scene.detections, np.random.default_rng(seed), scene.identities.copy()
    for frame in (100, 200, 300):
        a, b = rng.permutation(4)[:2]
        later = d.frame_idx >= frame
        tracks[later] = np.select([tracks == a, tracks == b], [b, a], tracks)[later]
    save_poses(here / "in.slp", scene, d.replace(tracks=tracks, track_names=list("wxyz")))
    answer_all(review()[:3][::-1], "swap")
    assert (poses("out.slp").tracks == scene.identities).all()


def test_a_chosen_name_stays_on_its_animal_and_spreads_back(here):
    frames = walking(60, swap_at=30)
    frames[50] = [labelled(50, 0, B), frames[50][1]]
    save(labels(frames))
    answer_all(review(), "swap")
    assert names(load()) == [["b", "a"]] * 60


def test_a_correction_and_a_numbered_label_go_with_the_swap(here):
    one, two = sio.Track("track_0"), sio.Track("track_1")
    frames = [
        [predicted(t, y, (one, two)[(y > 0) ^ (t >= 30)]) for y in (0, 300)] for t in range(60)
    ]
    frames[10][0], frames[40][0] = labelled(10, 0, one), labelled(40, 0, two)
    frames[50].append(labelled(50, 0, two, corrects=frames[50][0]))
    save(labels(frames))
    answer_all(review(), "swap")
    assert upper() == ["track_0"]
    assert names(load())[50] == ["track_0", "track_1", "track_0"]


def test_poses_follow_their_masks(here):
    scene = simulate(Scenario(frames=60, animals=2, bounces=1, room=10, masks=True))
    save_poses(here / "masks.slp", scene, scene.detections)
    earmark.predict("masks.slp", output_path="in.slp", features="masks", **OFFLINE)
    fix((30, "track_0 & track_1", "swap"))
    earmark.predict("out.slp", output_path="again.slp", features="masks", **OFFLINE)
    old, *new = (read_slp(Path(f"{name}.slp")).videos[0] for name in ("in", "out", "again"))
    for own in new:
        for a, b in ((old.masks, own.masks), (old.detections, own.detections)):
            assert ((a.tracks != b.tracks) == (a.frame_idx >= 30)).all()


def test_each_video_is_mended_by_itself(here):
    sources = video("C:/day 1/a.mp4"), video("C:/day 2/b.mp4")
    frames = [
        sio.LabeledFrame(source, t, found)
        for source in sources
        for t, found in enumerate(walking(60, swap_at=30))
    ]
    save(sio.Labels(frames))
    assert [doubt["video"] for doubt in review()] == [source.filename for source in sources]
    assert "needs a video column" in fix((30, "a & b", "swap"), expect=1)
    fix(("B.MP4", 30, "a & b", "swap"), header=("video", "frame", "tracks", "answer"))
    assert [names(load())[t] for t in (59, 119)] == [["b", "a"], ["a", "b"]]


@pytest.mark.parametrize("pair", [("=1+1", "<script>"), ("a & b", "b & c"), ("雌", 'x, "y" ,z')])
def test_any_name_stays_text_and_is_read_back(here, pair):
    save(labels(walking(60, swap_at=30)))
    project = load("in.slp")
    project.tracks[0].name, project.tracks[1].name = pair
    save(project)
    (doubt,) = review()
    assert doubt["tracks"] == "'" * (pair[0] == "=1+1") + " & ".join(pair)
    answer_all([doubt], "swap")
    assert upper() == [pair[0]]


@pytest.mark.parametrize("variant", VARIANTS)
def test_answers_read_the_same_however_they_are_saved(swapped, variant):
    rows = [
        ["rank", "video", "frame", "tracks", "confidence", "answer"],
        [1, "a", 30, "a & b", 0.1, "swap"],
        [2, "a", 40, "b, a", 0.5, "k"],
        [3, "a", "later", "", 0.6, ""],
        [1, "a", 30, "b a", 0.1, "Swap"],
    ]
    Path("answers.csv").write_text(VARIANTS[variant](rows), encoding="utf-8")
    assert earmark.fix("in.slp", "answers.csv")[1:] == (1, 1, 0)
    assert upper("in.fixed.slp") == ["a"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(30, "a & b", "yes", "")], "needs keep, swap or unsure"),
        ([(30, "a & c", "swap", "")], "not 'a & c'"),
        ([(30, "a & a", "swap", "")], "names a track twice"),
        ([(60, "a & b", "swap", "")], "not seen on both sides of frame 60"),
        ([(30, "a & b", "swap", ""), (30, "b & a", "keep", "")], "contradicts row 2"),
        ([(30, "a & b", "swap", "t0123456789")], "is about other tracks"),
        ([(30, "a & b", "", "")], "holds no answers"),
    ],
)
def test_bad_answers_are_refused_by_their_cause(swapped, rows, cause):
    assert cause in fix(*rows, header=("frame", "tracks", "answer", "fingerprint"), expect=1)
    assert not Path("out.slp").exists()


def test_a_swap_is_not_applied_twice(swapped):
    fix((30, "a & b", "swap"))
    said = fix((30, "a & b", "swap"), source="out.slp", output="twice.slp", expect=1)
    assert "already applied" in said


def test_a_persons_work_is_not_replaced(swapped):
    assert "is the input" in fix((30, "a & b", "swap"), output="in.slp", expect=2)
    fix((30, "a & b", "swap"))
    assert "--overwrite" in cli("track", "-i", "in.slp", "-o", "out.slp", expect=2)
    assert review() == review()
    Path("review/doubts.csv").write_text("rank,video,frame,tracks,reason,confidence,answer\n")
    assert "your own work" in cli("review", "in.slp", "-o", "review", expect=2)


def test_suggestions_join_those_that_the_file_had(here):
    project = labels(walking(60, swap_at=30))
    project.suggestions = [sio.SuggestionFrame(project.videos[0], 5)]
    save(project)
    review("in.slp", "--suggestions", "copy.slp")
    assert [one.frame_idx for one in load("copy.slp").suggestions] == [5, 30]
    assert names(load("copy.slp")) == names(project)


def test_a_file_without_tracks_is_refused(here):
    save(labels([[predicted(0)]]))
    assert "has no tracks" in cli("review", "in.slp", expect=1)


def test_three_animals_that_change_tracks_in_turn_are_all_mended(here):
    tracks = [A, B, sio.Track("c")]
    orders = [(0, 1, 2)] * 30 + [(1, 0, 2)] + [(1, 2, 0)] * 29
    frames = [
        [predicted(t, 300 * animal, tracks[own]) for animal, own in enumerate(order)]
        for t, order in enumerate(orders)
    ]
    save(labels(frames))
    answer_all(review(), "swap")
    assert names(load()) == [["a", "b", "c"]] * 60


def test_masks_go_with_their_poses(here):
    scene = simulate(Scenario(frames=60, animals=2, bounces=1, room=10, masks=True))
    save_poses(here / "masks.slp", scene, scene.detections)
    earmark.predict("masks.slp", output_path="in.slp", features="masks", **OFFLINE)
    with h5py.File("in.slp", "r+") as file:
        file.pop("provenance_json")
        file["provenance_json"] = np.bytes_("{}")
    fix((30, "track_0 & track_1", "swap"))
    old, new = (read_slp(Path(name)).videos[0].masks for name in ("in.slp", "out.slp"))
    assert ((old.tracks != new.tracks) == (old.frame_idx >= 30)).all()


def test_a_swap_that_contradicts_given_names_is_refused(here):
    frames = walking(60)
    frames[10][0], frames[50][0] = labelled(10, 0, A), labelled(50, 0, A)
    save(labels(frames))
    assert "gave on frames 10 and 50" in fix((30, "a & b", "swap"), expect=1)
    fix((30, "a & b", "swap"), (33, "a & b", "swap"))
    assert upper() == ["a", "b", "a"]
