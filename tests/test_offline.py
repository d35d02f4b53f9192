"""The whole-video tracker, on scenes whose right answer is known."""

import logging

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from support import rough_scene
from walkers import meetings

import earmark
from earmark.detections import Detections
from earmark.errors import UsageError
from earmark.simulation.scene import Scenario, simulate

FAULTS = {"hiding": 0.02, "misses": 0.03, "missing_nodes": 0.08, "merges": 0.5}


def offline(detections, **options):
    return earmark.track_detections(detections, earmark.TrackerConfig(tracker="offline", **options))


def share_right(identities, ids):
    """Of the animals' detections, on the best one-to-one naming of the tracks."""
    real = identities >= 0
    table = np.zeros((identities.max() + 1, ids.max() + 2))
    np.add.at(table, (identities[real], ids[real]), 1)
    return table[linear_sum_assignment(-table[:, :-1])].sum() / real.sum()


def points(*paths, seed=0, **columns):
    """Jittered points, and the animal of each. A path is x + iy on each frame, NaN if unseen."""
    paths = np.column_stack(paths)
    frames, animals = np.nonzero(np.isfinite(paths))
    xy = np.stack([paths.real, paths.imag], -1)[frames, animals][:, None]
    xy += np.random.default_rng(seed).normal(0, 0.3, xy.shape)
    return Detections(frames, xy, **columns), animals


def named(d, animals, frames):
    is_named = np.isin(d.frame_idx, frames)
    tracks = np.where(is_named, animals, -1)
    return d.replace(is_user=is_named, tracks=tracks, track_names=["female", "male"])


@pytest.mark.parametrize("max_tracks", [None, 5])
@pytest.mark.parametrize(
    "form", [{"nodes": 13}, {"nodes": 2}, {"nodes": 1}, {"nodes": 13, "speed": 0.25}], ids=str
)
def test_it_keeps_identities_better_than_bytetrack(form, max_tracks):
    ours, theirs = [], []
    for seed in range(3):
        scene = simulate(Scenario(frames=400, animals=5, room=3.5, **FAULTS | form), seed)
        config = earmark.TrackerConfig(tracker="bytetrack", max_tracks=max_tracks)
        result = offline(scene.detections, max_tracks=max_tracks)
        assert (result.ids >= 0).mean() > 0.99
        ours.append(1 - share_right(scene.identities, result.ids))
        ids = earmark.track_detections(scene.detections, config).ids
        theirs.append(1 - share_right(scene.identities, ids))
    assert sum(ours) <= sum(theirs) / 2


def test_masks_are_tracked():
    scene = simulate(Scenario(frames=300, animals=4, room=3, misses=0.03, masks=True), 1)
    assert share_right(scene.identities, offline(scene.masks, max_tracks=4).ids) > 0.99


def test_a_head_on_pass_behind_one_merged_detection_is_no_bounce():
    x = 3.0 * np.arange(-40, 41)
    one, other = np.where(abs(x) < 12, 0, x) + 0j, np.where(abs(x) < 12, np.nan, -x) + 2j
    d, animals = points(one, other)
    ids, is_clear = offline(d, max_tracks=2).ids, abs(d.points[:, 0, 0]) > 10
    assert share_right(animals[is_clear], ids[is_clear]) == 1


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("max_tracks", [1, 2, 5, 40])
def test_any_count_has_a_solution(seed, max_tracks):
    d = rough_scene(seed).detections
    ids = offline(d, max_tracks=max_tracks).ids
    assert 0 < ids.max() + 1 <= max_tracks
    assert not len(d.replace(tracks=ids).repeated_track_frames())


def test_a_known_animal_is_the_same_after_any_absence():
    time = np.arange(1500)
    stays = 100 * np.exp(1j * time / 30)
    leaves = np.where(abs(time - 750) < 600, np.nan, 500 + time / 3 + 0j)
    d, animals = points(stays, leaves)
    assert share_right(animals, offline(d, max_tracks=2).ids) == 1
    assert offline(d).ids.max() == 2  # without the count, it is a newcomer


