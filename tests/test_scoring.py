"""`eval-tracking`, from files to the report."""

import json
from pathlib import Path

import numpy as np
import pytest
import sleap_io as sio
from support import SHAPE, cli, labelled, labels, predicted, retrack, save, video
from walkers import A, walking

import earmark

pytestmark = pytest.mark.usefixtures("here")


def scored(truth, found, **options):
    save(truth, "truth.slp")
    save(found, "found.slp")
    return earmark.eval_tracking("truth.slp", "found.slp", **options)["mot"]


def test_the_command_prints_and_saves(pair, here):
    retrack()
    text = cli("eval-tracking", "-g", "truth.slp", "-p", "out.slp", "-s", "new/m.json")
    report = json.loads((here / "new/m.json").read_text())
    assert report == earmark.eval_tracking("truth.slp", "out.slp")
    assert (report["mot"]["idsw"], report["mot"]["n_gt_dets"]) == (0, 80)
    assert f"IDF1     {report['mot']['idf1']:7.3f}" in text
    assert 0 < text.index("Standard MOT metrics") < text.index("Identity block")
    assert max(map(len, text.splitlines())) <= 80


def test_a_swap_costs_two_switches():
    block = scored(labels(walking()), labels(walking(swap_at=6)))
    assert (block["idsw"], block["idf1"], block["mota"]) == (2, 0.6, 0.9)


def test_missing_frames_are_misses_and_extra_ones_are_ignored():
    short, long = labels(walking(6)), labels(walking(10))
    block = scored(long, short)
    assert (block["clr_fn"], block["n_frames_missing_pred"]) == (8, 4)
    assert scored(short, long)["mota"] == 1


def test_untracked_truth_does_not_count_against_the_prediction():
    block = scored(
        labels([[a, predicted(t, 300)] for t, (a, _) in enumerate(walking())]), labels(walking())
    )
    assert (block["mota"], block["n_dont_care"], block["n_gt_untracked"]) == (1, 10, 10)


def test_a_correction_and_its_prediction_count_once_on_either_side():
    frames = walking()
    frames[3] = [predicted(900, 0, A), frames[3][1], labelled(3, 0, A)]
    assert scored(labels(frames), labels(walking()))["mota"] == 1
    assert scored(labels(walking()), labels(frames))["mota"] == 1
    frames[3][0] = predicted(900, 0, sio.Track("stale"))
    frames[3][2].from_predicted = frames[3][0]
    assert scored(labels(frames), labels(walking()))["mota"] == 1


def test_an_empty_true_pose_is_a_miss():
    frames = walking()
    frames[3][0] = labelled(np.nan, np.nan, A)
    assert scored(labels(frames), labels(walking()))["clr_fn"] == 1
    report = earmark.eval_tracking("truth.slp", "found.slp")
    assert (report["n_gt_dets"], report["n_matched"]) == (20, 19)


def test_the_prediction_is_required(pair):
    assert "--predicted_path is missing" in cli("eval-tracking", "-g", "truth.slp", expect=2)


def test_nodes_are_matched_by_name():
    backwards = sio.Skeleton(["tail", "thorax", "head"])
    found = [[sio.Instance.from_numpy(np.add(SHAPE[::-1], (t, 0)), backwards, A)] for t in range(5)]
    assert scored(labels([frame[:1] for frame in walking(5)]), labels(found))["motp"] == 1


def test_points_match_a_poses_centre_by_distance():
    point = sio.Skeleton(["centroid"])
    centres = [SHAPE.mean(0)[None] + (t + 10, 0) for t in range(5)]
    found = labels([[sio.Instance.from_numpy(centre, point, A)] for centre in centres])
    truth = labels([frame[:1] for frame in walking(5)])
    block = scored(truth, found)
    assert (block["match_method"], block["motp"]) == ("distance", pytest.approx(0.9))
    assert "Nothing matched" in scored(truth, found, match_threshold=9)["notes"][-1]
    assert "above 0" in scored(truth, found, match_threshold=0)["error"]
    assert "has no effect" in scored(truth, found, oks_stddev=0.1)["notes"][0]


def project(**videos):
    parts = [labels(frames, video(name)) for name, frames in videos.items()]
    return sio.Labels([frame for part in parts for frame in part])


def test_moved_videos_pair_by_file_name():
    truth = project(**{"D:\\x\\1.mp4": walking(), "D:\\x\\2.mp4": walking(4), "3.mp4": walking()})
    block = scored(truth, project(**{"/y/2.mp4": walking(4, swap_at=0), "/y/1.mp4": walking()}))
    assert (block["n_videos"], block["n_frames"], block["idf1"]) == (2, 14, 1)
    assert "paired by file name: 2" in block["notes"][0]
    assert block["notes"][1] == "3.mp4 is not scored: the prediction lacks it."


def test_videos_of_one_name_pair_by_their_folders():
    truth = project(**{"a/1/v.mp4": walking(), "a/2/v.mp4": walking(4), "a/3/v.mp4": walking(2)})
    found = project(**{"b/2/v.mp4": walking(4), "b/1/v.mp4": walking(), "b/4/v.mp4": walking(2)})
    block = scored(truth, found)
    assert (block["n_videos"], block["n_frames"], block["mota"]) == (2, 14, 1)


