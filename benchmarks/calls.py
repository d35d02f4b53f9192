"""Time the Python calls that earmark and sleap-nn share. It runs in the environment of either.

    python benchmarks/calls.py earmark|sleap_nn FOLDER

Prints each job's seconds as JSON. `entries.py` fills the folder.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

import sleap_io

MODULES = {
    "earmark": ("earmark", "earmark", "earmark", "earmark.evaluation"),
    "sleap_nn": tuple(
        f"sleap_nn.{name}"
        for name in ("inference.tracking", "tracking.tracker", "tracking.mot", "evaluation")
    ),
}


def jobs(package):
    """Each job's name, its function, and the files whose `Labels` it takes."""
    whole, live, mot, scores = map(import_module, MODULES[package])

    def retrack(**options):
        return lambda labels: whole.apply_tracking(labels, whole.TrackerConfig(**options))

    def classic_loop(labels):
        loop(live.Tracker.from_config(), labels)

    def mot_loop(labels):
        loop(mot.build_mot_tracker(mot.MOTParams.for_tracker("bytetrack")), labels)

    def loop(tracker, labels):
        for frame in labels:
            tracker.track(frame.instances, frame.frame_idx)

    bytetrack, both = retrack(tracker="bytetrack"), ("truth", "tracked")
    return [
        ("`apply_tracking`, `classic`", retrack(), ["poses"]),
        ("`apply_tracking`, `bytetrack`", bytetrack, ["poses"]),
        ("The same, on masks", bytetrack, ["masks"]),
        ("The same, cut into short videos", bytetrack, ["clips"]),
        ("`Tracker.track` on each frame", classic_loop, ["poses"]),
        ("`ByteTracker.track` on each frame", mot_loop, ["poses"]),
        ("`identity_metrics`", scores.identity_metrics, both),
        ("`compute_mot_metrics`", scores.compute_mot_metrics, both),
    ]


def seconds(function, paths):
    """Of the second call, each on freshly loaded labels."""
    for _ in range(2):
        labels = [sleap_io.load_slp(str(path), open_videos=False) for path in paths]
        started = time.perf_counter()
        function(*labels)
    return time.perf_counter() - started


if __name__ == "__main__":
    times = {
        job: seconds(function, [Path(sys.argv[2], f"{name}.slp") for name in names])
        for job, function, names in jobs(sys.argv[1])
    }
    print(json.dumps(times))
