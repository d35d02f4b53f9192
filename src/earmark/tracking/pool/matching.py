"""Where each track is expected, and which detection it gets."""

import math

from earmark.arrays import Record
from earmark.geometry import boxes, grid
from earmark.geometry.matching import solve
from earmark.geometry.vectors import cosine
from earmark.jit import helper
from earmark.tracking.pool.state import NONE, State, Video

# AquaMind's constants.
_COAST_STEPS = 8  # a track that is not seen moves on for this long
_GATE_DOUBLING_STEPS = 15
_WIDEST_GATE = 3.0  # in max_distances
_MEMORY_STEPS = 150  # an appearance that is older is not used

# Chosen on real fish, played forwards, backwards and thinned, and on the simulator.
GHOST_STEPS = 30  # missing for longer, a member is a ghost, and a tentative track ends
_PERSISTENCE = 0.75  # the share of its velocity that an animal is expected to keep
_DOUBT_COST = 0.25  # of a detection that scores 0, in max_distances


@helper
def list_pairs(state: State, video: Video, first: int, stop: int) -> bool:
    """Pair each track with the rows in its gate. False if the state needs more room."""
    now, pairs, found = state.now[0], state.matcher.pairs, state.grid.found
    grid.fill(state.grid, video.centres, first, stop)
    now.n_pairs = 0
    for index in range(now.n_tracks):
        track = state.tracks[index]
        _predict(state.rules[0], track, now.step)
        reach = max(track.gate, state.rules[0].contact_distance)
        region = boxes.around(track.anchor_x, track.anchor_y, 2 * reach, 2 * reach)
        for slot in range(grid.search(state.grid, video.centres, region)):
            if now.n_pairs < len(pairs):
                pair, row = pairs[now.n_pairs], found[slot]
                pair.left, pair.right = index, row - first
                pair.similarity = distance(video, row, track.anchor_x, track.anchor_y)
            now.n_pairs += 1
    return now.n_pairs <= len(pairs)


@helper
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)  # math.hypot takes several times as long


@helper
def distance(video: Video, row: int, x: float, y: float) -> float:
    return length(video.centres[row, 0] - x, video.centres[row, 1] - y)


@helper
def _predict(rules: Record, track: Record, step: int) -> None:
    elapsed, ahead = step - track.placed, 1
    if rules.merge_fix and length(track.vx, track.vy) >= rules.rest_speed:
        ahead = min(elapsed, _COAST_STEPS)
    track.anchor_x = track.x + _PERSISTENCE * ahead * track.vx
    track.anchor_y = track.y + _PERSISTENCE * ahead * track.vy
    track.gate = rules.max_distance * min(1 + (elapsed - 1) / _GATE_DOUBLING_STEPS, _WIDEST_GATE)
    track.match = track.sharer = track.neighbour = NONE
    track.is_crowded = False


@helper
def match(state: State, video: Video, first: int) -> None:
    """The members that were seen lately choose first. Ghosts and tentative tracks follow."""
    now, pairs, lefts = state.now[0], state.matcher.pairs, state.matcher.lefts
    for turn in range(2):
        for index in range(now.n_pairs):
            pair = pairs[index]
            track, row = state.tracks[pair.left], first + pair.right
            goes_first = track.is_member and now.step - track.placed <= GHOST_STEPS
            is_open = track.match == NONE and video.owners[row] == NONE
            pair.gain = 0.0
            if is_open and (turn or goes_first) and pair.similarity < track.gate:
                pair.gain = _gain(state, video, pair, row)
        solve(state.matcher, now.n_pairs, now.n_tracks)
        for index in range(now.n_tracks):
            if lefts[index].pair != NONE:
                track, pair = state.tracks[index], pairs[lefts[index].pair]
                track.match, track.similarity = first + pair.right, 1 - pair.similarity / track.gate
                video.owners[track.match] = index


@helper
def _gain(state: State, video: Video, pair: Record, row: int) -> float:
    """It falls steeply at first, so one close match is not given up for two middling ones.

    The direction term is OC-SORT's angle between the velocity and the step, times the step.
    """
    rules, track = state.rules[0], state.tracks[pair.left]
    cost = _node_distance(video, track, row, pair.similarity)
    dx, dy = video.centres[row, 0] - track.x, video.centres[row, 1] - track.y
    speed, moved = length(track.vx, track.vy), length(dx, dy)
    if rules.direction_weight and speed > rules.rest_speed and moved > 0:
        ahead = min(max((dx * track.vx + dy * track.vy) / (speed * moved), -1.0), 1.0)
        cost += rules.direction_weight * moved * math.acos(ahead) / math.pi
    if rules.appearance_cost and video.has_vector[row] and remembers(track, state.now[0].step):
        unlikeness = 1 - cosine(state.memories[pair.left], video.vectors[row])
        cost += rules.appearance_cost * rules.max_distance * unlikeness
    cost = cost / rules.max_distance + _DOUBT_COST * (1 - video.scores[row])
    return 1 / (1 + math.sqrt(max(cost, 0.0))) ** 2


@helper
def _node_distance(video: Video, track: Record, row: int, otherwise: float) -> float:
    """The mean distance of a row's nodes from the track's last ones, moved to its anchor."""
    dx = track.anchor_x - video.centres[track.row, 0]
    dy = track.anchor_y - video.centres[track.row, 1]
    total, count, points = 0.0, 0, video.points
    for node in range(points.shape[1]):
        x, y = points[track.row, node, 0] + dx, points[track.row, node, 1] + dy
        gap = length(points[row, node, 0] - x, points[row, node, 1] - y)
        if gap < math.inf:
            total, count = total + gap, count + 1
    return total / count if count else otherwise


@helper
def remembers(track: Record, step: int) -> bool:
    return track.looked != NONE and step - track.looked <= _MEMORY_STEPS


@helper
def find_contacts(state: State, video: Video, first: int) -> None:
    """Note who is crowded, and which detections stand for two members."""
    rules, now, tracks = state.rules[0], state.now[0], state.tracks
    for index in range(now.n_pairs):
        pair = state.matcher.pairs[index]
        track, row = tracks[pair.left], first + pair.right
        if pair.similarity >= rules.contact_distance or row == track.match:
            continue
        track.is_crowded, owner = True, video.owners[row]
        if owner == NONE or not (track.is_member and tracks[owner].is_member):
            continue
        track.neighbour, other = owner, tracks[owner]
        # A ghost that was lost earlier is no reason to doubt the animal that passes its place.
        is_fresh = track.placed == now.before and other.placed == now.before
        if not (rules.merge_fix and is_fresh and track.match == other.sharer == NONE):
            continue
        # A merged detection lies between the two. One that stays with its owner is the owner's.
        x, y = (track.anchor_x + other.anchor_x) / 2, (track.anchor_y + other.anchor_y) / 2
        off_owner = distance(video, row, other.anchor_x, other.anchor_y)
        if distance(video, row, x, y) <= off_owner or (track.merged and other.merged):
            track.match, track.sharer, other.sharer = row, owner, pair.left
