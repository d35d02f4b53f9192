"""One video's tracks after a person's answers, and those answers in a form that lasts."""

from collections.abc import Iterable, Sequence

import numpy as np

from earmark.arrays import Ints, groups
from earmark.detections import NO_TRACK, Detections
from earmark.io.answer_sheet import SWAP, Reply
from earmark.reviewing.moments import Scene
from earmark.tracking.answers import Answered, Marks, Spot
from earmark.tracking.plan import Answer
from earmark.tracking.relinking import Courses, relinked
from earmark.tracking.result import Tracks
from earmark.tracking.run import with_names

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
    scene, answers = Scene(d, ids), _revised(Marks(d, earlier), d.tracks, ids)
    for _, video, frame, tracks, answer in replies:
        sides = [old.split(track, frame) for track in tracks]
        animals = dict.fromkeys(ids[[row for a, b in sides for row in (*a[-1:], *b[:1])]].tolist())
        spots = _spots(scene, animals, frame)
        answers.append(Answered(video, frame, [d.track_names[t] for t in tracks], answer, spots))

    marks = Marks(d, answers[len(answers) - len(replies) :])
    scores = marks.honoured(Tracks(ids, d.track_scores)).scores
    named, names = with_names(d.frame_idx, Answer(Tracks(ids, np.nan_to_num(scores)), {}), given)
    marks.warn_of_broken(named.ids)
    return Tracks(named.ids, scores), _inherited(d.tracks, named.ids, names), answers


def _spots(scene: Scene, tracks: Iterable[int], frame: int) -> list[list[Spot]]:
    """Of each track, on each side of the frame: the nearest row, and the nearest that is clear.

    Another run may decide a contact on another frame, so an answer must reach out of it.
    """
    sides = [scene.courses.split(track, frame) for track in tracks]
    chosen: list[set[int]] = [set() for _ in sides]
    for side in ([past[::-1] for past, _ in sides], [future for _, future in sides]):
        for own, rows, clear in zip(chosen, side, scene.clear_rows(side, _FARTHEST), strict=True):
            own.update(scene.clear_rows([rows])[0].tolist(), clear.tolist())
    frames, (xs, ys) = scene.d.frame_idx, scene.centres.T
    return [
        [(int(frames[row]), round(xs[row].item(), 2), round(ys[row].item(), 2)) for row in rows]
        for rows in map(sorted, filter(None, chosen))
    ]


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
