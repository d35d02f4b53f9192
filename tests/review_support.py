"""What the tests of review and fix share."""

import csv
from pathlib import Path

from support import cli, load, names

OFFLINE = {"tracking": True, "tracker": "offline", "max_tracks": 2}


def review(source="in.slp", *flags):
    cli("review", source, "-o", "review", "--clips", 0, *flags)
    with Path("review/doubts.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def fix(*rows, source="in.slp", output="out.slp", header=("frame", "tracks", "answer"), expect=0):
    with Path("answers.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return cli("fix", source, "answers.csv", "-o", output, expect=expect)


def answer_all(doubts, answer, **more):
    return fix(*([*d.values(), answer] for d in doubts), header=[*doubts[0], "answer"], **more)


def upper(path="out.slp"):
    """The track names of the first animal, without repeats."""
    listed = [frame[0] for frame in names(load(path))]
    return [name for t, name in enumerate(listed) if t == 0 or name != listed[t - 1]]
