"""What a track learns from its detection."""

from earmark.arrays import Record
from earmark.geometry.vectors import blend
from earmark.jit import helper
from earmark.tracking.pool.matching import length, remembers
from earmark.tracking.pool.state import NONE, State, Video

_KEPT_VELOCITY, _KEPT_MEMORY = 0.5, 0.9  # the old value's share in each average, as in AquaMind
# A merge that lasts longer may be one animal, with the other in hiding. It gets a track again.
_WITHHELD_STEPS = 30
_PARALLEL = 0.9  # the cosine of two headings, about 25 degrees apart


@helper
def advance(state: State, video: Video) -> None:
    """In contact, positions are unreliable and looks are mixed, so neither is learned from."""
    rules, step = state.rules[0], state.now[0].step
    for index in range(state.now[0].n_tracks):
        track = state.tracks[index]
        if track.match == NONE:
            continue
        if track.sharer != NONE:
            _coast(track, state.tracks[track.sharer], video, step)
            continue
        x, y = video.centres[track.match, 0], video.centres[track.match, 1]
        is_frozen = rules.merge_fix and (track.is_crowded or track.merged)
        if not is_frozen:
            elapsed, share = step - track.placed, 1 - _KEPT_VELOCITY
            track.vx += share * ((x - track.x) / elapsed - track.vx)
            track.vy += share * ((y - track.y) / elapsed - track.vy)
        track.x, track.y, track.placed, track.merged = x, y, step, 0
        claim(track, video)
        if video.has_vector[track.match] and not track.is_crowded:
            kept = _KEPT_MEMORY if remembers(track, step) else 0.0
            blend(state.memories[index], video.vectors[track.match], kept)
            track.looked = step


@helper
def claim(track: Record, video: Video) -> None:
    row = track.match
    video.serials[row], video.similarities[row] = track.serial, track.similarity
    video.previous[row], track.row = track.row, row
    track.hits += 1


@helper
def _coast(track: Record, other: Record, video: Video, step: int) -> None:
    """The pair is carried by the detection that it shares, and each keeps its own side of it."""
    dx, dy = (track.anchor_x - other.anchor_x) / 2, (track.anchor_y - other.anchor_y) / 2
    track.x, track.y = video.centres[track.match, 0] + dx, video.centres[track.match, 1] + dy
    track.merged, track.placed = track.merged + step - track.placed, step
    # Side by side, a slight difference in course would carry one through the other in time.
    speeds = length(track.vx, track.vy) * length(other.vx, other.vy)
    if track.vx * other.vx + track.vy * other.vy > _PARALLEL * speeds:
        track.vx = other.vx = (track.vx + other.vx) / 2
        track.vy = other.vy = (track.vy + other.vy) / 2
    if track.merged > _WITHHELD_STEPS and track.serial < other.serial:
        track.similarity = 0.0
        claim(track, video)
