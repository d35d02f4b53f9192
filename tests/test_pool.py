"""The pool tracker, on scenes whose right answers are known."""

import numpy as np
import pytest
from support import cli, track

from earmark.detections import Detections
from earmark.errors import InputError, UsageError
from earmark.simulation.scene import Scenario, simulate

BOX = np.array([[-30.0, -20.0], [30.0, 20.0]])
MERGED, REFLECTION = 8, 9
T = np.arange(900.0)


def path(x, y, seen=True):
    """(frames, 2), NaN where it is not `seen`."""
    x, y, seen = np.broadcast_arrays(x, y, seen)
    return np.where(seen[:, None], np.column_stack([x, y]), np.nan)


def scene(paths, merge_within=0, looks=None):
    """Boxes, and who each is. The first two animals make one box when they are near."""
    if merge_within:
        a, b = paths[0], paths[1]
        is_near = (np.hypot(*(a - b).T) < merge_within)[:, None]
        apart = {n: np.where(is_near, np.nan, paths[n]) for n in (0, 1)}
        paths = paths | apart | {MERGED: np.where(is_near, (a + b) / 2, np.nan)}
    centres = np.stack(list(paths.values()), axis=1)
    frames, columns = np.nonzero(~np.isnan(centres[..., 0]))
    who = np.array(list(paths))[columns]
    points = centres[frames, columns][:, None] + BOX
    points += np.random.default_rng(0).normal(0, 0.1, points.shape)
    return Detections(frames, points, vectors=None if looks is None else looks[who]), who


def tracks_of(made, count=2, **options):
    """The tracks that each object's detections got."""
    d, who = made
    ids = track(d, tracker="pool", max_tracks=count, **options).ids
    return {int(n): set(ids[who == n].tolist()) for n in np.unique(who)}


def head_on():
    t = T[:100]
    return {0: path(4 * t, 100), 1: path(400 - 4 * t, 104)}


def bounce(gap):
    reach = gap / 2 + 4 * abs(T[:100] - 50)
    return {0: path(300 - reach, 100), 1: path(300 + reach, 102)}


def test_a_head_on_merge():
    made = scene(head_on(), merge_within=30)
    assert tracks_of(made) == {0: {0}, 1: {1}, MERGED: {-1}}
    assert tracks_of(made, merge_fix=False)[MERGED] != {-1}


def test_a_bounce():
    assert tracks_of(scene(bounce(gap=14))) == {0: {0}, 1: {1}}


def test_the_crossing_check_takes_a_bounce_for_a_crossing():
    found = tracks_of(scene(bounce(gap=14)), crossing_check=True)
    assert found == {0: {0, 1}, 1: {0, 1}}
    assert tracks_of(scene(head_on()), crossing_check=True) == {0: {0}, 1: {1}}


def test_the_crossing_check_mends_a_crossing_that_was_taken_for_a_bounce():
    x = np.r_[np.arange(-200, -8, 4), -8, -8, -8, -8, 8, 8, 8, 8, np.arange(8, 200, 4)]
    made, options = scene({0: path(x, 100), 1: path(-x, 100)}), {"merge_fix": False}
    assert tracks_of(made, **options)[0] == {0, 1}
    ids = track(made[0], tracker="pool", max_tracks=2, crossing_check=True, **options).ids
    assert ids[made[1] == 0][[0, -1]].tolist() == [0, 0]


def test_a_parallel_merge_along_a_wall():
    t = T[:200]
    gap = np.interp(t, [0, 60, 80, 90, 115, 125, 140], [90, 40, 19, 17, 17, 19, 90])
    made = scene({0: path(0, 5 * t), 1: path(gap, 5 * t)}, merge_within=17.5)
    assert tracks_of(made) == {0: {0}, 1: {1}, MERGED: {-1}}


