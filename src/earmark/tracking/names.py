"""Names that a person gave: finding them, and spreading them along a tracker's tracks."""

import logging
import re
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from earmark.arrays import Floats, Ints, groups
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

NO_NAME = -1

# By track name, the frames on which an earlier run put a user instance on that track.
Assigned: TypeAlias = dict[str, list[int]]

_NUMBERED = re.compile(r"(track[_ ]?)?\d+", re.IGNORECASE)  # what trackers call their tracks
_MOST_LISTED = 10


def given_names(detections: Detections, assigned: Assigned) -> Ints:
    """For each row, the track that a person put it on, or -1.

    A track that a user instance merely shares with a prediction on its frame is not one: the SLEAP
    GUI copies it from the prediction, which had it from a tracker. Nor is one that was `assigned`.
    """
    d = detections
    has_track = d.is_user & (d.tracks != NO_TRACK)
    if not has_track.any():
        return np.full(len(d), NO_NAME)
    held = {d.track_names[track] for track in np.unique(d.tracks[has_track])} if assigned else ()
    ours = {(name, frame) for name in held for frame in assigned.get(name, ())}
    for row in np.flatnonzero(has_track).tolist() if ours else ():
        has_track[row] = (d.track_names[d.tracks[row]], d.frame_idx[row]) not in ours
    slots = d.track_slots()
    is_given = has_track & ~np.isin(slots, slots[~d.is_user])

    # Naming a correction in the GUI also names the prediction that it was made from. That shows
    # as a chosen name which no uncorrected prediction has, or which was given elsewhere too.
    chosen = _chosen(d.tracks[has_track], d)
    uncorrected = d.tracks[~d.is_user & ~np.isin(d.ids, d.corrects[has_track])]
    own = np.union1d(np.setdiff1d(chosen, uncorrected), np.intersect1d(chosen, d.tracks[is_given]))
    is_given |= has_track & (d.corrects >= 0) & np.isin(d.tracks, own)

    if len(dropped := np.setdiff1d(chosen, d.tracks[is_given]).astype(int)):
        log.warning(
            "Not kept as names, because user instances only share them with predictions: %s. "
            "To keep one, delete the prediction under a user instance that has it.",
            listed(dropped, d),
        )
    if len(clashes := d.take(is_given).repeated_track_frames()):
        raise InputError(
            f"Two user instances on frame {clashes[0]} have the same track. Give one of them "
            "another in SLEAP, or retrack both with --overwrite_user_tracks."
        )
    return np.where(is_given, d.tracks, NO_NAME)


def chosen_names(detections: Detections, assigned: Assigned) -> Ints:
    """The `given_names`, less the numbered ones, which another program's tracker may have given."""
    given = given_names(detections, assigned)
    return np.where(np.isin(given, _chosen(given[given != NO_NAME], detections)), given, NO_NAME)


def _chosen(tracks: Ints, detections: Detections) -> list[int]:
    """Those of the `tracks` that have a name which is no mere number, each once."""
    names = detections.track_names
    named = np.unique(tracks[tracks < len(names)]).tolist()
    return [track for track in named if not _NUMBERED.fullmatch(names[track])]


def listed(tracks: Ints, detections: Detections) -> str:
    """The first few of their names, for a message."""
    names = dict(enumerate(detections.track_names))
    return ", ".join(names.get(track, str(track)) for track in tracks[:_MOST_LISTED].tolist())


def link_strengths(frames: Ints, tracks: Tracks, pieces: Ints | None) -> Floats:
    """How sure each row's link to the one before it on its track is, to choose where to cut.

    A gap weakens a link, as an unseen animal wanders with the root of time. Weakest of all are the
    joins between the `pieces` that the tracker made.
    """
    order = np.argsort(tracks.ids, kind="stable")
    later, gaps = order[1:], np.maximum(np.diff(frames[order]), 1)
    strengths = tracks.scores - min(tracks.scores.min(), 0)
    strengths[later] /= np.sqrt(gaps)
    if pieces is not None:
        is_join = np.diff(pieces[order]) != 0
        strengths[later[is_join]] = -gaps[is_join]
    return strengths


