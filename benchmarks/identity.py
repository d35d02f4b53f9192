"""How well each tracker keeps identities: the tables under "Choosing a tracker"."""

import json
import logging
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from measure import header, row
from scenes import DATA, SEED
from scipy.optimize import linear_sum_assignment

import earmark
from earmark.evaluation import score_sequences, similarity_sequence
from earmark.io.slp.read import read_slp
from earmark.simulation.scene import Scenario, simulate
from earmark.tracking.mot.params import APPEARANCE_TRACKERS
from earmark.tracking.registry import TRACKERS

POINT_RADIUS, BODY_FRACTION = 20.0, 0.25  # within which a detection is of an animal


class Case:
    def __init__(self, detections, truth, animals):
        frames = np.union1d(detections.frames, truth.frames)
        self.detections, self.truth, self.animals = detections, truth, animals
        self.rows, self.true_ids, self.similarities = [], [], []
        found, truth = detections.replace(frames=frames), truth.replace(frames=frames)
        radii = np.maximum(
            BODY_FRACTION * np.hypot(*(truth.boxes[:, 2:] - truth.boxes[:, :2]).T), 1
        )
        radii = radii if truth.n_nodes > 1 else np.full(len(truth), POINT_RADIUS)
        self.perfect = perfect = np.full(len(found), -1)
        for frame in range(len(frames)):
            true, own = (np.arange(*d.offsets[frame : frame + 2]) for d in (truth, found))
            gaps = np.linalg.norm(truth.points[true, None] - found.points[own], axis=-1)
            with warnings.catch_warnings(action="ignore"):  # of poses that share no node
                similar = 1 - np.nanmean(gaps, axis=-1) / (2 * radii[true, None])
            similar = np.nan_to_num(similar.clip(0, 1))
            a, b = linear_sum_assignment(-np.where(similar >= 0.5, similar, 0))
            perfect[own[b]] = np.where(similar[a, b] >= 0.5, truth.tracks[true[a]], -1)
            self.rows.append(own), self.true_ids.append(truth.tracks[true])
            self.similarities.append(similar)
        self.ceiling = self.score(perfect)["idf1"]

    def backwards(self):
        end = max(self.detections.frames[-1], self.truth.frames[-1])
        tables = (
            d.take(
                np.arange(len(d))[::-1], frame_idx=end - d.frame_idx[::-1], frames=end - d.frames
            )
            for d in (self.detections, self.truth)
        )
        return Case(*tables, self.animals)

    def thinned(self, stride):
        kept, both = self.detections.frames[::stride], (self.detections, self.truth)
        return Case(*(d.take(np.isin(d.frame_idx, kept), frames=kept) for d in both), self.animals)

    def score(self, ids):
        by_frame = [ids[rows] for rows in self.rows]
        return score_sequences(similarity_sequence(self.true_ids, by_frame, self.similarities))

    def trial(self, tracker, is_linked):
        """The identity error and the switches."""
        options = {"max_tracks": self.animals} if is_linked else {}
        if is_linked and not self.animals and tracker != "offline":
            options["link_tracklets"] = True
        config = earmark.TrackerConfig(tracker=tracker, **options)
        scores = self.score(earmark.track_detections(self.detections, config).ids)
        return self.ceiling - scores["idf1"], scores["idsw"]


def outside_cases():
    """Each one's group, its file of detections, and itself."""
    for case in json.loads(Path(DATA, "identity/cases.json").read_text()):
        paths = [Path(DATA, "identity", case["case"], f"{n}.slp") for n in ("detections", "truth")]
        tables = (read_slp(path).videos[0].detections for path in paths)
        yield case["case"].split("/")[0], paths[0], Case(*tables, case["animals"])


def identity(folder):
    logging.disable(logging.WARNING)
    if DATA:
        groups = defaultdict(list)
        for group, _, case in outside_cases():
            groups[group].append(case)
        trackers = [name for name in TRACKERS if name not in APPEARANCE_TRACKERS]
        _table(groups, trackers)
        thinned = {name: [case.thinned(3) for case in cases] for name, cases in groups.items()}
        _table(thinned, trackers, linked=(True,))

    looks = {"distinct": {}, "drifting": {"vector_drift": 0.12}, "faint": {"vector_noise": 1.3}}
    faults = {"hiding": 0.1, "misses": 0.03, "merges": 0.4, "jitter": 0.02, "vector_length": 32}
    groups = defaultdict(list)
    for name, vectors in looks.items():
        for seed in range(SEED, SEED + 4):
            scene = simulate(Scenario(frames=1500, animals=5, room=3, **faults | vectors), seed)
            groups[name].append(Case(scene.detections, scene.truth, 5))
    _table(groups, TRACKERS)
    logging.disable(logging.NOTSET)


def _table(groups, trackers, linked=(False, True)):
    header(
        "`--tracker`", *(group + ", linked" * is_linked for is_linked in linked for group in groups)
    )
    for tracker in (name for name in trackers if name != "pool"):  # that one is in pool.py
        results = [
            np.array([case.trial(tracker, is_linked) for case in cases]).T
            for is_linked in linked
            for cases in groups.values()
        ]
        row(f"`{tracker}`", *(f"{e.mean():.3f} / {n.sum():,.0f}" for e, n in results))
