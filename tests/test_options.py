from pathlib import Path

import pytest
from support import BYTETRACK, cli, load, poses, retrack, save_scene

import earmark
from earmark.errors import UsageError
from earmark.simulation.scene import Scenario, simulate

pytestmark = pytest.mark.usefixtures("pair")


def params():
    return load().provenance["tracking"]["params"]


def test_the_summary_has_true_counts():
    assert "80 detections on 40 frames: 80 tracked, 0 untracked, 0 removed. 2 tracks." in retrack()
    assert "0 tracked, 80 untracked, 0 removed. 0 tracks." in retrack("in.slp", "--min_hits", 99)


def test_track_predict_and_python_are_one():
    retrack()
    cli("track", "-i", "in.slp", "--tracker", "ByteTrack", "-o", "b.slp")
    seen = []
    summary = earmark.predict(
        Path("in.slp"),
        output_path="c.slp",
        tracking=True,
        tracker="bytetrack",
        progress=lambda *report: seen.append(report),
    )
    assert (summary.tracked, summary.tracks, seen[-1]) == (80, 2, ("Tracking", 40, 40))
    for other in ("b.slp", "c.slp"):
        assert poses(other).tracks.tolist() == poses("out.slp").tracks.tolist()


def test_presets_flags_and_parameters_combine():
    retrack()
    assert params().items() >= {"kalman": "xywh", "min_hits": 2, "normalize_scores": True}.items()
    retrack(
        *("in.slp", "--track_buffer", 5, "--scoring_method", "euclidean_dist"),
        *("--mot_param", "preset=paper", "--mot_param", "Fuse_Score = off"),
        *("--mot_param", "score_mode=none"),
    )
    expected = {"kalman": "xyah", "track_buffer": 5, "similarity": "centroid", "fuse_score": False}
    assert params().items() >= expected.items()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--min_hits 0", "--min_hits takes a whole number from 1"),
        ("--min_hits 2.5", "--min_hits takes a whole number"),
        ("--track_high_threshold 0,5", "takes a number from 0 to 1, not '0,5'"),
        ("--track_high_threshold nan", "takes a number from 0 to 1"),
        ("--track_low_threshold 0.9", "is above track_high_threshold"),
        ("--scoring_method mask_iou", "takes iou, oks, euclidean_dist"),
        ("--oks_stddev 0.2", "needs the oks similarity"),
        ("--mot_param bodysize=3", "Did you mean body_size?"),
        ("--mot_param tracker=sort", "is no --mot_param tracker"),
        ("--mot_param body_size", "takes KEY=VALUE"),
        ("--mot_param preset=fast", "takes animal or paper"),
        ("--mot_param min_hits=2 --mot_param min_hits=3", "twice"),
        ("--mot_param min_hits=2 --min_hits 3", "set the same thing"),
        ("--mot_param similarity=oks --scoring_method iou", "set the same thing"),
        ("--features centroids", "is for the classic tracker"),
        ("--appearance_threshold 0.5", "no effect on --tracker bytetrack"),
        ("--mot_param appearance_threshold=0.5", "no effect on bytetrack"),
        ("--appearance_threshold 2", "takes auto or a number from -1 to 1"),
        ("--max_tracks 0", "takes a whole number from 1"),
        ("--max_tracks 2 --mot_param max_tracks=2", "set the same thing"),
        ("--peak_threshold 0.3", "no effect without models"),
        ("-i truth.slp", "given twice"),
        ("--no-tracking", "Nothing to do"),
        ("--frobnicate", "No such option"),
    ],
)
def test_a_bad_option_exits_2_with_its_cause(here, flags, cause):
    assert cause in retrack("in.slp", *flags.split(), expect=2)
    assert not (here / "out.slp").exists()