def test_two_datasets_of_one_file_are_two_videos():
    def recordings(*parts):
        frames = []
        for dataset, count in parts:
            source = video("all.h5")
            source.backend_metadata = {"filename": "all.h5", "dataset": dataset}
            frames += labels(walking(count), source)
        return sio.Labels(frames)

    block = scored(recordings(("x", 4), ("y", 9)), recordings(("y", 9), ("x", 4)))
    assert (block["n_videos"], block["n_frames"], block["mota"]) == (2, 13, 1)
    assert "Warning" in scored(recordings(("x", 4)), recordings(("y", 4)))["notes"][0]


def test_global_identity_asks_for_the_same_name_in_every_video():
    save(project(x=walking(), y=walking()), "truth.slp")
    save(project(x=walking(), y=walking(swap_at=0)), "found.slp")

    def run(*flags):
        cli("eval-tracking", "-g", "truth.slp", "-p", "found.slp", "-s", "m.json", *flags)
        r = json.loads(Path("m.json").read_text())
        return r["n_gt_tracks"], r["id_switches"], r["idf1"], r["mot"]["idsw"], r["mot"]["idf1"]

    assert run() == run("--per_video_identity") == (4, 0, 1, 0, 1)
    assert run("--global_identity") == (2, 2, 0.5, 0, 0.5)


def test_two_lone_videos_pair_with_a_warning(caplog):
    block = scored(labels(walking()), labels(walking(), video("b.mp4")))
    assert block["notes"] == [f"Warning: {caplog.messages[0]}"]
    assert "truth is of a.mp4 and the prediction of b.mp4" in caplog.text


def test_tracks_that_share_a_name_count_as_one_with_a_warning(caplog):
    frames = [
        [predicted(t, 0, A if t < 5 else again)] for again in [sio.Track("a")] for t in range(10)
    ]
    assert scored(labels([frame[:1] for frame in walking()]), labels(frames))["idf1"] == 1
    assert "found.slp that share a name" in caplog.text


def test_sparse_truth_gets_a_warning_but_every_tenth_frame_does_not(caplog):
    leaps = labels([[predicted(100 * t, 0, A)] for t in range(5)])
    scored(leaps, leaps)
    assert "2.5 body sizes a frame" in caplog.text
    for frame in leaps:
        frame.frame_idx *= 10
    assert scored(leaps, leaps)["notes"] == []


def test_a_repeated_track_is_an_error_of_the_mot_block_alone(here):
    frames = walking()
    frames[4][1].track = A
    save(labels(walking()), "truth.slp")
    save(labels(frames), "found.slp")
    text = cli("eval-tracking", "-g", "truth.slp", "-p", "found.slp", "-s", "m.json")
    report = json.loads((here / "m.json").read_text())
    assert (report["id_switches"], list(report["mot"])) == (2, ["error"])
    assert "the track a holds two animals on frame 4" in " ".join(text.split())


def test_the_order_of_storage_and_huge_frame_numbers_change_nothing():
    truth, found = labels(walking(3000)), labels(walking(3000, swap_at=1200))
    for frame in (*truth, *found):
        frame.frame_idx *= 10**9
    np.random.default_rng(0).shuffle(found.labeled_frames)
    block = scored(truth, found)
    assert (block["idsw"], block["idf1"], block["motp"]) == (2, 0.6, 1)


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (labels([[predicted(0)]]), "found.slp has no tracked poses"),
        (project(x=walking(), y=walking()), "no frame of any video in common"),
    ],
)
def test_nothing_to_score_exits_1_and_writes_nothing(here, found, cause):
    save(labels(walking()), "truth.slp")
    save(found, "found.slp")
    arguments = ("eval-tracking", "-g", "truth.slp", "-p", "found.slp", "-s", "m.json")
    assert cause in cli(*arguments, expect=1)
    assert not (here / "m.json").exists()


@pytest.mark.parametrize(
    "flags",
    [
        "--oks_stddev 0",
        "--oks_stddev inf",
        "--match_threshold 20",
        "--match_threshold 0",
        "--mt_threshold 80",
    ],
)
def test_a_bad_threshold_exits_2(pair, flags):
    message = cli("eval-tracking", "-g", "truth.slp", "-p", "truth.slp", *flags.split(), expect=2)
    assert flags.split()[0] in message


def test_a_linked_correction_on_another_track_scores_perfectly_against_itself():
    frames = walking()
    frames[3].append(labelled(3, 0, sio.Track("c"), corrects=frames[3][0]))
    assert scored(labels(frames), labels(frames))["mota"] == 1


def test_stale_predictions_can_be_left_out_of_the_truth():
    truth = labels([[labelled(t + 0.5, 0, A), predicted(t)] for t in range(10)])
    found = labels([frame[:1] for frame in walking()])
    assert "--user_labels_only" in scored(truth, found)["notes"][0]
    assert scored(truth, found, user_labels_only=True)["mota"] == 1
