"""MOTChallenge text: reading it, writing it, and scoring it as TrackEval does."""

import re
from pathlib import Path

import numpy as np
import pytest
import sleap_io as sio
from referees import assert_equals_trackeval
from support import cli, labels, load, poses, predicted, retrack, rough_scene, save, video
from trackeval.datasets import MotChallenge2DBox

import earmark
from earmark.io.motchallenge import read_motchallenge

pytestmark = pytest.mark.usefixtures("here")

CLEAN = "2,7,10.5,20,30,40,0.5\n1,-1,1,2,3,4.25,1\n1,4000000000,5,6,7,8,0.75\n"


def write(path, rows):
    np.savetxt(path, rows, "%.10g", ",")


def numbers(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


def assert_scores_as_trackeval(truth, found, threshold=0.5):
    """TrackEval reads the two files itself, and applies MOT17's rules."""
    Path("all/ours").mkdir(parents=True, exist_ok=True)
    Path("all/ours/s.txt").write_bytes(Path(found).read_bytes())
    dataset = MotChallenge2DBox(
        {"GT_LOC_FORMAT": str(truth), "SEQ_INFO": {"s": 600}, "TRACKERS_FOLDER": "all"}
        | {"TRACKER_SUB_FOLDER": "", "SKIP_SPLIT_FOL": True, "PRINT_CONFIG": False}
    )
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "s"), "pedestrian")
    block = earmark.eval_tracking(truth, found, match_threshold=threshold)["mot"]
    assert_equals_trackeval(block, [data], threshold)
    return block


def as_rows(d, ids, *more):
    corner = d.boxes[:, :2]
    return np.column_stack([d.frame_idx + 1, ids, corner, d.boxes[:, 2:] - corner, *more])


@pytest.mark.parametrize(("seed", "threshold"), [(0, 0.5), (3, 0.5), (8, 0.3)])
def test_tracking_and_scoring_text(seed, threshold):
    scene, rng = rough_scene(seed, animals=12), np.random.default_rng(seed)
    truth, d = scene.truth.take(scene.truth.frame_idx % 20 != 19), scene.detections
    classes = np.array([1, 1, 1, 1, 1, 1, 2, 3, 7, 8, 9, 12])[truth.tracks]
    marks = (classes == 1) & (rng.random(len(truth)) < 0.9)
    write("gt.txt", rng.permutation(as_rows(truth, truth.tracks + 1, marks, classes, marks)))
    given = as_rows(d, d.tracks * 0 - 1, d.scores.round(3))[d.n_visible > 0]
    write("det.txt", rng.permutation(given))

    assert "out.untracked.txt" in retrack("det.txt", output="out.txt")
    block = assert_scores_as_trackeval("gt.txt", "out.txt", threshold)
    assert min(block["clr_tp"], block["clr_fp"], block["n_dont_care"]) > 0
    kept = np.vstack([numbers("out.txt"), numbers("out.untracked.txt")])[:, [0, 2, 3, 4, 5, 6]]
    expected = np.unique(np.delete(numbers("det.txt"), 1, axis=1), axis=0)
    np.testing.assert_allclose(np.unique(kept, axis=0), expected, atol=1e-9)

    retrack("det.txt")
    assert sum(map(len, load())) == len(given)
    as_labels = earmark.eval_tracking("gt.txt", "out.slp", match_threshold=threshold)["mot"]
    assert as_labels["hota"] == pytest.approx(block["hota"], abs=1e-9)


def test_mot17(data):
    folder = data / "motchallenge/MOT17-09"
    assert_scores_as_trackeval(folder / "gt.txt", folder / "tracked.txt")
    retrack(folder / "det.txt", output="out.txt")
    assert assert_scores_as_trackeval(folder / "gt.txt", "out.txt")["idf1"] > 0.5


