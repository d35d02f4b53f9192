"""One video's tracks after a person's answers, and those answers in a form that lasts."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Ints, groups, positions
from earmark.detections import NO_TRACK, Detections
from earmark.io.answer_sheet import SWAP, Reply
from earmark.tracking.answers import Answered, Marks
from earmark.tracking.calibration import calibrate
from earmark.tracking.plan import Answer
from earmark.tracking.relinking import Courses, relinked
from earmark.tracking.result import Tracks
from earmark.tracking.run import with_names

_CLEAR = 1.5  # body sizes between two animals that no tracker would confuse
_FARTHEST = 300  # rows from an answer, within which a clear frame is looked for


def mend(
    d: Detections, given: Ints, replies: Sequence[Reply], earlier: Sequence[Answered]
) -> tuple[Tracks, Ints, list[Answered]]:
    """The tracks, each one's old track or -1, and all answers so far.

    Each reply is keep or swap, and about a swap that would change something.
    """
    old = Courses(d.frame_idx, d.tracks)
    swaps = (old.swap(reply.tracks, reply.frame) for reply in replies if reply.answer == SWAP)
    ids = relinked(d.frame_idx, d.tracks, filter(None, swaps))
    new, body, (xs, ys) = Courses(d.frame_idx, ids), calibrate(d).body_size, d.centres.round(2).T
    answers = _revised(Marks(d, earlier), d.tracks, ids)
    for _, video, frame, tracks, answer in replies:
        sides = [old.split(track, frame) for track in tracks]
        animals = dict.fromkeys(ids[[row for a, b in sides for row in (*a[-1:], *b[:1])]])
        spots = [
            [(int(d.frame_idx[row]), float(xs[row]), float(ys[row])) for row in rows]
            for rows in _telling_rows(d, [new.split(track, frame) for track in animals], body)
        ]
        answers.append(Answered(video, frame, [d.track_names[t] for t in tracks], answer, spots))

    marks = Marks(d, answers[len(answers) - len(replies) :])
    scores = marks.honoured(Tracks(ids, d.track_scores)).scores
    named, names = with_names(d.frame_idx, Answer(Tracks(ids, np.nan_to_num(scores)), {}), given)
    marks.warn_of_broken(named.ids)
    return Tracks(named.ids, scores), _inherited(d.tracks, named.ids, names), answers


def _telling_rows(d: Detections, animals: list[tuple[Ints, Ints]], body: float) -> list[list[int]]:
    """Of each animal's rows before and after: the nearest, and the nearest clear of the others.

    Another run may decide a contact on another frame, so an answer must reach out of it.
    """
    chosen: list[set[int]] = [set() for _ in animals]
    for side in (
        [past[::-1][:_FARTHEST] for past, _ in animals],
        [future[:_FARTHEST] for _, future in animals],
    ):
        side = [rows[d.n_visible[rows] > 0] for rows in side]
        centres = [(d.boxes[rows, :2] + d.boxes[rows, 2:]) / 2 for rows in side]
        for index, rows in enumerate(side):
            is_clear = np.ones(len(rows), bool)
            for other in (n for n in range(len(side)) if n != index and len(side[n])):
                beside = positions(d.frame_idx[rows], d.frame_idx[side[other]])
                gaps = np.hypot(*(centres[index] - centres[other][beside]).T)
                is_clear &= (beside >= 0) & (gaps >= _CLEAR * body)
            chosen[index].update(rows[:1].tolist(), rows[is_clear][:1].tolist())
    return [sorted(rows) for rows in chosen if rows]


def _revised(marks: Marks, before: Ints, after: Ints) -> list[Answered]:
    """The earlier answers, less whatever in them the new ones overrule."""
    answers, is_overruled = list(marks.answers), marks.holds(before) & ~marks.holds(after)
    for index in np.flatnonzero(is_overruled):
        answer, animals = answers[index], {}
        for spots, rows in zip(answer.animals, marks.rows[index], strict=True):
            tracks = np.where(rows >= 0, after[rows], NO_TRACK)
            nearest = tracks[max(sum(spot[0] < answer.frame for spot in spots) - 1, 0)]
            animals[nearest] = [s for s, own in zip(spots, tracks, strict=True) if own == nearest]
        answers[index] = answer._replace(animals=list(animals.values()))
    return [a for a, lost in zip(answers, is_overruled, strict=True) if not lost or _tells(a)]


def _tells(answer: Answered) -> bool:
    return any(own[0][0] < answer.frame <= own[-1][0] for own in answer.animals)


def _inherited(old: Ints, new: Ints, given: Ints) -> Ints:
    """For each new track, its `given` name, or else the first of its old tracks that is free."""
    names, taken, rows_of = given.copy(), set(given.tolist()), groups(new, len(given))
    for track in sorted(range(len(given)), key=lambda track: rows_of[track][:1].tolist()):
        if names[track] < 0:
            past = old[rows_of[track]]
            free = (t for t in past[np.diff(past, prepend=-1) != 0].tolist() if t not in taken)
            names[track] = next(free, -1)
            taken.add(names[track])
    return names
