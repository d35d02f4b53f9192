"""Second thoughts when two animals part: the crossing check and the swap auditor."""

import math

from earmark.arrays import Record
from earmark.geometry.vectors import cosine
from earmark.jit import helper
from earmark.tracking.pool.matching import length, remembers
from earmark.tracking.pool.roster import exchange
from earmark.tracking.pool.state import NONE, State, Video

_SUSPICIOUS_MARGIN = 0.03  # of cosine similarity, as in AquaMind
_PARTED = 1.5  # contact distances: far enough for a velocity that was frozen to have caught up


@helper
def note_meetings(state: State) -> None:
    """Remember the velocities with which two members come into contact."""
    for index in range(state.now[0].n_tracks):
        a = state.tracks[index]
        if a.neighbour != NONE and a.placed == state.now[0].before:
            b = state.tracks[a.neighbour]
            if a.partner == b.partner == NONE:
                _meet(a, b)
                _meet(b, a)


@helper
def _meet(track: Record, other: Record) -> None:
    track.partner, track.closest = other.serial, math.inf
    track.entry_vx, track.entry_vy = track.vx, track.vy


@helper
def check_partings(state: State, video: Video) -> None:
    rules, now = state.rules[0], state.now[0]
    for one in range(now.n_tracks):
        a = state.tracks[one]
        other = _partner(state, a)
        if other == NONE:
            a.partner = NONE
        if other < one:
            continue
        b = state.tracks[other]
        gap = length(a.x - b.x, a.y - b.y)
        if gap < a.closest:
            a.closest = b.closest = gap
            a.closest_step = b.closest_step = now.step
        if gap < _PARTED * rules.contact_distance:
            continue
        a.partner = b.partner = NONE
        if a.match == NONE or b.match == NONE or a.merged or b.merged:
            continue
        if rules.crossing_check and _has_reversed(a) and _has_reversed(b):
            exchange(state, video, one, other, a.closest_step)
        if rules.swap_auditor and (
            _resembles(state, video, one, other) or _resembles(state, video, other, one)
        ):
            video.is_suspect[a.match] = True


@helper
def _partner(state: State, track: Record) -> int:
    for index in range(state.now[0].n_tracks if track.partner != NONE else 0):
        other = state.tracks[index]
        if other.serial == track.partner and other.partner == track.serial:
            return index
    return NONE


@helper
def _has_reversed(track: Record) -> bool:
    return track.vx * track.entry_vx + track.vy * track.entry_vy < 0


@helper
def _resembles(state: State, video: Video, one: int, other: int) -> bool:
    """Whether track `one`'s detection is nearer to the other's memory than to its own."""
    a, b, step = state.tracks[one], state.tracks[other], state.now[0].step
    if not (video.has_vector[a.match] and remembers(a, step) and remembers(b, step)):
        return False
    vector = video.vectors[a.match]
    lead = cosine(state.memories[other], vector) - cosine(state.memories[one], vector)
    return lead > _SUSPICIOUS_MARGIN
