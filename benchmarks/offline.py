"""The whole-video tracker's speed, and how far its doubts can be trusted."""

import json
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from identity import Case
from measure import EARMARK, SLEAP_NN, header, process, row
from scenes import DATA, saved

import earmark
from earmark.io.slp.read import read_slp

HOUR = 108_000  # frames
LASTING = 12  # detections of one animal, on each side of a swap that counts
SLACK = 5  # frames by which a doubt may miss its swap


def offline(folder):
    header("Whole process", "earmark's offline", "sleap-nn's ByteTrack", "Speed-up")
    for job, frames, animals, repeats in (
        ("An hour of 4 animals", HOUR, 4, 3),
        ("Ten hours of 4 animals", 10 * HOUR, 4, 1),
        ("10,000 frames of 100 animals", 10_000, 100, 1),
    ):
        source = saved(folder, frames, animals)
        retrack = ("predict", "-i", source, "-o", folder / "out.slp", "-t", "--tracker")
        ours = process(*EARMARK, *retrack, "offline", "--max_tracks", animals, repeats=repeats)
        if SLEAP_NN and frames == HOUR:
            theirs = process(SLEAP_NN, *retrack, "bytetrack")
            row(job, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x")
        else:
            row(job, ours, "not run", "")
    source = saved(folder, 40, 4)
    retrack = ("predict", "-i", source, "-o", folder / "out.slp", "-t", "--tracker", "offline")
    row("40 frames", process(*EARMARK, *retrack, repeats=3), "not run", "")
    first = process(*EARMARK, *retrack, NUMBA_CACHE_DIR=str(folder / "empty"))
    row("The same, as the first run after installing", first, "not run", "")


def doubts(folder):
    if not DATA:
        return
    header("Cases", "Frames", "Doubts", "Lasting swaps", "Of those, at a doubt")
    totals = defaultdict(lambda: np.zeros(4, int))
    for case in json.loads(Path(DATA, "identity/cases.json").read_text()):
        paths = (Path(DATA, "identity", case["case"], f"{n}.slp") for n in ("detections", "truth"))
        d, truth = (read_slp(path).videos[0].detections for path in paths)
        config = earmark.TrackerConfig(tracker="offline", max_tracks=case["animals"])
        result = earmark.track_detections(d, config)
        listed, track_of = result.doubts, dict(zip(d.ids, result.ids, strict=True))
        tracks = np.array([[track_of.get(i, -1) for i in listed[n]] for n in ("id", "other_id")])
        found = [
            ((tracks == track) & (listed.first_frame <= last) & (listed.last_frame >= first)).any()
            for track, first, last in _swaps(d.frame_idx, result.ids, Case(d, truth, 0).perfect)
        ]
        totals[case["case"].split("/")[0]] += len(d.frames), len(listed), len(found), sum(found)
    for group, counts in totals.items():
        row(group, *(f"{count:,}" for count in counts))


def _swaps(frames, tracks, animals):
    """Each track that leaves one animal for another, and the frames between which it does."""
    for track in range(tracks.max() + 1):
        rows = np.flatnonzero((tracks == track) & (animals >= 0))
        runs = np.split(rows, np.flatnonzero(np.diff(animals[rows])) + 1)
        for early, late in pairwise(run for run in runs if len(run) >= LASTING):
            if animals[early[0]] != animals[late[0]]:
                yield track, frames[early[-1]] - SLACK, frames[late[0]] + SLACK
