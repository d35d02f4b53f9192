"""What answering the doubts is worth, when the answers come from the truth, and what it costs."""

import csv
import logging
from collections import defaultdict
from itertools import pairwise

import numpy as np
from identity import outside_cases
from measure import EARMARK, header, process, row
from offline import HOUR
from scenes import DATA, saved

import earmark
from earmark.io.slp.read import read_slp

LASTING = 12  # detections of an animal on each of two tracks, for its switch to count
SLACK = 10  # frames by which a doubt may miss its switch
BANDS = (0, 0.5, 0.7, 0.8, 0.9, 1)  # of confidence


def review(folder):
    header("Whole process, an hour of 4 animals", "earmark")
    source, tracked = saved(folder, HOUR, 4), folder / "tracked.slp"
    for tracker in ("offline", "bytetrack"):
        earmark.predict(source, output_path=tracked, tracking=True, tracker=tracker, max_tracks=4)
        cost = process(*EARMARK, "review", tracked, "--clips", 0, repeats=3)
        doubts = earmark.review(tracked, clips=0).doubts
        row(f"`review --clips 0` after `{tracker}`: {len(doubts):,} doubts", cost)
    answers = _write(folder, doubts, [doubt.confidence < 0.5 for doubt in doubts])
    row(
        "`fix`, with all of those",
        process(*EARMARK, "fix", tracked, answers, "--overwrite", repeats=3),
    )


def proofreading(folder):
    if not DATA:
        return
    logging.disable(logging.WARNING)
    header(
        *("Tracker", "Cases", "Doubts", "Lasting switches", "Near a first doubt"),
        *("Identity error", "After the first doubts", "After all"),
    )
    verdicts, cases = defaultdict(list), list(outside_cases())
    for tracker in ("offline", "bytetrack"):
        results = defaultdict(list)
        for group, path, case in cases:
            results[group].append(_proofread(folder, path, case, tracker, verdicts[tracker]))
        for group, own in results.items():
            counts, errors = np.sum(own, axis=0)[:3], np.mean(own, axis=0)[3:]
            row(f"`{tracker}`", group, *(f"{n:.0f}" for n in counts), *(f"{e:.3f}" for e in errors))
    logging.disable(logging.NOTSET)

    header("Confidence", *(f"`{name}`: doubts, swaps expected, swaps" for name in verdicts))
    for low, high in pairwise(BANDS):
        bands = ([(1 - p, s) for p, s in own if low <= p < high] for own in verdicts.values())
        sums = ((len(own), *np.reshape(own, (-1, 2)).sum(axis=0)) for own in bands)
        row(f"{low} to {high}", *("{}, {:.0f}, {:.0f}".format(*own) for own in sums))


def _proofread(folder, source, case, tracker, verdicts):
    tracked = folder / "tracked.slp"
    options = {"tracker": tracker, "max_tracks": case.animals}
    earmark.predict(source, output_path=tracked, tracking=True, **options)
    doubts, tracks = earmark.review(tracked, clips=0).doubts, _tracks(tracked)
    frames = case.detections.frame_idx
    switches = list(_switches(frames, tracks, case.perfect))
    first = doubts[: max(5, 2 * len(switches))]
    found = sum(any(abs(doubt.frame - frame) <= SLACK for doubt in first) for frame in switches)
    swaps = [_is_swap(doubt, frames, tracks, case.perfect) for doubt in doubts]
    verdicts += zip((doubt.confidence for doubt in doubts), swaps, strict=True)
    versions = [tracks]
    for answered in (first, doubts):
        answers = _write(folder, answered, swaps)
        fixed = earmark.fix(tracked, answers, overwrite=True).output_path if answered else tracked
        versions.append(_tracks(fixed))
    return (
        len(doubts),
        len(switches),
        found,
        *(case.ceiling - case.score(v)["idf1"] for v in versions),
    )


def _tracks(path):
    return read_slp(path).videos[0].detections.tracks


def _switches(frames, tracks, animals):
    """The frames on which an animal starts on another track for good."""
    for animal in np.unique(animals[animals >= 0]):
        rows = np.flatnonzero((animals == animal) & (tracks >= 0))
        runs = np.split(rows, np.flatnonzero(np.diff(tracks[rows])) + 1)
        for early, late in pairwise(run for run in runs if len(run) >= LASTING):
            if tracks[early[0]] != tracks[late[0]]:
                yield frames[late[0]]


def _is_swap(doubt, frames, tracks, animals):
    """As a person would judge: by who is on each track as the clip starts, and as it ends."""

    def most(seen):
        return np.bincount(seen[:LASTING]).argmax() if len(seen) else -1

    own = [(tracks == track) & (animals >= 0) for track in doubt.tracks]
    before = [most(animals[rows & (frames <= doubt.first_frame)][::-1]) for rows in own]
    after = [most(animals[rows & (frames >= doubt.last_frame)]) for rows in own]
    if len(own) == 1:
        return bool(min(before + after) >= 0 and before != after)
    return bool(before[0] == after[1] >= 0 or before[0] != after[0] == before[1] >= 0)


def _write(folder, doubts, swaps):
    with (folder / "answers.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["rank", "video", "frame", "tracks", "reason", "confidence", "answer"])
        for doubt, is_swap in zip(doubts, swaps, strict=False):
            writer.writerow([*doubt.cells, "swap" if is_swap else "keep"])
    return folder / "answers.csv"
