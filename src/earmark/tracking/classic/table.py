"""Making the table of rows, and carrying its remembered ones over to the next frames."""

from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints, positions, records, spans
from earmark.detections import NO_TRACK, Detections
from earmark.geometry.masks import Strips, on_image
from earmark.jit import kernel
from earmark.tracking.classic.scores import describe
from earmark.tracking.classic.state import (
    CENTROIDS,
    COSINE,
    EMBEDDINGS,
    KEYPOINTS,
    NONE,
    ROW,
    State,
    Table,
)
from earmark.tracking.suppression import priorities

_NO_MASKS = Strips(
    np.zeros(1, np.int64), np.zeros((0, 3), np.int32), np.zeros(0, np.int64), np.zeros((0, 2))
)


def new_table(state: State, detections: Detections, steps: Ints) -> Table:
    """`steps` holds the time of each of the detections' frames."""
    d, rules, rows = detections, state.rules[0], records(len(detections), ROW)
    masks = _NO_MASKS if d.masks is None else on_image(d.masks)
    rows["size"] = d.n_visible if d.masks is None else masks.areas
    rows.step, rows.confidence = steps[d.frame_positions], priorities(d)
    rows.previous, rows.number, rows.can_score = NONE, NO_TRACK, True

    vectors = np.zeros((len(d), 0), np.float32)
    if d.vectors is not None and (rules.features == EMBEDDINGS or rules.appearance_weight):
        vectors = d.vectors
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64)
        rows.norm = np.sqrt(np.where(d.has_vector, squares, 0.0))
    if rules.features == EMBEDDINGS:
        rows.can_score = rows.norm > 0
    elif rules.features == KEYPOINTS and rules.scoring_method == COSINE:
        rows.can_score = d.n_visible == d.n_nodes

    length = {KEYPOINTS: d.n_nodes, CENTROIDS: 1}.get(rules.features, 2)
    table = Table(rows, d.points, np.empty((len(d), length, 2)), d.boxes.copy(), vectors, masks)
    move(state, table, np.arange(len(d)), d.points)
    return table


@kernel
def move(state: State, table: Table, rows: Ints, poses: Floats) -> None:
    """Have the `rows` compared as if they held these `poses`."""
    for index in range(len(rows)):
        describe(state, table, rows[index], poses[index])


def remembered(state: State, table: Table, depth: int) -> Ints:
    """The last `depth` rows of every track, in order."""
    found = [state.tracks["last"][: state.now[0].n_slots]]
    while len(latest := found[-1][found[-1] != NONE]) and len(found) < depth:
        found.append(table.rows["previous"][latest])
    rows = np.sort(np.concatenate(found))
    return rows[rows != NONE]


def carried_over(state: State, old: Table, kept: Ints, new: Table) -> Table:
    """The `kept` rows of `old`, and then `new`. The tracks are pointed at their new places."""
    # Vectors count as absent unless they have the length of those before them.
    length = old.vectors.shape[1] or new.vectors.shape[1]
    old, new = _with_vectors_of(length, old), _with_vectors_of(length, new)
    pairs: Any = zip(old[:-1], new[:-1], strict=True)
    columns: Any = [np.concatenate([a.take(kept, 0), b], dtype=b.dtype) for a, b in pairs]
    masks = _joined(old.masks, kept, new.masks)
    table = Table._make((columns[0].view(np.recarray), *columns[1:], masks))
    table.rows.previous = positions(table.rows.previous, kept)
    state.tracks.last = positions(state.tracks.last, kept)
    return table


def _with_vectors_of(length: int, table: Table) -> Table:
    if table.vectors.shape[1] == length:
        return table
    table.rows.norm = 0.0
    return table._replace(vectors=np.zeros((len(table.rows), length), np.float32))


def _joined(old: Strips, kept: Ints, new: Strips) -> Strips:
    if old is _NO_MASKS:
        return new
    starts, stops = old.offsets[kept], old.offsets[kept + 1]
    lengths = np.concatenate([[0], stops - starts, np.diff(new.offsets)])
    return Strips(
        lengths.cumsum(),
        np.concatenate([old.strips[spans(starts, stops)], new.strips]),
        np.concatenate([old.areas[kept], new.areas]),
        np.concatenate([old.centroids[kept], new.centroids]),
    )
