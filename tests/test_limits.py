"""Input past a limit is refused, whatever its form, and input at one is tracked."""

from pathlib import Path

import numpy as np
import pytest
import sleap_io as sio
from support import SHAPE, cli, labels, predicted, retrack, save, track

import earmark
from earmark import limits
from earmark.detections import Detections
from earmark.geometry.masks import Masks
from earmark.tracking.linking.run import link_tracks
from earmark.tracking.registry import TRACKERS
from earmark.tracking.result import Tracks

pytestmark = pytest.mark.usefixtures("here")


def crowded(count):
    return [[predicted(100 * n) for n in range(count)]]


def many_nodes(count):
    """Over two skeletons, neither of which is too large by itself."""
    skeletons = [sio.Skeleton([f"n{n}" for n in range(first, count, 2)]) for first in (0, 1)]
    return [[sio.Instance.from_numpy(np.ones((len(s), 2)), s) for s in skeletons]]


def long_vector(length):
    pose = predicted(0)
    pose.identity_embedding = sio.Embedding(np.ones(length, np.float32))
    return [[pose]]


@pytest.mark.parametrize(
    ("limit", "frames"),
    [(limits.DETECTIONS, crowded), (limits.NODES, many_nodes), (limits.VECTOR_LENGTH, long_vector)],
)
def test_files_and_labels_have_the_same_limits(limit, frames):
    project = labels(frames(limit.most + 1))
    save(project, save_embedding_vectors=True)
    message = retrack("in.slp", "--link_tracklets", expect=1)
    assert f"in.slp: {limit.excess.format(f'{limit.most + 1:,}')}" in message
    with pytest.raises(earmark.EarmarkError, match=f"limit is {limit.most:,}"):
        earmark.apply_tracking(project, earmark.TrackerConfig())
    with pytest.raises(earmark.EarmarkError, match=f"limit is {limit.most:,}"):
        earmark.Tracker.from_config().track(project[0].instances, 0)


@pytest.mark.parametrize(
    ("limit", "make"),
    [
        (limits.DETECTIONS, lambda n: Detections(0, np.arange(2.0 * n).reshape(n, 1, 2) * 30)),
        (limits.NODES, lambda n: Detections(0, np.ones((1, n, 2)))),
        (limits.VECTOR_LENGTH, lambda n: Detections(0, [SHAPE], vectors=np.ones((1, n)))),
        (limits.FRAME_NUMBER, lambda n: Detections([n], [SHAPE])),
        (limits.MASK_SIDE, lambda n: one_mask(n, 1, runs=2)),
        (limits.MASK_STRIPS, lambda n: one_mask(4000, 4000, runs=2 * (n - 4000))),
    ],
)
def test_arrays_are_taken_up_to_the_limit(limit, make):
    assert (track(make(limit.most), tracker="classic").ids >= 0).all()
    with pytest.raises(earmark.EarmarkError, match=f"limit is {limit.most:,}"):
        make(limit.most + 1)


def one_mask(height, width, runs, scale=1.0):
    placement = np.array([[scale, scale, 0, 0]], float)
    masks = Masks(
        np.array([[height, width]]), np.array([[0, runs]]), np.ones(runs, "u4"), placement
    )
    return Detections.from_masks([0], masks)


def test_a_mask_counts_as_it_is_on_the_image():
    for size, scale, cause in (
        (300, 1 / 256, "pixels"),
        (250, 1 / 256, "strips"),
        (1, 0, "damaged"),
    ):
        with pytest.raises(earmark.EarmarkError, match=cause):
            one_mask(size, size, size * size, scale)


@pytest.mark.parametrize("number", [np.nan, np.inf, 1e300, 0.5, -1])
def test_frame_numbers_must_be_countable(number):
    for arguments in ({"frame_idx": [number]}, {"frame_idx": [0], "frames": [0, number]}):
        with pytest.raises(earmark.EarmarkError):
            Detections(points=[SHAPE], **arguments)


def test_a_table_past_a_limit_is_named():
    count = limits.DETECTIONS.most + 1
    Path("in.csv").write_text("frame,x,y\n" + "0,1,2\n" * count)
    Path("in.txt").write_text("1,1,1,2,3,4\n" * count)
    assert "in.csv: One frame has" in retrack("in.csv", expect=1)
    assert "in.txt: One frame" in cli("eval-tracking", "-g", "in.txt", "-p", "in.txt", expect=1)


@pytest.mark.parametrize("tracker", TRACKERS)
@pytest.mark.parametrize("shape", [SHAPE, SHAPE[:1]], ids=["poses", "points"])
def test_a_pile_is_refused_by_every_tracker(tracker, shape):
    count = 3000
    points = shape + np.random.default_rng(0).normal(0, 0.1, (2 * count, 1, 2))
    d = Detections(np.repeat([0, 1], count), points, vectors=np.ones((2 * count, 4)))
    with pytest.raises(earmark.EarmarkError, match="lie on each other"):
        track(d, tracker=tracker, max_tracks=2)


def test_a_pile_is_refused_in_scoring_and_can_be_thinned_out():
    rows = [f"1,{n},1,2,30,40,{n / 1000}\n" for n in range(limits.PILE + 1)]
    Path("in.txt").write_text("".join(rows[1:]))
    assert "700 tracked" in cli("track", "-i", "in.txt", "-o", "out.slp")
    Path("in.txt").write_text("".join(rows) + "1,999,1,2,30,40,1\n")
    assert "each other" in cli("eval-tracking", "-g", "in.txt", "-p", "in.txt", expect=1)
    assert "--max_instances" in retrack("in.txt", expect=1)
    assert "2 tracked" in cli("track", "-i", "in.txt", "-o", "out.slp", "--max_instances", 2)


def test_linking_takes_a_huge_buffer_as_a_long_one():
    for gap, count in ((3 * limits.LINKING_BUFFER, 1), (5 * limits.LINKING_BUFFER, 2)):
        frames = np.r_[:20, gap : gap + 20]
        d, pieces = Detections(frames, [SHAPE] * 40), Tracks(frames // gap, np.ones(40))
        params = earmark.MOTParams("sort", link_tracklets=True, track_buffer=10**6)
        assert link_tracks(d, pieces, params)[0].ids.max() + 1 == count


def test_the_manual_states_every_limit():
    manual = (Path(__file__).parents[1] / "docs/files.md").read_text(encoding="utf-8")
    stated = [one.most for one in vars(limits).values() if isinstance(one, limits.Limit)]
    for number in (*stated, limits.PILE, limits.LINKING_BUFFER):
        assert f" {number:,}" in manual
