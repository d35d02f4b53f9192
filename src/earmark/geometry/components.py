"""The connected parts of a graph."""

import numpy as np

from earmark.arrays import Ints
from earmark.jit import helper, kernel


def components(count: int, edges: Ints) -> Ints:
    """For each of `count` nodes, its part's number. `edges` is (2, edges)."""
    parents = np.arange(count)
    _unite(parents, np.ascontiguousarray(edges, np.int64))
    return np.unique(parents, return_inverse=True)[1]


@kernel
def _unite(parents: Ints, edges: Ints) -> None:
    for edge in range(edges.shape[1]):
        a, b = _root(parents, edges[0, edge]), _root(parents, edges[1, edge])
        parents[max(a, b)] = min(a, b)
    for node in range(len(parents)):
        parents[node] = _root(parents, node)


@helper
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