def test_missing_options_are_named(here):
    (here / "a.mp4").write_bytes(b"video")
    assert "--data_path is missing" in cli("predict", *BYTETRACK, expect=2)
    assert "Add -t" in cli("predict", "-i", "a.mp4", "-m", "m", "--min_hits", 3, expect=2)
    assert "add models with -m" in retrack("a.mp4", expect=2)


def test_a_tracker_that_the_input_cannot_serve_is_refused(here):
    for flags, cause in (
        ("--tracker botsort", "needs re-identification"),
        ("--tracker sort --features masks", "no masks"),
    ):
        assert cause in cli("track", "-i", "in.slp", "-o", "out.slp", *flags.split(), expect=1)
    assert not (here / "out.slp").exists()


@pytest.mark.parametrize("key", ["use_byte=true", "link_swap_correction=off"])
def test_a_parameter_without_effect_is_pointed_out(key):
    assert "has no effect" in retrack("in.slp", "--mot_param", key)


def test_a_device_is_not_needed_for_retracking():
    assert "--device is not needed" in retrack("in.slp", "-d", "cpu")


def test_python_keywords_are_checked_alike():
    with pytest.raises(UsageError, match="Did you mean min_hits"):
        earmark.predict("in.slp", tracking=True, tracker="bytetrack", min_hit=3)
    with pytest.raises(UsageError, match="--min_hits takes"):
        earmark.TrackerConfig(tracker="bytetrack", min_hits=True)


CONFIG = """\
# settings
data_path: in.slp
output_path: out.slp
tracking: true
tracker: bytetrack
min_hits: 4
track_low_threshold: 1e-2
track_buffer:
mot_param:
  body_size: 44
  new_track_threshold: 0.7
"""


@pytest.mark.parametrize(
    "text",
    [
        CONFIG.encode(),
        CONFIG.replace("\n", "\r\n").encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.replace("min_hits", "--Min-Hits").replace("true", "Yes").encode(),
        CONFIG.replace("  body_size: ", "- body_size=")
        .replace("  new", "- new")
        .replace("d: 0.7", "d=0.7")
        .encode(),
    ],
    ids=["plain", "windows", "utf-16", "as flags", "list"],
)
def test_a_config_file_sets_any_option(here, text):
    (here / "c.yaml").write_bytes(text)
    cli("predict", "--config", "c.yaml")
    expected = {"min_hits": 4, "track_low_threshold": 0.01, "track_buffer": 30, "body_size": 44}
    assert params().items() >= (expected | {"new_track_threshold": 0.7}).items()


def test_flags_win_over_the_config_file(here):
    (here / "c.yaml").write_text(CONFIG + "overwrite: true\n")
    cli("predict", "--config", "c.yaml", "--new_track_threshold", 0.8, "--mot_param", "min_hits=1")
    assert params().items() >= {"new_track_threshold": 0.8, "min_hits": 1, "body_size": 44}.items()
    cli("predict", "--config", "c.yaml", "-o", "in.slp", "--no-overwrite", expect=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("min_hit: 3", "Did you mean min_hits?"),
        ("min_hits: 3\nmin_hits: 4", "set twice"),
        ("min_hits: many", "--min_hits takes"),
        ("min_hits: [1, 2]", "--min_hits takes"),
        ("min_hits=3", "option: value"),
        ("min_hits: [", "not valid YAML"),
        ("config: c.yaml", "cannot name another"),
        ("mot_param: &a [*a]", "nested too deeply"),
    ],
)
def test_a_bad_config_file_is_named(here, text, cause):
    (here / "c.yaml").write_text(text)
    message = retrack("in.slp", "--config", "c.yaml", expect=2)
    assert cause in message
    assert "c.yaml" in message


@pytest.mark.parametrize(
    "config", sorted(Path(__file__).parents[1].glob("configs/*.yaml")), ids=str
)
def test_the_ready_configs_track(config, here):
    save_scene(simulate(Scenario(frames=40, animals=2, bounces=1, room=10, vector_length=4)), here)
    assert "80 tracked" in cli("predict", "-i", "in.slp", "--config", config)
