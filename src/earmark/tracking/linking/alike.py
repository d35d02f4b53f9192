"""Proposing links across any gap, between identities whose mean vectors are alike."""

from collections.abc import Iterator

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.tracking.linking.identities import Edge, Identity

LOOKED_AT = 1024  # the nearest in time, so that the work follows the length of the video


def alike_pairs(
    identities: list[Identity], vectors: Singles, count: int
) -> Iterator[tuple[Identity, Identity]]:
    """Each identity with its `count` most alike successors, and predecessors."""
    if seen := [identity for identity in identities if len(identity.end.rows)]:
        ends, galleries = _summary([identity.end for identity in seen], vectors)
        starts, queries = _summary([identity.start for identity in seen], vectors)
        for a, b in _most_alike(ends, galleries, starts, queries, count):
            yield seen[a], seen[b]
        for b, a in _most_alike(-starts, queries, -ends, galleries, count):
            yield seen[a], seen[b]


def _summary(edges: list[Edge], vectors: Singles) -> tuple[Ints, Singles]:
    means = np.array([vectors[edge.rows].sum(axis=0) for edge in edges])
    lengths = np.linalg.norm(means, axis=1, keepdims=True).clip(1e-12)
    return np.array([edge.step for edge in edges]), means / lengths


def _most_alike(
    times: Ints, vectors: Singles, other_times: Ints, others: Singles, count: int
) -> Iterator[tuple[int, int]]:
    """For each of `vectors`, the `count` most alike of the `others` that come after it."""
    order = np.argsort(other_times, kind="stable")
    others = others[order]
    for index, first in enumerate(np.searchsorted(other_times[order], times, "right")):
        best = np.argsort(-(others[first : first + LOOKED_AT] @ vectors[index]))[:count]
        yield from ((index, other) for other in order[first + best].tolist())