@pytest.mark.parametrize("ending", ["", ",-1", ",1,-1,-1,-1", ",1,7.5,2.1,0", ",1,3,1", ",0.4"])
def test_truth_without_mot17s_classes_is_all_scored(here, ending):
    (here / "gt.txt").write_text("".join(f"{t},1,0,0,9,9{ending}\n" for t in (1, 2, 9 * 10**9)))
    (here / "p.txt").write_text("1,5,0,0,9,9\n2,5,0,0,9,9\n9000000000,6,0,0,9,9\n")
    mot = earmark.eval_tracking("gt.txt", "p.txt", events="e.csv")["mot"]
    assert (mot["clr_tp"], mot["idsw"]) == (3, 1)
    assert "gt.txt,9000000000,switch,1,5,6,2,p.txt" in (here / "e.csv").read_text()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n\n,,,,\n"),
        re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
        "Tank 3, 12 May 2024\n\nFrame,ID,bb_left,bb_top,bb_width,bb_height,Conf\n" + CLEAN,
        ",id,frame,x (px),y (px),w,h,conf\n" + re.sub(r"(?m)^(.),(.*?),", r"0,\2,\1,", CLEAN),
        "frame;id;x;y;w;h;score\n" + CLEAN.replace(",", ";"),
    ],
)
def test_text_as_people_save_it(here, text):
    (here / "a.TXT").write_bytes(text.encode())
    d = read_motchallenge(here / "a.TXT").videos[0].detections
    assert (d.frame_idx.tolist(), d.scores.tolist()) == ([0, 0, 1], [1, 0.75, 0.5])
    assert d.boxes.tolist() == [[1, 2, 4, 6.25], [5, 6, 12, 14], [10.5, 20, 40.5, 60]]
    assert (d.tracks.tolist(), d.track_names) == ([-1, 1, 0], ["7", "4000000000"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "\n3,1,5,6", "Line 5"),
        ("1,1,5,six,7,8,1\n" + CLEAN, "Line 1"),
        ("1,1,5\n", "Line 1"),
        ("frame,id,x1,y1,x2,y2,score\n" + CLEAN, "no width column"),
        ("# frame id x1 y1 x2 y2\n" + CLEAN.replace(",", " "), "no width column"),
        (CLEAN + "#REF!,1,5,6,7,8,1\n", "Line 4"),
        ("frame,id,cx,cy,w,h,score\n" + CLEAN, "no left column"),
        ("1;1;1.204;5,5;7;8\n", "points and commas"),
        ("0,1,5,6,7,8\n", "from 1"),
        ("1,1.5,5,6,7,8\n", "whole numbers"),
        ("1,1,5,6,nan,8\n", "not finite"),
        ("Things to do\n", "no rows"),
        (CLEAN.encode("utf-16").decode("latin-1"), "UTF-8"),
    ],
)
def test_text_that_cannot_be_read_is_refused(here, text, cause):
    (here / "a.txt").write_bytes(text.encode("latin-1"))
    assert cause in cli("eval-tracking", "-g", "a.txt", "-p", "a.txt", expect=1)
    if "column" not in cause:  # corners and centres can be tracked, as a table
        assert cause in retrack("a.txt", expect=1)
    assert list(here.iterdir()) == [here / "a.txt"]


def test_an_empty_file_has_no_detections(here):
    (here / "a.txt").touch()
    assert "0 detections" in retrack("a.txt", output="out.txt")
    assert "0 detections" in retrack("a.txt")


def test_poses_are_written_as_boxes_and_it_says_so(pair):
    said = cli("track", "-i", "in.slp", "--tracker", "bytetrack", "--output_format", "mot")
    assert "holds only boxes" in said
    retrack()
    d = poses("out.slp")
    np.testing.assert_allclose(numbers("in.slp.mot.txt")[:, :6], as_rows(d, d.tracks + 1))
    assert earmark.eval_tracking("truth.slp", "in.slp.mot.txt")["mot"]["idf1"] > 0.95


def test_text_is_never_replaced_unasked(pair, here):
    for name in ("gt.txt", "out.untracked.txt"):
        (here / name).write_text(CLEAN)
    assert "--overwrite" in retrack(output="gt.txt", expect=2)
    assert "out.untracked.txt exists" in retrack(output="out.txt", expect=2)
    assert ".txt" in retrack("in.slp", "--output_format", "mot", expect=2)
    assert (here / "gt.txt").read_text() == CLEAN
    retrack("in.slp", "--overwrite", output="out.txt")
    assert (here / "out.untracked.txt").read_text() == ""


def test_text_holds_one_video(here):
    save(sio.Labels([f for name in "ab" for f in labels([[predicted(0)]], video(name))]))
    assert "holds one video" in retrack(output="out.txt", expect=1)
    assert not (here / "out.txt").exists()


@pytest.mark.parametrize("header", ["img,id,x1,y1,x2,y2,conf", "fn,id,bb_top,bb_left,w,h,conf"])
def test_a_header_that_is_only_partly_known_is_not_taken_for_a_title(here, header):
    (here / "in.txt").write_text(f"{header}\n1,-1,5,5,20,30,0.9\n")
    assert "no frame column" in cli("track", "-i", "in.txt", "-o", "out.txt", expect=1)


def test_percentages_are_scores_too(here):
    rows = [f"{t},-1,{x},0,20,30,{score}\n" for t in range(1, 5) for x, score in ((0, 95), (90, 3))]
    (here / "in.txt").write_text("".join(rows))
    assert "4 tracked" in cli("track", "-i", "in.txt", "-o", "out.txt", "--tracker", "bytetrack")
    assert (here / "out.txt").read_text().startswith("1,1,0,0,20,30,95,")
