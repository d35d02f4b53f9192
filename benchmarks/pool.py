"""The pool tracker: what each of its parts changes, and its speed beside ByteTrack's."""

import logging
from functools import partial

import numpy as np
from identity import Case, outside_cases
from measure import call, header, row
from scenes import DATA, SEED, recording

import earmark
from earmark.simulation.scene import Scenario, simulate

SETTINGS = {
    "The defaults": {},
    "`--no-merge_fix`": {"merge_fix": False},
    "`--direction_weight 0.2`": {"direction_weight": 0.2},
    "`--crossing_check`": {"crossing_check": True},
}
FAULTS = {"hiding": 0.05, "misses": 0.03, "merges": 0.9, "jitter": 0.02, "reflections": 0.1}


def pool(folder):
    logging.disable(logging.WARNING)
    groups = _fish() if DATA else {}
    scenario = Scenario(frames=1000, animals=5, room=3, nodes=2, **FAULTS)
    scenes = [simulate(scenario, seed) for seed in range(SEED, SEED + 12)]
    groups["Simulated"] = [Case(scene.detections, scene.truth, 5) for scene in scenes]
    header("Setting", *groups)
    for name, options in SETTINGS.items():
        row(name, *(_trial(cases, options) for cases in groups.values()))

    header("Frames", "Animals", "`pool`", "`bytetrack`")
    for frames, animals in ((108_000, 4), (2_000, 200)):
        d = recording(frames, animals).detections
        configs = [
            earmark.TrackerConfig(tracker="pool", max_tracks=animals),
            earmark.TrackerConfig(tracker="bytetrack"),
        ]
        seconds = [call(partial(earmark.track_detections, d, config)) for config in configs]
        row(f"{frames:,}", animals, *(f"{value:.2f} s" for value in seconds))
    logging.disable(logging.NOTSET)


def _fish():
    cases = [case for group, _, case in outside_cases() if group == "fish"]
    return {"Fish": cases, "Fish, backwards": [case.backwards() for case in cases]}


def _trial(cases, options):
    """The mean identity error and the switches."""
    errors, switches = [], 0
    for case in cases:
        config = earmark.TrackerConfig(tracker="pool", max_tracks=case.animals, **options)
        scores = case.score(earmark.track_detections(case.detections, config).ids)
        errors.append(case.ceiling - scores["idf1"])
        switches += scores["idsw"]
    return f"{np.mean(errors):.3f} / {switches}"