@pytest.mark.parametrize("max_tracks", [None, 4])
def test_duplicates_stay_untracked(max_tracks):
    d, rng = simulate(Scenario(frames=300), 2).detections, np.random.default_rng(2)
    rows = np.sort(np.r_[np.arange(len(d)), rng.choice(len(d), 25, replace=False)])
    is_copy = np.diff(rows, prepend=-1) == 0
    shifts = is_copy[:, None, None] * rng.uniform(2, 8, (len(rows), 1, 2))
    d = Detections(d.frame_idx[rows], d.points[rows] + shifts, scores=np.where(is_copy, 0.5, 0.9))
    assert ((offline(d, max_tracks=max_tracks).ids < 0) == is_copy).all()


def test_reflections_stay_untracked():
    scene = simulate(Scenario(frames=600, reflections=0.3, misses=0.02), 3)
    is_reflection = scene.identities < 0
    assert is_reflection.sum() > 100
    assert ((offline(scene.detections, max_tracks=4).ids < 0) == is_reflection).mean() > 0.998


@pytest.mark.parametrize("frames", [60, 900])
@pytest.mark.parametrize("max_tracks", [None, 4])
def test_an_animal_that_always_scores_low_is_still_tracked(frames, max_tracks):
    scene = simulate(Scenario(frames=frames, **FAULTS | {"misses": 0.1}), 5)
    d = scene.detections.replace(scores=np.where(scene.identities, 0.9, 0.4), point_scores=np.nan)
    assert (offline(d, max_tracks=max_tracks).ids >= 0).mean() > 0.99


def test_a_duplicate_that_takes_over_does_not_end_the_track():
    time = np.arange(400)
    old, new = np.where(time < 203, time + 0j, np.nan), np.where(time > 199, time + 6j, np.nan)
    ids = offline(points(old, new, time + 300j)[0], max_tracks=2).ids
    assert (ids < 0).sum() == 3


def test_vectors_decide_what_motion_cannot():
    right = []
    for seed in range(3):
        form = {"frames": 500, "nodes": 1, "room": 2, "hiding": 0.3, "vector_length": 32}
        scene = simulate(Scenario(**form), seed)
        d, rng = scene.detections, np.random.default_rng(seed)
        some = np.where(rng.random((len(d), 1)) < 0.2, np.nan, d.vectors)
        results = (offline(d.replace(vectors=v), max_tracks=4) for v in (some, None))
        right.append([share_right(scene.identities, result.ids) for result in results])
    with_vectors, without = np.mean(right, axis=0)
    assert with_vectors > 0.98
    assert without < 0.9


def test_vectors_that_say_nothing_change_nothing():
    d = simulate(Scenario(frames=400, room=3, **FAULTS), 4).detections
    noise = np.random.default_rng(4).normal(size=(len(d), 128))
    assert offline(d.replace(vectors=noise)).ids.tolist() == offline(d).ids.tolist()


@pytest.mark.parametrize("max_tracks", [None, 2])
@pytest.mark.parametrize("swapped", [False, True])
def test_names_are_reconciled_at_the_least_certain_encounter(max_tracks, swapped):
    """The animals pass each other at speed, rest on one spot, and pass again."""
    x = 3.0 * np.arange(-30, 31)
    first = np.r_[x, np.linspace(90, 0, 31), np.zeros(40), np.linspace(0, -90, 31), x] + 0j
    d, animals = points(first, 1j * first)
    parted = d.frame_idx > 110
    animals = np.where(parted & swapped, 1 - animals, animals)
    result = offline(named(d, animals, [0, len(first) - 1]), max_tracks=max_tracks)
    is_clear = abs(first[d.frame_idx]) > 20
    assert (result.names[result.ids] == animals)[is_clear].all()


def test_an_encounter_that_could_go_either_way_is_the_one_doubt():
    d, _ = points(*meetings(6))
    result = offline(d, max_tracks=2)
    (doubt,) = result.doubts
    assert 30 < doubt.first_frame < doubt.last_frame < 56
    assert {result.ids[doubt.id], result.ids[doubt.other_id]} == {0, 1}
    assert 0.4 < doubt.confidence < 0.8
    assert 0.5 <= result.scores.min() < 0.8
    assert result.scores[abs(d.frame_idx - 43) > 15].min() > 0.99


