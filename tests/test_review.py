"""Finding doubts, and applying answers."""

import csv
import json
import logging
from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io as sio
from support import cli, contents, labelled, labels, load, names, poses, predicted, save, video
from test_offline import meetings
from variants import VARIANTS
from walkers import A, B, walking

import earmark
from earmark.io.scenes import save_poses
from earmark.io.slp.read import read_slp
from earmark.simulation.scene import Scenario, simulate

OFFLINE = {"tracking": True, "tracker": "offline", "max_tracks": 2}


def review(source="in.slp", *flags):
    cli("review", source, "-o", "review", "--clips", 0, *flags)
    with Path("review/doubts.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def fix(*rows, source="in.slp", output="out.slp", header=("frame", "tracks", "answer"), expect=0):
    with Path("answers.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return cli("fix", source, "answers.csv", "-o", output, expect=expect)


def answer_all(doubts, answer, **more):
    return fix(*([*d.values(), answer] for d in doubts), header=[*doubts[0], "answer"], **more)


def upper(path="out.slp"):
    """The track names of the first animal, without repeats."""
    listed = [frame[0] for frame in names(load(path))]
    return [name for t, name in enumerate(listed) if t == 0 or name != listed[t - 1]]


@pytest.fixture
def swapped(here):
    save(labels(walking(60, swap_at=30)))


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
