"""Where a file's tracks and the whole-video tracker's disagree for longer than a moment."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, groups
from earmark.detections import NO_TRACK, Detections
from earmark.tracking.relinking import Courses
from earmark.tracking.result import Tracks

_LASTING = 8  # rows. A shorter disagreement is a flicker, which no swap would mend.
_MOST_TRUST = 0.9  # in the second opinion, when it is sure and the file says otherwise


class Moment(NamedTuple):
    """A doubt within one video. The fields are those of `findings.Doubt`."""

    frame: int
    first_frame: int
    last_frame: int
    tracks: tuple[int, ...]
    confidence: float


def second_opinion(d: Detections, other: Tracks, its_doubts: list[Moment]) -> list[Moment]:
    """The disputes between `d`'s tracks and the `other` ones, and the doubts that they leave."""
    moments: list[Moment] = []
    by_pair: dict[frozenset[int], list[Moment]] = {}
    # Two animals that change tracks are one incident, and the other tracker may doubt it too.
    for moment in (*sorted(_disputes(d, other)), *its_doubts):
        known = by_pair.setdefault(frozenset(moment.tracks), [])
        if not any(
            k.first_frame < moment.last_frame and moment.first_frame < k.last_frame for k in known
        ):
            known.append(moment)
            moments.append(moment)
    return moments


def _disputes(d: Detections, other: Tracks) -> Iterator[Moment]:
    frames, tracks = d.frame_idx, d.tracks
    courses, theirs = Courses(frames, tracks), Courses(frames, other.ids)

    def moment(tail: int, head: int, frame: int, sureness: float) -> Moment:
        pair = tuple(dict.fromkeys((int(tracks[tail]), int(tracks[head]))))
        window = int(frames[tail]), int(frames[head])
        return Moment(int(frame), *window, pair, 1 - np.clip(sureness, 0.5, _MOST_TRUST))

    stays = [_lasting_runs(rows[tracks[rows] != NO_TRACK], tracks) for rows in theirs.rows]
    for rows, runs in zip(theirs.rows, stays, strict=True):  # an animal changes its track
        for tail, head in ((early[-1], late[0]) for early, late in pairwise(runs)):
            if tracks[tail] != tracks[head]:
                between = rows[slice(*np.searchsorted(rows, (tail, head), "right"))]
                frame = _cut(frames, tracks, courses, tail, head)
                yield moment(tail, head, frame, other.scores[between].min())

    ends = sorted(
        (run[0], run[-1], run is runs[0], run is runs[-1]) for runs in stays for run in runs
    )
    for own in groups(tracks[[run[0] for run in ends]], len(courses.rows)):
        for (_, tail, _, leaves), (head, _, arrives, _) in pairwise(ends[index] for index in own):
            if leaves and arrives and frames[tail] < frames[head]:  # a newcomer inherits a track
                yield moment(tail, head, frames[head], 0.5)


def _lasting_runs(rows: Ints, tracks: Ints) -> list[Ints]:
    edges = np.r_[0, np.flatnonzero(np.diff(tracks[rows])) + 1, len(rows)]
    return [rows[edges[i] : edges[i + 1]] for i in np.flatnonzero(np.diff(edges) >= _LASTING)]


def _cut(frames: Ints, tracks: Ints, courses: Courses, tail: int, head: int) -> int:
    """The frame at which a swap makes the head follow the tail itself, if there is one."""
    onward = courses.split(tracks[tail], frames[tail] + 1)[1][:1]
    latest = frames[[head, *onward]].min()
    is_free = (frames[courses.split(tracks[head], frames[head])[0][-1:]] < latest).all()
    return latest if is_free else frames[head]
