"""One video's tracks after a person's answers, and those answers in a form that lasts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from earmark.arrays import Ints, groups_in_use
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.io.answer_sheet import SWAP, AnswerRow
from earmark.reviewing.moments import LASTING, Herd
from earmark.tracking.answers import Answer, Marks, Spot
from earmark.tracking.names import NO_NAME
from earmark.tracking.relinking import Courses, Link

_FARTHEST = 300  # rows from an answer, within which a clear frame is looked for


def swap_links(d: Detections, courses: Courses, replies: Sequence[AnswerRow]) -> list[Link]:
    """Among three animals, the last rows before one swap may belong to another just before it.

    A person goes by where the animal came from, so the tail is then taken from before both.
    """
    swaps, links = sorted((r.frame, r.tracks) for r in replies if r.answer == SWAP), []
    earlier: dict[int, list[tuple[int, set[int]]]] = defaultdict(list)
    for frame, tracks in swaps:
        if link := courses.swap(tracks, frame):
            track = int(d.tracks[link.tail])
            recent = courses.split(track, frame)[0][-LASTING:]
            for other_frame, others in reversed(earlier[track]):
                clear = recent[d.frame_idx[recent] < other_frame]
                if others == set(tracks) or not len(clear):
                    break
                link = link._replace(tail=int(clear[-1]))
            links.append(link)
        for track in tracks:
            earlier[track].append((frame, set(tracks)))
    return links


def lasting_answers(
    d: Detections,
    courses: Courses,
    ids: Ints,
    replies: Sequence[AnswerRow],
    video: tuple[str, int, int],
) -> list[Answer]:
    """`courses` are of the tracks that the replies name, and `ids` the tracks after them."""
    herd, answers = Herd(d, ids), []
    for r in replies:
        sides = [courses.split(track, r.frame) for track in r.tracks]
        animals = dict.fromkeys(ids[[row for a, b in sides for row in (*a[-1:], *b[:1])]].tolist())
        names = [d.track_names[track] for track in r.tracks]
        spots = _spots(herd, animals, r.frame)
        if r.answer == SWAP and len(r.tracks) == 2:  # of a leftover piece, the person said nothing
            spots = [own for own in spots if _spans(own, r.frame)]
        answers.append(Answer(video, r.frame, names, r.answer, spots))
    return answers


def _spots(herd: Herd, tracks: Iterable[int], frame: int) -> list[list[Spot]]:
    """Of each track, on each side of the frame: the nearest row, and the nearest that is clear.

    Another run may decide a contact on another frame, so an answer must reach out of it.
    """
    sides = [herd.courses.split(track, frame) for track in tracks]
    chosen: list[set[int]] = [set() for _ in sides]
    for side in ([past[::-1] for past, _ in sides], [future for _, future in sides]):
        for own, rows, clear in zip(chosen, side, herd.clear_rows(side, _FARTHEST), strict=True):
            own.update(herd.clear_rows([rows])[0].tolist(), clear.tolist())
    frames, (xs, ys) = herd.d.frame_idx, herd.centres.T
    return [
        [(int(frames[row]), round(xs[row].item(), 2), round(ys[row].item(), 2)) for row in rows]
        for rows in map(sorted, filter(None, chosen))
    ]


def revised(marks: Marks, before: Ints, after: Ints) -> list[Answer]:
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


def _tells(answer: Answer) -> bool:
    return any(_spans(own, answer.frame) for own in answer.animals)


def _spans(spots: list[Spot], frame: int) -> bool:
    return spots[0][0] < frame <= spots[-1][0]


def inherited_names(frames: Ints, old: Ints, new: Ints, given: Ints) -> Ints:
    """For each new track, the name `given` to a row of it, or else its first old one that is free.

    Refuses new tracks that contradict the names.
    """
    marks = np.flatnonzero(given != NO_NAME)
    for own, other in ((new, given), (given, new)):
        order = marks[np.lexsort((frames[marks], own[marks]))]
        for clash in np.flatnonzero((np.diff(own[order]) == 0) & (np.diff(other[order]) != 0)):
            first, last = frames[order[clash : clash + 2]]
            raise InputError(
                f"The answers contradict the names that you gave on frames {first} and {last}. "
                "Between them, an answer is wrong, or there is another swap to answer."
            )
    names = np.full(new.max(initial=NO_TRACK) + 1, NO_NAME)
    names[new[marks]] = given[marks]
    taken, rows_of = set(names.tolist()), groups_in_use(new)
    for track in sorted(rows_of, key=lambda track: rows_of[track][0]):
        if names[track] == NO_NAME:
            past = old[rows_of[track]]
            free = (t for t in past[np.diff(past, prepend=-1) != 0].tolist() if t not in taken)
            names[track] = next(free, NO_NAME)
            taken.add(names[track])
    return names
