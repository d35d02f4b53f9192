"""Identity linking, on tracks whose right answer is known."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from support import SHAPE, rough_scene, track

import earmark
from earmark.detections import Detections
from earmark.geometry.components import components
from earmark.tracking.linking.run import link_tracks
from earmark.tracking.registry import MOT_TRACKERS
from earmark.tracking.result import Tracks


def staged(*stretches, looks=False):
    """Detections and their animals, from stretches of (animal, frames, x, y[, score])."""
    rows = [
        (*values, index)
        for index, (animal, frames, x, y, *score) in enumerate(stretches)
        for values in np.broadcast(frames, animal, x, y, (score or [0.9])[0])
    ]
    frames, animals, x, y, scores, pieces = np.array(sorted(rows)).T
    animals = animals.astype(int)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(rows), 16))
    vectors = np.eye(16)[animals] + noise if looks else None
    points = SHAPE + np.column_stack([x, y])[:, None]
    d = Detections(frames, points, scores=scores, vectors=vectors, frames=range(int(frames[-1])))
    return d, animals, pieces.astype(int)


def linked(*stretches, looks=False, **params):
    """The track of each stretch, which starts as a track of its own, and linking's record."""
    d, _, pieces = staged(*stretches, looks=looks)
    params = earmark.MOTParams("any", link_tracklets=True, **params)
    tracks, record = link_tracks(d, Tracks(pieces, np.ones(len(d))), params)
    found = [sorted(set(tracks.ids[pieces == piece].tolist())) for piece in range(len(stretches))]
    return [ids[0] if len(ids) == 1 else ids for ids in found], record["linking"]


def is_right(ids, animals):
    return len(set(zip(ids, animals, strict=True))) == len(set(ids)) == len(set(animals))


@pytest.mark.parametrize("tracker", MOT_TRACKERS)
def test_an_animal_hidden_for_500_frames_gets_its_name_back(tracker):
    before, after = np.arange(100), np.arange(600, 700)
    d, animals, _ = staged(
        *((n, before, before, 200 * n) for n in range(3)),
        *((n, after, 700 - after, 200 * ((n + 1) % 3)) for n in range(3)),
        looks=True,
    )
    assert track(d, tracker=tracker).ids.max() == 5
    assert is_right(track(d, tracker=tracker, link_tracklets=True).ids, animals)


@pytest.mark.parametrize("tracker", ["sort", "bytetrack", "ocsort"])
def test_a_swap_at_a_crossing_is_undone(tracker):
    t = np.arange(200)
    x = 4 * abs(t - 99.5)  # they meet head on, and each turns back
    d, animals, _ = staged((0, t, -x, 0), (1, t, x, 1), looks=True)
    apart = abs(d.frame_idx - 100) > 15
    for params, expected in (({"link_swap_correction": False}, False), ({}, True)):
        result = track(d, tracker=tracker, link_tracklets=True, mot_params=params)
        assert is_right(result.ids[apart], animals[apart]) == expected
        assert result.record["linking"]["n_swaps"] == expected


def test_a_chain_of_fragments_links_by_position():
    chain = [(0, range(start, start + 12), start, 0) for start in (0, 50, 70, 190)]
    assert linked(*chain, (0, range(330, 350), 190, 0))[0] == [0, 0, 0, 0, 1]


def test_position_links_nothing_too_far_or_in_doubt():
    first, later = (0, range(20), 0, 0), range(60, 80)
    assert linked(first, (0, later, 2000, 0))[0] == [0, 1]
    assert linked(first, (0, later, 2000, 0), link_spatial_gate_frames=10)[0] == [0, 0]
    assert linked(first, (0, later, 0, 50), (1, later, 0, -50))[0] == [0, 1, 2]


def test_position_does_not_take_what_could_fill_anothers_hole():
    first, second = (0, range(20), 0, 0), (0, range(60, 70), 0, 50)
    host = (1, [*range(55), *range(75, 100)], 0, 100)
    assert linked(first, second, host)[0] == [0, 2, 1]


def test_looks_refuse_a_link_that_position_would_make():
    others = [(n, range(200), 0, 1000 * n) for n in (2, 3)]
    for animal, expected in ((0, 0), (1, 3)):
        stretches = (0, range(80), 0, 0), (animal, range(120, 200), 0, 0), *others
        assert linked(*stretches, looks=True)[0] == [0, expected, 1, 2]


def test_the_closed_set_joins_what_fits_and_leaves_out_the_rest():
    ids, record = linked(
        (0, range(100), 0, 0),
        (1, range(100), 0, 400),
        (0, range(300, 400), 0, 20),
        (1, range(300, 400), 0, 380),
        (2, range(20, 40), 900, 900),  # a reflection, while both are seen
        (0, range(50, 60), 3, 0, 0.95),  # the first one again, with a better score
        max_tracks=2,
    )
    assert ids == [[-1, 0], 1, 0, 1, -1, 0]
    assert (record["n_identities"], record["n_forced_merges"], record["n_untracked"]) == (2, 2, 30)


def test_a_cap_is_only_an_upper_limit():
    stretches = (0, range(50), 0, 0), (1, range(50), 0, 400)
    assert linked(*stretches, max_tracks=5)[0] == [0, 1]
    assert linked(*stretches, max_tracks=1)[0] == [0, -1]


@pytest.mark.parametrize("seed", range(12))
def test_it_takes_any_ids(seed):
    rng, d = (
        np.random.default_rng(seed),
        rough_scene(seed, frames=200, misses=0.02, room=3).detections,
    )
    ids = np.arange(len(d)) - d.offsets[d.frame_positions] + 40 * (d.frame_idx // (3 + 5 * seed))
    ids[rng.random(len(d)) < 0.1] = -1
    params = earmark.MOTParams("any", max_tracks=1 + seed, track_buffer=seed)
    tracks, record = link_tracks(d, Tracks(ids, np.ones(len(d))), params)
    assert set(tracks.ids) - {-1} == set(range(record["linking"]["n_identities"]))
    assert tracks.ids.max() < 1 + seed
    assert (tracks.ids[ids < 0] == -1).all()
    assert not len(d.replace(tracks=tracks.ids).repeated_track_frames())


def test_more_names_than_the_cap_are_refused():
    d = Detections([0, 0], [SHAPE, SHAPE + 500], is_user=True, tracks=[0, 1], track_names="ab")
    with pytest.raises(earmark.EarmarkError, match="named 2 tracks, more than --max_tracks 1"):
        track(d, max_tracks=1)


@pytest.mark.parametrize("seed", range(4))
def test_components_equal_scipys(seed):
    edges = np.random.default_rng(seed).integers(0, 60, (2, 20 * seed))
    graph = coo_array((np.ones(edges.shape[1]), edges), (60, 60))
    assert components(60, edges).tolist() == connected_components(graph, False)[1].tolist()
