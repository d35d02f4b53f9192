"""Gap linking: joining an identity that ends to one that starts later, where no rival comes close.

Links are tried best first. One that cannot be made yet waits until the identity in its way, or one
of its own two, has changed.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from earmark.arrays import Ints, groups_in_use
from earmark.tracking.linking.candidates import Candidates
from earmark.tracking.linking.evidence import TOLERANCE, Evidence
from earmark.tracking.linking.identities import Identity, Link


def link_gaps(e: Evidence, ids: Ints, notes: list[str]) -> tuple[Ints, int]:
    """The joined `ids`, and the number of links. A joined track keeps its earliest number."""
    tracks = groups_in_use(ids)
    graph = Candidates(e, tracks)
    queue, n_links = _Queue(graph), 0
    for a in graph.identities:
        queue.offer(a, a.later)
    while pair := queue.best():
        a, b = pair
        gap, score, _ = a.later[b]
        cue = "position" if math.isnan(score) else f"appearance, score {score:.3f}"
        notes.append(f"joined a gap of {gap} steps at step {b.start.step}, by {cue}")
        queue.renew(a, b, graph.merge(a, b))
        n_links += 1
    names = np.full(ids.max() + 2, -1)
    for identity in graph.identities:
        names[identity.name] = identity.current().name
    return names[ids], n_links


class _Queue:
    def __init__(self, graph: Candidates) -> None:
        self.graph, self.tickets = graph, itertools.count()
        self.thresholds, self.margins = graph.e.thresholds.tolist(), graph.e.margins.tolist()
        self.heap: list[tuple[Any, ...]] = []
        self.waiting: dict[Identity, set[tuple[Identity, Identity]]] = defaultdict(set)

    def offer(self, a: Identity, successors: Iterable[Identity], skips: bool = False) -> None:
        """A link that `skips` over another candidate comes after all that do not."""
        for b in successors:
            if (link := a.later.get(b)) and self._is_promising(link):
                merit = math.inf if math.isnan(link.score) else -link.score  # looks go first
                ties = link.gap, b.start.step, a.name, b.name, next(self.tickets)
                heapq.heappush(self.heap, (skips, merit, *ties, a, b))

    def renew(self, a: Identity, b: Identity, whole: Identity) -> None:
        self.offer(whole, whole.later)
        for other in whole.earlier:
            self.offer(other, [whole])
        for first, second in self.waiting.pop(a, set()) | self.waiting.pop(b, set()):
            self.offer(first, [second])

    def best(self) -> tuple[Identity, Identity] | None:
        while self.heap:
            may_skip, *_, a, b = heapq.heappop(self.heap)
            if a.heir or b.heir:
                continue
            # Most links by position have a rival, and most by looks skip another: ask that first.
            obstacle = self._rival(a, b) if may_skip or math.isnan(a.later[b].score) else None
            if not obstacle and (obstacle := self._skipped(a, b, bool(may_skip))) and not may_skip:
                self.offer(a, [b], skips=True)
            if not (obstacle := obstacle or self._rival(a, b)):
                return a, b
            self.waiting[obstacle].add((a, b))
        return None

    def _is_promising(self, link: Link) -> bool:
        if math.isnan(link.score):
            return link.gap <= self.graph.window
        return (
            link.score >= self.thresholds[link.n_vectors]
            and self.margins[link.n_vectors] < math.inf
        )

    def _skipped(self, a: Identity, b: Identity, only_acceptable: bool) -> Identity | None:
        """A promising partner of either that lies wholly between `a` and `b`."""
        after = ((c, a, c) for c in a.later if c.end.step < b.start.step)
        before = ((c, c, b) for c in b.earlier if c.start.step > a.end.step)
        for between, first, second in itertools.chain(after, before):
            link = first.later[second]
            must_be_free = only_acceptable or math.isnan(link.score)
            if self._is_promising(link) and not (must_be_free and self._rival(first, second)):
                return between
        return None

    def _rival(self, a: Identity, b: Identity) -> Identity | None:
        """An identity whose claim on `a` or `b` is too good for them to be joined."""
        _, score, length = a.later[b]
        if math.isnan(score):
            return self._rival_by_position(a, b)
        close = score - self.margins[length] + TOLERANCE
        for member, others in ((b, a.later), (a, b.earlier)):
            for other, link in others.items():
                if link.score > close and other is not member and other.overlaps(member):
                    return other
        claims = self._hosts(a, b)
        return next(
            (h for h, link, member in claims if link.score > close and h.overlaps(member)), None
        )

    def _rival_by_position(self, a: Identity, b: Identity) -> Identity | None:
        """Without looks, a link must be the only one: others may come only after or before it."""
        for other, link in a.later.items():
            if other.start.step <= b.end.step and other is not b and self._is_blind(link):
                return other
        for other, link in b.earlier.items():
            if other.end.step >= a.start.step and other is not a and self._is_blind(link):
                return other
        return next((h for h, link, _ in self._hosts(a, b) if link.gap <= self.graph.window), None)

    def _is_blind(self, link: Link) -> bool:
        return math.isnan(link.score) and link.gap <= self.graph.window

    def _hosts(self, a: Identity, b: Identity) -> Iterator[tuple[Identity, Link, Identity]]:
        """Each identity with a hole that one of the two could fill: its link, and the other one."""
        for hole in b.hosts:
            if link := self.graph.link(hole.end, b.start, may_jump=False):
                yield hole.owner.current(), link, a
        for hole in a.hosts:
            if link := self.graph.link(a.end, hole.start, may_jump=False):
                yield hole.owner.current(), link, b
