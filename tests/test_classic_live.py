"""The frame-by-frame `Tracker` gives what tracking the whole video gives."""

import pytest
import sleap_io as sio
from classic_support import scene
from support import labelled, load, predicted, save_scene

import earmark


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_tracks": 3, "features": "bboxes"},
        {"features": "embeddings"},
        {"appearance_weight": 0.3, "window_size": 2},
        {"features": "masks"},
        {"use_kalman": True, "tracking_target_instance_count": 4, "kf_init_frame_count": 7},
        {"tracking_pre_cull_to_target": 1, "tracking_target_instance_count": 2},
    ],
    ids=str,
)
def test_frame_by_frame_is_the_same(here, options):
    made = scene(hiding=0.3, missing_nodes=0.2, vector_length=4, masks=True, speed=0.1)
    save_scene(made, here)
    whole, project = load("in.slp"), load("in.slp")
    for labels in (whole, project):
        for one in labels[3].instances:
            one.identity_embedding = None
    earmark.apply_tracking(whole, earmark.TrackerConfig(**options))
    tracker = earmark.Tracker.from_config(**options)
    holder = "masks" if options.get("features") == "masks" else "instances"
    for frame, right in zip(project, whole, strict=True):
        found = tracker.track(getattr(frame, holder), frame.frame_idx)
        assert [(o.track and o.track.name, o.tracking_score) for o in found] == [
            (o.track and o.track.name, o.tracking_score) for o in getattr(right, holder)
        ]
    assert len(tracker._plan._tracker._table.rows) < len(made.detections)  # it forgets


def track_all(frames, numbers):
    tracker = earmark.Tracker.from_config()
    return [tracker.track(*pair) for pair in zip(frames, numbers, strict=True)]


def named(frames):
    return [[one.track.name for one in frame] for frame in frames]


def test_the_stride_is_learnt_as_frames_come():
    frames = track_all([[predicted(0)] for _ in range(6)], [0, 10, 20, 30, 30, 5000])
    assert named(frames) == [["track_0"]] * 5 + [["track_1"]]


def test_a_correction_stands_in_and_a_given_name_goes_on():
    frames = [[predicted(0), predicted(300)] for _ in range(4)]
    frames[1].append(labelled(2, corrects=frames[1][0]))
    frames[2][1] = labelled(300, track=sio.Track("female"))
    assert named(track_all(frames, range(4))) == [
        ["track_0", "track_1"],
        ["track_0", "track_1", "track_0"],
        ["track_0", "female"],
        ["track_0", "female"],
    ]


@pytest.mark.parametrize("option", [{"link_tracklets": True}, {"tracker": "bytetrack"}])
def test_what_needs_the_whole_video_is_refused(option):
    with pytest.raises(earmark.EarmarkError, match="apply_tracking"):
        earmark.Tracker.from_config(**option)


def test_a_name_that_moves_swaps_two_tracks_and_none_is_held_twice():
    tracker, her = earmark.Tracker.from_config(max_tracks=2), sio.Track("her")

    def step(t, first=None, second=None):
        pair = [
            labelled(x, track=own) if own else predicted(x)
            for x, own in ((0, first), (300, second))
        ]
        return [one.track.name for one in tracker.track(pair, t)]

    assert step(0) == ["track_0", "track_1"]
    assert step(1, first=her) == step(2) == ["her", "track_1"]
    assert step(3, second=her) == step(4) == ["track_1", "her"]
    assert step(5, second=sio.Track("track_1")) == step(6) == ["track_2", "track_1"]
