"""Choosing a frame's pairs of a track and a detection. Any pair is better than none."""

import math

from earmark.arrays import Record
from earmark.geometry import boxes
from earmark.geometry.greedy import solve_greedily
from earmark.geometry.grid import search
from earmark.geometry.matching import solve
from earmark.jit import helper
from earmark.tracking.classic.scores import distance, overlap_reach, track_score
from earmark.tracking.classic.state import BY_SCORE, EMBEDDINGS, NONE, UNSCORED, State, Table

_WIDENING = 3.0  # from one radius of search to the next


@helper
def choose_pairs(state: State, table: Table, stage: int) -> bool:
    """Solve `state.matcher` for the free tracks and detections. Fails if it has no room.

    A crowd costs only its near pairs. Overlap is 0 beyond some radius. And the least distances
    within a radius are the least of all if they leave no pair to be made: else the radius grows.
    """
    rules, now, layout = state.rules[0], state.now[0], state.grid.layout[0]
    is_overlap, radius, n_free = stage == BY_SCORE and rules.is_overlap, 0.0, 0
    for row in range(now.first_row, now.stop_row):
        if table.rows[row].size and _takes_part(table.rows[row], stage):
            radius, n_free = max(radius, overlap_reach(rules, table.extents[row])), n_free + 1
    if not is_overlap:
        is_spatial = stage != BY_SCORE or (rules.is_distance and rules.features != EMBEDDINGS)
        radius = 1 / layout.cells_per_px if is_spatial else math.inf
    while True:
        n_tracks, lowest = _list_pairs(state, table, stage, radius)
        if now.n_pairs > len(state.matcher.pairs):
            return False
        # A pair is worth its lead over the floor.
        floor = 0.0 if is_overlap else -radius if radius < math.inf else lowest - 1
        for index in range(now.n_pairs):
            state.matcher.pairs[index].gain = state.matcher.pairs[index].similarity - floor
        if rules.is_greedy:
            solve_greedily(state.matcher, now.n_pairs, now.n_slots)
        else:
            solve(state.matcher, now.n_pairs, now.n_slots)
        n_chosen = 0
        for slot in range(now.n_slots):
            n_chosen += state.matcher.lefts[slot].pair != NONE
        if is_overlap or radius == math.inf or n_chosen == min(n_tracks, n_free):
            return True
        radius *= _WIDENING
        if radius * layout.cells_per_px > layout.columns + layout.rows:
            radius = math.inf


@helper
def _list_pairs(state: State, table: Table, stage: int, radius: float) -> tuple[int, float]:
    """Returns the number of tracks that take part, and the lowest similarity."""
    rules, now, pairs = state.rules[0], state.now[0], state.matcher.pairs
    count, n_tracks, lowest = 0, 0, math.inf
    for slot in range(now.n_slots):
        track = state.tracks[slot]
        if track.last == NONE or not _takes_part(track, stage):
            continue
        n_tracks += 1
        entry, region = track.last, boxes.EMPTY
        if stage != BY_SCORE and track.has_departed:
            region = boxes.load(track.departure)
        for _ in range(track.depth):
            region = boxes.union(region, boxes.load(table.extents[entry]))
            entry = table.rows[entry].previous
        for found in range(search(state.grid, table.extents, boxes.grown(region, radius))):
            row = state.grid.found[found]
            if not _takes_part(table.rows[row], stage):
                continue
            if stage == BY_SCORE:
                value = track_score(rules, table, track, row, state.values)
            else:
                value = -distance(table, track, row)
            if not math.isnan(value):
                if count < len(pairs):
                    pair = pairs[count]
                    pair.left, pair.right, pair.similarity = slot, row - now.first_row, value
                count, lowest = count + 1, min(lowest, value)
    now.n_pairs = count
    return n_tracks, lowest


@helper
def _takes_part(track_or_row: Record, stage: int) -> bool:
    return track_or_row.match == NONE and (track_or_row.can_score or stage == UNSCORED)
