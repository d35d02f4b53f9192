from itertools import pairwise

import numpy as np
import pytest

from earmark.tracking.relinking import Courses, Link, relinked


def scattered(seed):
    """Five tracks that come and go over 60 frames, and some rows on none."""
    rng = np.random.default_rng(seed)
    frames, tracks = np.nonzero(rng.random((60, 6)) < 0.7)
    return rng, frames, tracks - 1


@pytest.mark.parametrize("seed", range(20))
def test_any_tracks_are_reached_through_their_own_links(seed):
    rng, frames, tracks = scattered(seed)
    shuffles = np.array([[*rng.permutation(5), -1] for _ in range(6)])
    wanted = shuffles[frames // 10, tracks]
    links = [
        Link(frames[head], tail, head)
        for rows in Courses(frames, wanted).rows.values()
        for tail, head in pairwise(rows)
    ]
    found = relinked(frames, tracks, [links[index] for index in rng.permutation(len(links))])
    assert len(set(zip(found, wanted, strict=True))) == len(set(found)) == len(set(wanted))


@pytest.mark.parametrize("seed", range(20))
def test_no_swaps_or_cuts_put_a_track_on_two_rows_of_a_frame(seed):
    rng, frames, tracks = scattered(seed)
    courses = Courses(frames, tracks)
    links = [
        courses.swap(tuple(rng.permutation(5)[: rng.integers(1, 3)]), rng.integers(60))
        for _ in range(30)
    ]
    found = relinked(frames, tracks, filter(None, links))
    assert ((found < 0) == (tracks < 0)).all()
    assert len(set(zip(frames[found >= 0], found[found >= 0], strict=True))) == (found >= 0).sum()


def test_a_swap_joins_an_end_to_a_start_whichever_is_named_first():
    frames, tracks = np.array([0, 1, 5, 6]), np.array([0, 0, 1, 1])
    for pair in ((0, 1), (1, 0)):
        assert relinked(frames, tracks, [Courses(frames, tracks).swap(pair, 3)]).tolist() == [0] * 4
