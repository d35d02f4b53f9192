"""The cheapest flow through a graph that runs forward in time, by successive shortest paths."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Records, records
from earmark.jit import helper, kernel

_ARC = np.dtype([("target", "i8"), ("twin", "i8"), ("room", "i8"), ("cost", "f8")])
_NODE = np.dtype([("via", "i8"), ("distance", "f8"), ("price", "f8")])


class _Heap(NamedTuple):
    keys: Floats
    nodes: Ints


def cheapest_flow(sources: Ints, targets: Ints, costs: Floats, rooms: Ints, most: int) -> Ints:
    """The flow on each arc, when up to `most` units go from the first node to the last.

    Every arc must lead to a higher node, and every node must be reachable from the first.
    """
    count, n_nodes = len(costs), int(targets.max()) + 1
    origins = np.r_[sources, targets]
    order = np.argsort(origins, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(2 * count)
    arcs = records(2 * count, _ARC)
    arcs.target[places], arcs.twin[places] = np.r_[targets, sources], np.roll(places, count)
    arcs.cost[places], arcs.room[places[:count]] = np.r_[costs, -costs], rooms
    starts = np.searchsorted(origins[order], np.arange(n_nodes + 1))
    heap = _Heap(np.empty(2 * count + 1), np.empty(2 * count + 1, np.int64))
    _fill(starts, arcs, records(n_nodes, _NODE), heap, most)
    return arcs.room[places[count:]]


@kernel
def _fill(starts: Ints, arcs: Records, nodes: Records, heap: _Heap, most: int) -> None:
    last = len(nodes) - 1
    for node in range(1, last + 1):
        nodes[node].price = math.inf
    for node in range(last):
        for index in range(starts[node], starts[node + 1]):
            if arcs[index].room:
                target = nodes[arcs[index].target]
                target.price = min(target.price, nodes[node].price + arcs[index].cost)
    for _ in range(most):
        _search(starts, arcs, nodes, heap)
        for node in range(last + 1):
            nodes[node].price += min(nodes[node].distance, nodes[last].distance)
        if nodes[last].price > -1e-6:
            return
        node = last
        while node:
            arc = arcs[nodes[node].via]
            arc.room -= 1
            arcs[arc.twin].room += 1
            node = arcs[arc.twin].target


@helper
def _search(starts: Ints, arcs: Records, nodes: Records, heap: _Heap) -> None:
    """Dijkstra's search from the first node to the last. The prices make all costs positive."""
    for node in range(1, len(nodes)):
        nodes[node].distance = math.inf
    heap.keys[0], heap.nodes[0], size = 0.0, 0, 1
    while size and heap.nodes[0] != len(nodes) - 1:
        reached, node = heap.keys[0], heap.nodes[0]
        size -= 1
        _sink(heap, size)
        if reached > nodes[node].distance:
            continue
        for index in range(starts[node], starts[node + 1]):
            if arcs[index].room:
                target = nodes[arcs[index].target]
                distance = reached + max(arcs[index].cost + nodes[node].price - target.price, 0.0)
                if distance < target.distance:
                    target.distance, target.via = distance, index
                    _rise(heap, size, distance, arcs[index].target)
                    size += 1


@helper
def _rise(heap: _Heap, slot: int, key: float, node: int) -> None:
    """Put an entry in the free `slot`, or as far above it as it belongs."""
    while slot and key < heap.keys[(slot - 1) // 2]:
        parent = (slot - 1) // 2
        heap.keys[slot], heap.nodes[slot] = heap.keys[parent], heap.nodes[parent]
        slot = parent
    heap.keys[slot], heap.nodes[slot] = key, node


@helper
def _sink(heap: _Heap, size: int) -> None:
    """Drop the top entry. The one at `size` moves into the heap."""
    slot = 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        child += child + 1 < size and heap.keys[child + 1] < heap.keys[child]
        heap.keys[slot], heap.nodes[slot] = heap.keys[child], heap.nodes[child]
        slot = child
    _rise(heap, slot, heap.keys[size], heap.nodes[size])
