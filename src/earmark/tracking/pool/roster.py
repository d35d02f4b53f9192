"""Which tracks are the pool's animals, and putting that right in hindsight."""

import math

from earmark.arrays import Record
from earmark.jit import helper
from earmark.tracking.pool.matching import GHOST_STEPS, length
from earmark.tracking.pool.motion import claim
from earmark.tracking.pool.state import NONE, State, Video

_RECOVERY_HITS = 20  # more than a stray detection has


@helper
def start_tracks(state: State, video: Video, first: int, stop: int) -> None:
    """A tentative track for each detection that is left."""
    now = state.now[0]
    for row in range(first, stop):
        if video.owners[row] == NONE and not math.isnan(video.centres[row, 0]):
            track = state.tracks[now.n_tracks]
            track.serial, track.born, track.placed = now.n_serials, now.step, now.step
            track.is_member = track.hits = track.merged = 0
            track.row = track.looked = track.partner = NONE
            track.x, track.y = video.centres[row, 0], video.centres[row, 1]
            track.vx, track.vy, track.match, track.similarity = 0.0, 0.0, row, 1.0
            claim(track, video)
            now.n_tracks, now.n_serials = now.n_tracks + 1, now.n_serials + 1


@helper
def review(state: State, video: Video) -> None:
    """Let each tentative track turn out to be a ghost's animal, join the pool, or end."""
    now, tracks = state.now[0], state.tracks
    for index in range(now.n_tracks):
        track = tracks[index]
        if not track.is_member and track.match != NONE:
            ghost = _ghost_of(state, track)
            if ghost == NONE:
                _admit(state, track)
            else:
                tracks[ghost].hits += min(track.hits, now.step - tracks[ghost].placed)
                exchange(state, video, index, ghost, tracks[ghost].placed)
                tracks[ghost].placed = now.step - GHOST_STEPS - 1  # what is left of it ends
    for index in range(now.n_tracks - 1, -1, -1):
        if not tracks[index].is_member and now.step - tracks[index].placed > GHOST_STEPS:
            now.n_tracks -= 1
            tracks[index] = tracks[now.n_tracks]
            _exchange_memories(state, index, now.n_tracks)


@helper
def _ghost_of(state: State, track: Record) -> int:
    """The nearest missing member that a tentative track may be, at any distance."""
    rules, step, best, nearest = state.rules[0], state.now[0].step, NONE, math.inf
    for index in range(state.now[0].n_tracks):
        ghost = state.tracks[index]
        if not ghost.is_member or ghost.match != NONE:
            continue
        gap = length(track.x - ghost.anchor_x, track.y - ghost.anchor_y)
        if track.born < ghost.placed - GHOST_STEPS:  # seen beside it, as a reflection would be
            needed = rules.confirm_steps
        elif gap < ghost.gate:
            needed = 1
        else:
            needed = min(_RECOVERY_HITS, rules.confirm_steps)
        # A member that is not yet confirmed may itself have been a reflection.
        is_known = gap < ghost.gate or ghost.hits >= rules.confirm_steps
        if is_known and min(track.hits, step - ghost.placed) >= needed and gap < nearest:
            best, nearest = index, gap
    return best


@helper
def _admit(state: State, track: Record) -> None:
    """Take a free place, or that of a member with fewer hits that is not yet locked in."""
    rules, now, weakest = state.rules[0], state.now[0], NONE
    if now.n_members < rules.n_animals:
        track.is_member, now.n_members = True, now.n_members + 1
        return
    fewest = track.hits if now.step < rules.calibration_steps else rules.confirm_steps
    fewest = min(fewest, track.hits)
    for index in range(now.n_tracks):
        if state.tracks[index].is_member and state.tracks[index].hits < fewest:
            weakest, fewest = index, state.tracks[index].hits
    if weakest != NONE:
        track.is_member, state.tracks[weakest].is_member = True, False


@helper
def exchange(state: State, video: Video, one: int, other: int, since: int) -> None:
    """Two tracks take each other's identity, for all their detections after the step `since`."""
    a, b = state.tracks[one], state.tracks[other]
    a.serial, b.serial = b.serial, a.serial
    a.is_member, b.is_member = b.is_member, a.is_member
    a.born, b.born = b.born, a.born
    a.hits, b.hits = b.hits, a.hits
    a.looked, b.looked = b.looked, a.looked
    _exchange_memories(state, one, other)
    (a_head, a_tail), (b_head, b_tail) = _relabel(video, a, since), _relabel(video, b, since)
    _splice(video, a, b_head, a_tail)
    _splice(video, b, a_head, b_tail)


@helper
def _relabel(video: Video, track: Record, since: int) -> tuple[int, int]:
    """Returns the track's last row up to `since`, and its first after."""
    head, tail = track.row, NONE
    while head != NONE and video.steps[head] > since:
        video.serials[head] = track.serial
        head, tail = video.previous[head], head
    return head, tail


@helper
def _splice(video: Video, track: Record, head: int, tail: int) -> None:
    if tail == NONE:
        track.row = head
    else:
        video.previous[tail] = head


@helper
def _exchange_memories(state: State, one: int, other: int) -> None:
    memories = state.memories
    for i in range(memories.shape[1]):
        memories[one, i], memories[other, i] = memories[other, i], memories[one, i]
