"""Measure earmark beside its peers, and print the tables of docs/benchmarks.md.

    python benchmarks/run.py [startup] [retrack] [tracker] [inference] [evaluation]

EARMARK_SLEAP_NN names sleap-nn's executable, and EARMARK_DATA the outside data (see
docs/development.md). What needs a missing one is left out. EARMARK_SEED picks other scenes.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import EARMARK, call, header, process, row, side_by_side

import earmark
from earmark.demo.run import MODELS
from earmark.demo.scenario import SCENARIO
from earmark.io.scenes import save_poses, save_video
from earmark.simulation.scene import Scenario, simulate
from earmark.tracking.mot.bytetrack import ByteTracker
from earmark.tracking.mot.params import MOTParams

DATA = os.environ.get("EARMARK_DATA")
SEED = int(os.environ.get("EARMARK_SEED", 100))
BYTETRACK = ("-t", "--tracker", "bytetrack")
COLUMNS = ("Whole process", "earmark", "sleap-nn", "Speed-up")


def recording(frames, animals):
    faults = {"hiding": 0.01, "misses": 0.01, "missing_nodes": 0.03, "merges": 0.3}
    return simulate(Scenario(frames=frames, animals=animals, nodes=13, **faults), SEED)


def saved(folder, frames, animals):
    scene, paths = recording(frames, animals), (folder / "in.slp", folder / "truth.slp")
    save_poses(paths[0], scene, scene.detections)
    save_poses(paths[1], scene, scene.truth)
    return paths


def startup(folder):
    retrack = ("predict", "-i", saved(folder, 40, 4)[0], *BYTETRACK, "-o", folder / "out.slp")
    header(*COLUMNS)
    side_by_side("`--help`", "--help")
    side_by_side("Retrack 40 frames", *retrack)
    first = process(*EARMARK, *retrack, NUMBA_CACHE_DIR=str(folder / "empty"))
    row("The same, as the first run after installing", first, "", "")


def retrack(folder):
    header(*COLUMNS)
    for frames, animals in ((108_000, 4), (1_000, 100)):
        source, _ = saved(folder, frames, animals)
        job = f"Retrack {frames:,} frames of {animals}"
        side_by_side(job, "predict", "-i", source, *BYTETRACK, "-o", folder / "out.slp")


def tracker(folder):
    header("Frames a second", "earmark", "pyxtrackers", "Speed-up")
    for frames, animals in ((50_000, 4), (2_000, 100), (100, 2_000)):
        ours, theirs = race(recording(frames, animals).detections)
        speeds = (f"{frames / seconds:,.0f}" for seconds in (ours, theirs))
        row(f"{animals:,} animals", *speeds, f"{theirs / ours:.1f}x")


def race(poses):
    """Seconds for each ByteTrack on the same boxes. Ours include the calibration."""
    from pyxtrackers import BYTETracker

    corners = poses.boxes.reshape(-1, 2, 2)
    by_frame = np.split(np.column_stack([poses.boxes, poses.scores]), poses.offsets[1:-1])

    def ours():
        boxes = earmark.Detections(poses.frame_idx, corners, scores=poses.scores)
        tracker = ByteTracker(MOTParams.for_tracker("bytetrack"))
        tracker.prepare(boxes)
        return tracker.track_detections(boxes)

    def theirs():
        tracker = BYTETracker(track_thresh=0.5, match_thresh=0.8, track_buffer=30)
        return [tracker.update(boxes) for boxes in by_frame]

    return call(ours), call(theirs)


def inference(folder):
    save_video(folder / "beetles.mp4", simulate(SCENARIO, SEED))
    jobs = [("The demo's models, 300 frames", folder / "beetles.mp4", MODELS)]
    if DATA:
        video, models = Path(DATA, "videos/centered_pair_small.mp4"), Path(DATA, "models/sleap-nn")
        jobs.append(("sleap-nn's test models, 1,100 frames", video, models))
    header(*COLUMNS)
    for job, video, models in jobs:
        pair = ("-m", models / "centroid", "-m", models / "centered_instance")
        side_by_side(job, "predict", "-i", video, *pair, *BYTETRACK, "-o", folder / "out.slp")


def evaluation(folder):
    header(*COLUMNS)
    for frames, animals in ((18_000, 4), (200, 100)):
        (source, truth), tracked = saved(folder, frames, animals), folder / "tracked.slp"
        earmark.predict(source, output_path=tracked, tracking=True, tracker="bytetrack")
        job = f"Score {frames:,} frames of {animals}"
        side_by_side(job, "eval-tracking", "-g", truth, "-p", tracked)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (startup, retrack, tracker, inference, evaluation)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
