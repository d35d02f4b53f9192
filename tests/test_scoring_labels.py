"""The functions of `earmark.evaluation` that take sleap-io's `Labels`, on poses and on masks."""

import math

import numpy as np
import pytest
import sleap_io as sio
from support import labelled, labels, load, predicted, save, video
from walkers import A, B, walking

import earmark
from earmark.evaluation import (
    compare_identity_metrics,
    compute_mot_metrics,
    identity_metrics,
    motion_diagnostic,
)


def square(x, track=None, side=20, scale=1.0, user=False, **links):
    """The same pixels of the image at any `scale`."""
    pixels = np.zeros((int(40 * scale), int(120 * scale)), bool)
    pixels[: int(side * scale), int(x * scale) : int((x + side) * scale)] = True
    kind = sio.UserSegmentationMask if user else sio.PredictedSegmentationMask
    return kind.from_numpy(pixels, track=track, scale=(scale, scale), **links)


def masked(frames):
    source = video()
    return sio.Labels(
        [
            sio.LabeledFrame(
                source,
                t,
                list({m.instance: 0 for m in masks if m.instance is not None}),
                masks=masks,
            )
            for t, masks in enumerate(frames)
        ]
    )


def test_labels_score_as_their_files_do(here):
    truth, found = labels(walking()), labels(walking(8, swap_at=6))
    save(truth, "truth.slp")
    save(found, "found.slp")
    report = earmark.eval_tracking("truth.slp", "found.slp")
    assert compute_mot_metrics(truth, found).as_dict() == report.pop("mot")
    assert motion_diagnostic(load("truth.slp")) == report.pop("motion_diagnostic")
    metrics = identity_metrics(truth, sio.load_slp("found.slp", open_videos=False, lazy=True))
    assert metrics.as_dict() | {"carrier": "pose"} == report
    assert metrics.summary().startswith("IDSW=2  IDF1=0.6667")


def test_the_coverage_limits_move_only_the_identity_block():
    truth, found = labels(walking()), labels(walking(8))
    assert (
        identity_metrics(truth, found).mostly_tracked == compute_mot_metrics(truth, found).pt == 2
    )
    assert identity_metrics(truth, found, mt_threshold=0.95, ml_threshold=0.9).mostly_lost == 2
    with pytest.raises(ValueError, match="mt_threshold"):
        compute_mot_metrics(truth, found, mt_threshold=0.9)


def test_no_common_frame_gives_zero_counts_and_no_ratios():
    truth, found = labels(walking()), sio.Labels()
    identity, mot = identity_metrics(truth, found), compute_mot_metrics(truth, found)
    assert identity.n_gt_dets == mot.n_gt_dets == mot.idsw == 0
    assert np.isnan([identity.idf1, identity.mean_gt_coverage, mot.mota, *mot.hota_alpha]).all()
    table = compare_identity_metrics({"a|b": identity_metrics(truth, truth), "none": identity})
    assert table.splitlines()[:4] == [
        "| arm | IDSW | IDF1 | IDF1m | purity | cov | MT | ML | Frag | matched |",
        "| --- " * 10 + "|",
        "| a\\|b | 0 | 1.0000 | 1.0000 | 1.0000 | 1.0000 | 2 | 0 | 0 | 20 |",
        "| none | 0 | n/a | n/a | n/a | n/a | 0 | 0 | 0 | 0 |",
    ]


def test_a_repeated_track_and_the_auto_carrier_are_refused():
    twice = labels([[predicted(0, 0, A), predicted(0, 300, A)]])
    with pytest.raises(ValueError, match="two animals on frame 0"):
        compute_mot_metrics(twice, twice)
    with pytest.raises(ValueError, match="pose or mask"):
        identity_metrics(twice, twice, "auto")


def test_motion_is_in_pixels_a_frame():
    assert motion_diagnostic(labels([[predicted(4 * t, 0, A)] * (t % 2) for t in range(9)])) == {
        "median_step_px": 4,
        "median_size_px": 40,
        "step_over_size": 0.1,
        "median_frame_gap": 2,
        "is_continuous": True,
    }
    of_masks = motion_diagnostic(masked([[square(3 * t, A)] for t in range(4)]), "mask")
    assert (of_masks["median_step_px"], of_masks["median_size_px"]) == (3, 22.57)
    still = motion_diagnostic(labels(walking(1)))
    assert math.isnan(still["median_size_px"])
    assert (still["is_continuous"], "note" in still) == (False, True)


def test_masks_match_on_the_images_pixels_and_borrow_their_poses_tracks(here):
    truth = [
        [square(x, instance=labelled(x, 0, t)) for x, t in ((0, A), (60, B))] for _ in range(4)
    ]
    found = [[square(4, t, scale=0.5), square(64, u, scale=0.5)] for t, u in [(A, B), (B, A)] * 2]
    save(masked(truth), "truth.slp")
    save(masked(found), "found.slp")
    report = earmark.eval_tracking("truth.slp", "found.slp")
    assert (report["carrier"], report["match_method"], report["id_switches"]) == ("mask", "iou", 6)
    assert (report["mot"]["idsw"], report["mot"]["motp"]) == (6, pytest.approx(16 / 24))
    with pytest.raises(ValueError, match=r"found\.slp has no tracked poses.*--carrier"):
        earmark.eval_tracking("truth.slp", "found.slp", carrier="pose")


def test_a_pose_borrows_a_track_only_from_masks_that_agree():
    sure, unsure = predicted(0), predicted(300)
    pairs = ((sure, A), (sure, A), (unsure, A), (unsure, B))
    truth = masked([[square(0, track, instance=pose) for pose, track in pairs]])
    metrics = identity_metrics(truth, labels([[predicted(0, 0, B)]]))
    assert (metrics.n_matched, metrics.n_gt_dets, metrics.n_gt_untracked) == (1, 1, 1)


def test_a_corrected_mask_is_not_truth():
    far, pose = square(90, A), predicted(0, 0, A)
    truth = [
        [far, square(0, A, user=True, from_predicted=far)],
        [square(4, B), square(0, A, user=True)],
        [square(90, instance=pose), square(0, user=True, instance=labelled(0, 0, A))],
    ]
    metrics = compute_mot_metrics(masked(truth), masked([[square(0, B)] for _ in truth]), "mask")
    assert (metrics.n_gt_dets, metrics.mota) == (3, 1)


def test_two_empty_masks_match_in_the_identity_block_alone():
    both = masked([[square(0, A, side=0), square(0, B)]])
    assert identity_metrics(both, both, "mask").n_matched == 2
    assert compute_mot_metrics(both, both, "mask").clr_tp == 1
