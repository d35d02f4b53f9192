import numpy as np
import pytest
import sleap_io as sio
from support import cli, labelled, labels, load, names, predicted, retrack, save

import earmark

pytestmark = pytest.mark.usefixtures("here")

FEMALE, MALE = sio.Track("female"), sio.Track("male")


def two_animals(count=10, tracks=(None, None)):
    return [[predicted(t, 0, tracks[0]), predicted(t + 50, 300, tracks[1])] for t in range(count)]


def tracked(frames, *flags):
    save(labels(frames))
    retrack("in.slp", *flags, "--overwrite")
    return names(load())


@pytest.mark.parametrize("evidence", ["link", "track", "place"])
def test_a_correction_stands_in_for_its_prediction(evidence):
    old = sio.Track("old") if evidence == "track" else None
    frames = two_animals(tracks=(old, None))
    if evidence != "place":  # a prediction so wrong that only the link or the track ties it
        frames[4][0] = predicted(900, 900, old)
    frames[4].append(labelled(5, 1, old, frames[4][0] if evidence == "link" else None))
    found = tracked(frames)
    assert found.pop(4) == ["track_0", "track_1", "track_0"]
    assert found == [["track_0", "track_1"]] * 9


def test_a_user_instance_on_a_missed_animal_replaces_nothing():
    frames = two_animals()
    frames[4][0] = labelled(4)
    assert tracked(frames) == [["track_0", "track_1"]] * 10


def test_a_link_outweighs_a_shared_track():
    left, right = sio.Track("left"), sio.Track("right")
    frames = two_animals(tracks=(left, right))
    frames[4].append(labelled(4, 0, right, corrects=frames[4][0]))
    assert tracked(frames)[4] == ["track_0", "track_1", "track_0"]


def test_a_given_name_spreads_and_survives_another_run():
    frames = two_animals()
    frames[6].append(labelled(6, 0, FEMALE, corrects=frames[6][0]))
    expected = [["female", "track_0"]] * 10
    expected[6] = [None, "track_0", "female"]
    assert tracked(frames) == expected
    assert "Kept 1 track name" in retrack("out.slp", output="again.slp")
    again = load("again.slp")
    assert names(again) == expected
    assert again[6][2].from_predicted is again[6][0]


def test_given_names_can_be_overwritten():
    frames = two_animals()
    frames[6][0] = labelled(6, 0, FEMALE)
    assert tracked(frames, "--overwrite_user_tracks") == [["track_0", "track_1"]] * 10
    assert len(load().tracks) == 2


def test_new_tracks_avoid_a_given_name():
    frames = two_animals()
    frames[6][1] = labelled(56, 300, sio.Track("track_0"))
    assert tracked(frames) == [["track_1", "track_0"]] * 10


def test_names_that_disagree_cut_the_track_at_its_weakest_link():
    frames = [[predicted(0 if t < 7 else 15)] for t in range(12)]
    frames[1], frames[10] = [labelled(0, 0, FEMALE)], [labelled(15, 0, MALE)]
    assert tracked(frames) == [["female"]] * 7 + [["male"]] * 5


def test_a_name_joins_the_fragments_that_carry_it():
    frames = [[predicted(0 if t < 5 else 900)] for t in range(10)]
    frames[1], frames[8] = [labelled(0, 0, FEMALE)], [labelled(900, 0, FEMALE)]
    assert tracked(frames) == [["female"]] * 10


def test_a_name_on_two_tracks_at_once_is_handed_over():
    frames = [[predicted(0), predicted(300 if t < 6 else 315)] for t in range(12)]
    frames[1][0], frames[10][1] = labelled(0, 0, FEMALE), labelled(315, 0, FEMALE)
    assert tracked(frames) == [["female", "track_1"]] * 6 + [["track_0", "female"]] * 6


def test_a_stray_label_does_not_end_a_name():
    frames = [[predicted(0)] for _ in range(10)]
    frames[1], frames[5] = [labelled(0, 0, FEMALE)], [labelled(900, 0, FEMALE)]
    assert tracked(frames) == [["female"]] * 10


