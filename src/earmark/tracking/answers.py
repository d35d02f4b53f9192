"""A person's answers to doubts, as the provenance keeps them, and holding any tracks to them.

An answer names detections by frame and place, and not by track or row. It therefore outlives a
retracking, a correction of the pose, and SLEAP's saving the file anew.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from earmark.arrays import Bools, Ints, Records, positions, spans
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.project import ANSWERS, Project
from earmark.tracking.calibration import calibrate
from earmark.tracking.corrections import SAME_ANIMAL
from earmark.tracking.relinking import Courses, Link, relinked
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

VERSION = 1  # raised only if a field changes its meaning. Readers ignore fields that are new.

Spot: TypeAlias = tuple[int, float, float]  # a frame, and the centre of a box


class Answer(NamedTuple):
    video: tuple[str, int, int]  # its path, its place in the file, and the file's count of videos
    frame: int
    tracks: list[str]  # their names at the time
    answer: str  # "keep" or "swap"
    animals: list[list[Spot]]  # some detections of each


def answers_by_video(project: Project) -> tuple[list[list[Answer]], list[Answer]]:
    """Each video's, and those whose video is gone. One that has moved is known by its place."""
    sources, orphans = [video.source for video in project.videos], list[Answer]()
    counts, by_video = Counter(sources), [list[Answer]() for _ in sources]
    places = {source: place for place, source in enumerate(sources) if counts[source] == 1}
    for answer in _stored(project):
        source, place, count = answer.video
        place = places.get(source, place if count == len(sources) else -1)
        if 0 <= place < len(sources):
            by_video[place].append(answer._replace(video=(sources[place], place, len(sources))))
        else:
            orphans.append(answer)
            log.warning("There are answers about %s, which is not among the videos.", source)
    return by_video, orphans


def _stored(project: Project) -> list[Answer]:
    record = project.provenance.get(ANSWERS, {"version": VERSION, "answers": []})
    try:
        if record["version"] <= VERSION:
            return [_parsed(**fields) for fields in record["answers"]]
    except (LookupError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"The answers in {project.path} are damaged. Use another copy.") from error
    raise InputError(f"The answers in {project.path} need a newer earmark. Upgrade it.")


def _parsed(video: Any, frame: Any, tracks: Any, answer: Any, animals: Any, **_: Any) -> Answer:
    spots = [sorted((_whole(t), float(x), float(y)) for t, x, y in own) for own in animals]
    where = str(video[0]), _whole(video[1]), _whole(video[2])
    return Answer(where, _whole(frame), list(map(str, tracks)), str(answer), spots)


def _whole(number: Any) -> int:
    return int(np.int64(number))


def answers_record(answers: Sequence[Answer]) -> dict[str, Any]:
    return {ANSWERS: {"version": VERSION, "answers": [answer._asdict() for answer in answers]}}


class Marks:
    """One video's answers, found among its detections."""

    def __init__(self, d: Detections, answers: Sequence[Answer]) -> None:
        self.frames, self.answers = d.frame_idx, answers
        rows = iter(_rows_at(d, [spot for a in answers for own in a.animals for spot in own]))
        # For each answer and each of its animals: a row for each spot, or -1 if there is none.
        self.rows = [
            [np.fromiter(rows, np.int64, len(own)) for own in answer.animals] for answer in answers
        ]

    def honoured(self, tracks: Tracks) -> Tracks:
        """The tracks as the answers have them, with full scores on the links that they cover."""
        if not self.answers:
            return tracks
        links = [link for animals in self.rows for link in self._links(animals, tracks.ids)]
        ids, scores = relinked(self.frames, tracks.ids, links), tracks.scores.copy()
        courses = Courses(self.frames, ids)
        for tail, head in (link[1:3] for link in links if link.is_same):
            later = courses.split(ids[tail], self.frames[tail] + 1)[1]
            scores[later[: np.searchsorted(later, head, "right")]] = 1.0
        return Tracks(ids, scores)

    def holds(self, tracks: Ints) -> Bools:
        """Whether the tracks agree with each answer. Not if too few of its rows are on any."""
        verdicts = (
            [(tracks[tail] == tracks[head]) == same for _, tail, head, same in links]
            for links in (self._links(animals, tracks) for animals in self.rows)
        )
        return np.array([bool(own) and all(own) for own in verdicts], bool)

    def warn_of_broken(self, tracks: Ints) -> None:
        if len(broken := np.flatnonzero(~self.holds(tracks)).tolist()):
            log.warning(
                "Answers that could not be kept: %d, the first on frame %d. Their detections are "
                "gone or untracked, or a given name or --max_tracks contradicts them.",
                *(len(broken), min(self.answers[index].frame for index in broken)),
            )

    def unanswered(self, doubts: Records, ids: Ints, tracks: Ints) -> Records:
        """Those of the `doubts` that no answer settles. `ids` and `tracks` are the rows'."""
        if not self.answers:
            return doubts
        doubted = np.append(tracks, NO_TRACK)[positions(np.c_[doubts.id, doubts.other_id], ids)]
        is_settled, first, last = np.zeros(len(doubts), bool), doubts.first_frame, doubts.last_frame
        for index in np.flatnonzero(self.holds(tracks)).tolist():
            rows, frame = np.concatenate(self.rows[index]), self.answers[index].frame
            near, own = np.flatnonzero((first <= frame) & (frame <= last)), tracks[rows[rows >= 0]]
            is_settled[near] |= np.isin(doubted[near], [*own, NO_TRACK]).all(axis=1)
        return doubts[~is_settled]

    def _links(self, animals: list[Ints], tracks: Ints) -> Iterator[Link]:
        found = [[row for row in rows if row >= 0 and tracks[row] >= 0] for rows in animals]
        same = [(*pair, True) for rows in found for pair in pairwise(rows)]
        # Two animals that start on two tracks stay apart by their own links.
        apart = [
            (earlier[-1], b[0], False)
            for a, b in permutations(filter(None, found), 2)
            if (earlier := [row for row in a if self.frames[row] < self.frames[b[0]]])
        ]
        for tail, head, is_same in same + apart:
            if self.frames[tail] < self.frames[head]:
                yield Link(self.frames[head], tail, head, is_same)


def _rows_at(d: Detections, spots: list[Spot]) -> Ints:
    """The row that lies on each spot, or -1."""
    rows = np.full(len(spots), -1)
    if spots and len(d):
        frames, at = np.array([spot[0] for spot in spots]), np.array(spots)[:, 1:]
        starts, stops = (np.searchsorted(d.frame_idx, frames, side) for side in ("left", "right"))
        owners, near = np.repeat(np.arange(len(spots)), stops - starts), spans(starts, stops)
        distances = np.hypot(*(d.centres[near] - at[owners]).T)
        close = np.flatnonzero(distances <= SAME_ANIMAL * calibrate(d).body_size)
        close = close[np.argsort(distances[close], kind="stable")]
        nearest = close[np.unique(owners[close], return_index=True)[1]]
        rows[owners[nearest]] = near[nearest]
    return rows