def test_names_settle_a_doubt_only_if_it_is_alone_between_them():
    d, animals = points(*meetings(6, 6))
    end = d.frame_idx[-1]
    counts = [
        len(offline(named(d, animals, frames), max_tracks=2).doubts)
        for frames in ([], [0, end], [0, 90], [0, 90, end])
    ]
    assert counts == [2, 2, 1, 0]


def test_a_plain_count_is_pointed_out(caplog):
    time = np.arange(2000)
    d, _ = points(time / 9 + 0j, np.where(abs(time - 900) < 200, np.nan, time / 9 + 300j))
    with caplog.at_level(logging.INFO):
        assert offline(d).record["plain_count"] == 2
    assert "--max_tracks 2" in caplog.text
    comings = [np.where(time > 400 * n, time / 9 + 300j * n, np.nan) for n in range(5)]
    assert offline(points(*comings)[0]).record["plain_count"] is None


@pytest.mark.parametrize("max_tracks", [None, 2])
@pytest.mark.parametrize("nodes", [1, 2, 4])
@pytest.mark.parametrize(
    ("frames", "places", "expected"),
    [
        ([], [], []),
        ([7], [0], [0]),
        ([0, 0], [0, 500], [0, 1]),
        ([0, 0, 1], [np.nan] * 3, [-1] * 3),
        ([0, 1, 2, 3], [0, 1, np.nan, 3], [0, 0, -1, 0]),
        (range(50), [5] * 50, [0] * 50),
        ([0, 1, 2, 2**50, 2**50 + 1], [3] * 5, [0] * 5),
    ],
)
def test_next_to_nothing_is_tracked_too(frames, places, expected, nodes, max_tracks):
    body = 10.0 * np.arange(2 * nodes).reshape(nodes, 2)
    d = Detections(np.array(frames, int), np.reshape(places, (-1, 1, 1)) + body)
    assert offline(d, max_tracks=max_tracks).ids.tolist() == expected


@pytest.mark.parametrize("options", [{"track_buffer": 5}, {"features": "centroids"}])
def test_options_of_other_trackers_are_refused(options):
    with pytest.raises(UsageError, match="offline"):
        earmark.TrackerConfig(tracker="offline", **options)


@pytest.mark.parametrize("seed", range(4))
def test_names_mend_a_swap_at_the_gap_and_not_at_a_named_frame(seed):
    scene = simulate(Scenario(frames=300, animals=2, room=8), seed)
    is_seen = abs(scene.detections.frame_idx - 154.5) > 5
    d = scene.detections.take(is_seen)
    animals, is_named = (
        scene.identities[is_seen] ^ (d.frame_idx > 150),
        np.isin(d.frame_idx, (10, 290)),
    )
    d = d.replace(is_user=is_named, tracks=np.where(is_named, animals, -1), track_names=["a", "b"])
    assert np.mean(offline(d, max_tracks=2).ids == animals) > 0.98


def test_a_faint_visitor_is_tracked_where_nothing_is_spurious():
    scene = simulate(Scenario(frames=1000, animals=3, room=8))
    is_seen = (scene.identities > 0) | (scene.detections.frame_idx % 200 < 30)
    scores = np.where(scene.identities[is_seen] == 0, 0.7, 0.9)
    d = scene.detections.take(is_seen, scores=scores, point_scores=np.nan)
    assert (offline(d, max_tracks=3).ids < 0).sum() < 10


def test_scores_of_0_and_uneven_frames_do_no_harm():
    d = simulate(Scenario(frames=400, animals=3, room=8), 1).detections
    is_stored = np.random.default_rng(0).random(400)[d.frame_idx] < 0.4
    ids = offline(d.take(is_stored, frames=(), scores=0.0, point_scores=0.0)).ids
    assert ids.tolist() == offline(d.take(is_stored, scores=1.0, point_scores=1.0)).ids.tolist()
    assert ids.min() == 0