def spread_names(frames: Ints, tracks: Tracks, given: Ints) -> tuple[Ints, Ints]:
    """Spread the `given` names along `tracks`. All arrays have a value a row, in order of `frames`.

    Returns each row's name (or -1), and the stretch of track that it is on (or -1), which stands
    in for a name where there is none. No name lands twice on one frame.
    """
    pieces = _cut_between_names(tracks, given)
    rows_of = groups(pieces, pieces.max() + 1)
    names = np.full(len(given), NO_NAME)
    marked = np.flatnonzero(given != NO_NAME)
    distinct, which = np.unique(given[marked], return_inverse=True)
    n_pieces, stretches = len(rows_of), pieces.copy()
    for name, its in zip(distinct, groups(which, len(distinct)), strict=True):
        claimed = _claim(frames, tracks.scores, pieces, rows_of, marked[its])
        names[claimed], held = name, set(frames[claimed].tolist())
        # What a piece had to leave to another takes the name after all, if it is free just then.
        for piece in np.unique(pieces[marked[its]]):
            rows = rows_of[piece]
            for run in np.split(rows, np.flatnonzero(np.diff(names[rows])) + 1):
                if names[run[0]] == NO_NAME and held.isdisjoint(frames[run].tolist()):
                    names[run] = name
                    held.update(frames[run].tolist())
                stretches[run], n_pieces = n_pieces, n_pieces + 1
    return names, stretches


def _cut_between_names(tracks: Tracks, given: Ints) -> Ints:
    """Cut tracks, at their weakest links, into pieces that each hold one name at most."""
    pieces, count = tracks.ids.copy(), tracks.ids.max() + 1
    rows_of = groups(tracks.ids, count)
    for track in np.unique(tracks.ids[(given != NO_NAME) & (tracks.ids != NO_TRACK)]):
        rows = rows_of[track]
        marks = np.flatnonzero(given[rows] != NO_NAME)
        cuts = [
            marks[i] + 1 + tracks.scores[rows[marks[i] + 1 : marks[i + 1] + 1]].argmin()
            for i in np.flatnonzero(np.diff(given[rows[marks]]))
        ]
        for later in np.split(rows, cuts)[1:]:
            pieces[later], count = count, count + 1
    alone = np.flatnonzero((given != NO_NAME) & (pieces == NO_TRACK))
    pieces[alone] = count + np.arange(len(alone))
    return pieces


def _claim(frames: Ints, links: Floats, pieces: Ints, rows_of: list[Ints], marks: Ints) -> Ints:
    """The rows for the name that a person put on the rows `marks`.

    The pieces that hold it take turns, and hand it over between one's mark and the next one's.
    """
    turns = np.split(marks, np.flatnonzero(np.diff(pieces[marks])) + 1)
    times = {piece: frames[rows_of[piece]] for piece in np.unique(pieces[marks])}

    def during(mark: int, start: float, stop: float) -> Ints:
        first, last = np.searchsorted(times[pieces[mark]], (start, stop))
        return rows_of[pieces[mark]][first:last]

    handovers = [0]
    for (*_, old), (new, *_) in pairwise(turns):
        # The later piece's start or the earlier one's end breaks nothing. Else break a weak link.
        begins, ends = times[pieces[new]][0], times[pieces[old]][-1]
        if begins > frames[old]:
            handovers.append(begins)
        elif ends < frames[new]:
            handovers.append(ends + 1)
        else:
            between = frames[old] + 1, frames[new] + 1
            rows = np.concatenate([during(old, *between), during(new, *between)])
            handovers.append(frames[rows[links[rows].argmin()]])
    handovers.append(frames[-1] + 1)
    windows = zip(turns, pairwise(handovers), strict=True)
    return np.concatenate([during(turn[0], *window) for turn, window in windows])
