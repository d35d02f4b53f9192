"""A frame-by-frame loop, and sleap-io's objects in memory."""

import gc

import numpy as np
import pytest
import sleap_io as sio
from support import cli, labelled, labels, load, names, predicted, rough_scene, save, save_scene

import earmark
from earmark.tracking.registry import MOT_TRACKERS


def build(name="bytetrack", carrier="pose", **overrides):
    return earmark.build_mot_tracker(earmark.MOTParams.for_tracker(name, **overrides), carrier)


def scene(seed=0, **changes):
    return rough_scene(seed, **{"frames": 120, "animals": 4, "room": 3, "misses": 0.03} | changes)


@pytest.mark.parametrize("cap", [None, 4])
@pytest.mark.parametrize("name", MOT_TRACKERS)
def test_frame_by_frame_equals_the_whole_video(name, cap):
    d = scene(len(name)).detections
    whole = earmark.track_detections(d, earmark.TrackerConfig(tracker=name, max_tracks=cap))
    live = build(name, max_tracks=cap)
    live.prepare(d)
    answers = [live.track_detections(d.take(d.frame_idx == t, frames=[t])) for t in d.frames]
    live.finalize()
    assert np.concatenate([answer.ids for answer in answers]).tolist() == whole.ids.tolist()
    assert np.concatenate([answer.scores for answer in answers]).tolist() == whole.scores.tolist()
    assert live.record() == whole.record


@pytest.mark.parametrize(
    ("name", "features", "cap"), [("botsort", "keypoints", 4), ("ocsort", "masks", None)]
)
def test_a_file_labels_in_memory_and_a_loop_agree(here, name, features, cap):
    save_scene(scene(masks=True), here)
    options = {"tracker": name, "features": features, "max_tracks": cap}
    earmark.predict("in.slp", output_path="out.slp", tracking=True, **options)
    expected, steps = load(), []
    config = earmark.TrackerConfig(**options)
    in_memory = earmark.apply_tracking(load("in.slp"), config, lambda *step: steps.append(step))
    assert names(in_memory) == names(expected)
    assert [t.name for t in in_memory.tracks] == [t.name for t in expected.tracks]
    assert in_memory.provenance["tracking"] == expected.provenance["tracking"]
    assert steps[-1] == (120, 120)

    holder, carrier = ("masks", "mask") if features == "masks" else ("instances", "pose")
    frames = [(frame.frame_idx, getattr(frame, holder)) for frame in load("in.slp")]
    live = build(name, carrier, max_tracks=cap)
    live.prepare(frames)
    for frame_idx, objects in frames:
        assert live.track(objects, frame_idx) is objects
    live.finalize()
    assert [[o.track and o.track.name for o in own] for _, own in frames] == names(expected)
    assert len({id(o.track) for _, own in frames for o in own if o.track}) == len(expected.tracks)


def test_labels_are_tracked_in_place_unless_they_are_lazy(pair):
    config, project = earmark.TrackerConfig(tracker="sort"), load("in.slp")
    assert earmark.apply_tracking(project, config) is project
    lazy = sio.load_slp("in.slp", open_videos=False, lazy=True)
    assert names(earmark.apply_tracking(lazy, config)) == names(project)
    save(earmark.apply_tracking(project, earmark.TrackerConfig(tracker="ocsort")), "out.slp")
    cli("track", "-i", "out.slp", "-o", "again.slp", "--tracker", "bytetrack")
    record, lineage = load("again.slp").provenance, []
    while "tracking" in record:
        lineage.append(record["tracking"]["tracker"])
        record = record["input_provenance"]
    assert lineage == ["bytetrack", "ocsort", "sort"]


def test_a_later_frame_labels_the_earlier_ones_without_prepare():
    live, frames = build("sort"), [[predicted(5 * t)] for t in range(4)]
    live.track([], 0)
    for t, frame in enumerate(frames):
        assert frames[0][0].track is None
        live.track(frame, 10 + 5 * t)
    assert names(labels(frames)) == [["track_0"]] * 4
    assert (live.record()["frame_step"], live.record()["body_size_source"]) == (5, "measured")


def test_a_users_track_stays_and_a_predictions_does_not():
    mine, live = sio.Track("track_1"), build(min_hits=1)
    user, stale = live.track([labelled(0, track=mine), predicted(300, track=mine)], 0)
    assert (user.track, stale.track.name) == (mine, "track_1b")


def test_a_frame_out_of_order_counts_as_the_next(caplog):
    live, frames = build(link_tracklets=True), [[predicted(t)] for t in range(5)]
    for frame, frame_idx in zip(frames, (7, 8, 8, 2, 3), strict=True):
        live.track(frame, frame_idx)
    live.finalize()
    assert names(labels(frames)) == [["track_0"]] * 5
    assert caplog.text.count("out of order") == 2


def test_a_detector_that_finds_nothing_still_counts_the_frame():
    live, box = build(min_hits=1), [[(0, 0), (40, 20)]]
    found = [live.track_detections(earmark.Detections(t, box * (t % 50 == 0))) for t in range(101)]
    assert np.concatenate([answer.ids for answer in found]).tolist() == [0, 1, 2]
    with pytest.raises(earmark.EarmarkError, match="not seconds"):
        earmark.Detections([0.0, 0.033], box * 2)


def test_misuse_is_named():
    live = build()
    live.track([predicted(0)], 0)
    with pytest.raises(earmark.EarmarkError, match="Expected 3 nodes"):
        live.track([predicted(0, skeleton=sio.Skeleton(["head"]))], 1)
    live.finalize()
    with pytest.raises(earmark.EarmarkError, match="finalized"):
        live.track([], 2)
    with pytest.raises(earmark.EarmarkError, match="masks"):
        build(carrier="mask").track([predicted(0)], 0)
    with pytest.raises(earmark.EarmarkError, match="cannot take"):
        earmark.SORTTracker(live.params)


def test_memory_does_not_grow_with_the_loop():
    def frame(t):  # one track is born every frame, and every tenth lasts to be confirmed
        return [predicted(0, 500 * (t // 10)), predicted(500 * t + 500)]

    live, sizes = build("ocsort", track_buffer=3), []
    live.prepare((t, frame(t)) for t in range(20))
    for t in range(1, 301):
        live.track(frame(t), t)
        if t % 150 == 0:
            gc.collect()
            arrays = [part for part in live._state if isinstance(part, np.ndarray)]
            sizes.append((len(gc.get_objects()), sum(part.nbytes for part in arrays)))
    assert np.diff(sizes, axis=0).max() < 20