@pytest.mark.parametrize("start", [0, 100])
def test_a_two_second_reflection_during_calibration(start):
    mirrored = path(-80, T, (start <= T) & (start + 120 > T))
    made = scene({REFLECTION: mirrored, 0: path(40, T), 1: path(400, T)})
    assert tracks_of(made) == {0: {0}, 1: {1}, REFLECTION: {-1}}


@pytest.mark.parametrize("until", [50, 300, 650])
def test_an_animal_hidden_at_the_start_is_not_replaced_by_a_reflection(until):
    hidden, mirrored = path(600, T, until <= T), path(-80, T, T < 120)
    made = scene({0: path(40, T), 1: hidden, REFLECTION: mirrored})
    assert tracks_of(made) == {0: {0}, 1: {1}, REFLECTION: {-1}}


def test_an_animal_that_reappears_far_away():
    wanderer = path(np.where(T < 700, 400, 4000), T, (T < 700) | (T >= 760))
    assert tracks_of(scene({0: path(40, T), 1: wanderer})) == {0: {0}, 1: {1}}


def test_a_stale_ghost_does_not_disturb_the_animal_that_passes_it():
    made = scene({0: path(T, 100), 1: path(700, 100, T < 300)})
    assert tracks_of(made) == {0: {0}, 1: {1}}


def test_a_hidden_animal_does_not_become_a_reflection_that_was_seen_beside_it():
    hiding, mirrored = path(400, T, abs(T - 760) > 30), path(-300, T, abs(T - 730) < 80)
    made = scene({0: path(40, T), 1: hiding, REFLECTION: mirrored})
    assert tracks_of(made) == {0: {0}, 1: {1}, REFLECTION: {-1}}


def test_the_direction_term_prefers_the_detection_ahead():
    x = np.r_[np.arange(0, 200, 10), 187, 211]  # the last frame has one behind and one ahead
    d = Detections(np.minimum(np.arange(22), 20), np.c_[x, 0 * x][:, None] + BOX)
    ends = [track(d, tracker="pool", max_tracks=1, direction_weight=w).ids[-2:] for w in (0, 10)]
    assert [ids.tolist() for ids in ends] == [[0, -1], [-1, 0]]


def test_appearance_settles_what_motion_gets_wrong_and_the_auditor_reports_it():
    made = scene(bounce(gap=0), merge_within=20, looks=np.eye(10))
    assert tracks_of(made)[0] == {0, 1}
    assert tracks_of(made, appearance_cost=1) == {0: {0}, 1: {1}, MERGED: {-1}}
    found = [
        track(d, tracker="pool", max_tracks=2, swap_auditor=True).record["suspected_swaps"]
        for d, _ in (made, scene(head_on(), merge_within=20, looks=np.eye(10)))
    ]
    assert [len(frames) for frames in found] == [1, 0]
    assert 50 < found[0][0] < 60


@pytest.mark.parametrize("form", ["points", "poses", "masks"])
def test_every_form_at_any_scale(form):
    for body in (20, 160):
        nodes, masks = 1 if form == "points" else 5, form == "masks"
        s = simulate(Scenario(frames=60, animals=3, bounces=1, body=body, nodes=nodes, masks=masks))
        found = tracks_of((s.masks if masks else s.detections, s.identities), count=3)
        assert sorted(map(sorted, found.values())) == [[0], [1], [2]]


def test_what_it_cannot_do_is_refused(pair):
    assert "--max_tracks N" in cli("track", "-i", "in.slp", "--tracker", "pool", expect=2)
    with pytest.raises(UsageError, match="no effect on --tracker bytetrack"):
        track(pair.detections, merge_fix=False)
    with pytest.raises(InputError, match="needs re-identification vectors"):
        track(pair.detections, tracker="pool", max_tracks=2, swap_auditor=True)


def test_fewer_animals_than_the_count_are_reported(caplog):
    track(Detections(range(20), [[(t, 0)] for t in range(20)]), tracker="pool", max_tracks=3)
    assert "Only 1 of the 3 animals" in caplog.text