def test_an_empty_user_instance_keeps_its_name():
    frames = two_animals()
    frames[3].append(labelled(np.nan, np.nan, MALE))
    assert tracked(frames)[3] == ["track_0", "track_1", "male"]


def test_one_name_twice_on_a_frame_is_refused(here):
    save(labels([[], [labelled(0, 0, MALE), labelled(200, 0, MALE)]]))
    assert "on frame 1 have the same track" in retrack(expect=1)
    assert [path.name for path in here.iterdir()] == ["in.slp"]


def test_naming_a_correction_in_the_gui_names_its_prediction_too():
    frames = two_animals()
    frames[6][0].track = FEMALE
    frames[6].append(labelled(6, 0, FEMALE, corrects=frames[6][0]))
    assert [frame[0] for frame in tracked(frames)] == ["female"] * 6 + [None] + ["female"] * 3


def test_a_spread_name_can_be_put_right_in_the_gui():
    frames = two_animals(tracks=(FEMALE, MALE))
    frames[0] = [labelled(0, 0, FEMALE), labelled(50, 300, MALE)]
    frames[9][0].track, frames[9][1].track = MALE, FEMALE
    frames[9].append(labelled(9, 0, MALE, corrects=frames[9][0]))
    assert tracked(frames)[9][2] == "male"


@pytest.mark.parametrize(("name", "count"), [("female", 10), ("track_7", 10), ("track_7", 1)])
def test_an_inherited_track_is_no_name(name, count):
    old, frames = sio.Track(name), two_animals()
    for frame in frames[:count]:
        frame[0].track = old
    frames[0].append(labelled(0, 0, old, corrects=frames[0][0]))
    save(labels(frames))
    assert ("Not kept as names" in retrack()) == (name == "female")
    assert [track.name for track in load().tracks] == ["track_0", "track_1"]


def test_lying_on_an_animal_outweighs_a_track_shared_with_another():
    left, right = sio.Track("track_5"), sio.Track("track_6")
    frames = two_animals(tracks=(left, right))
    frames[4].append(labelled(4, 0, right))
    assert tracked(frames)[4] == ["track_0", "track_1", "track_0"]


def test_many_corrections_do_not_raise_the_bar_for_a_faint_detector():
    frames = [[predicted(t, score=0.4), predicted(t, 300, score=0.4)] for t in range(10)]
    for t in range(0, 10, 3):
        frames[t][0] = labelled(t)
    assert tracked(frames) == [["track_0", "track_1"]] * 10


@pytest.mark.parametrize("tracker", ["classic", "bytetrack"])
def test_names_cut_a_track_where_linking_joined_it(tracker):
    """Two animals hide, and come back in each other's places."""
    rng, tracks = np.random.default_rng(0), [sio.Track("female"), sio.Track("male")]

    def frame(t):
        xs = [] if 40 <= t < 100 else [20, 200] if t < 40 else [200, 20]
        if t in (5, 135):
            return [labelled(x, track=own) for x, own in zip(xs, tracks, strict=True)]
        return [predicted(*rng.normal((x, 0), 0.3)) for x in xs]

    save(labels(map(frame, range(140))))
    cli("track", "-i", "in.slp", "-o", "out.slp", "--tracker", tracker, "--max_tracks", 2)
    assert {tuple(own) for own in names(load())} == {("female", "male"), ()}


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_track_that_earmark_gave_to_a_user_instance_is_not_a_name(in_memory):
    def run(project, **options):
        if in_memory:
            return earmark.apply_tracking(project, earmark.TrackerConfig(tracker="sort", **options))
        save(project)
        earmark.predict(
            "in.slp",
            output_path="out.slp",
            overwrite=True,
            tracking=True,
            tracker="sort",
            **options,
        )
        return load()

    seen = [[labelled(0) if t % 50 == 2 else predicted(0)] * (t % 50 < 5) for t in range(150)]
    first = run(labels(seen))
    assert len(first.tracks) == 3
    second = run(first, max_tracks=1)
    assert len(second.tracks) == 1
    second[2][0].track = sio.Track("track_7")  # now it is a person's choice
    second.update()
    for _ in range(2):
        second = run(second, max_tracks=1)
        assert [own.name for own in second.tracks] == ["track_7"]
