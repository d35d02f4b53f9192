"""Which identity might continue which, and who else might: the graph that gap linking works on."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints
from earmark.tracking.appearance.score import GALLERY, QUERY, link_score
from earmark.tracking.linking.evidence import Evidence, reach

_BUFFERS = 4  # the longest gap that position alone can bridge, in track buffers
_MOST_SUCCESSORS = 256  # that are proposed by time
_FEWEST_ALIKE, _MOST_ALIKE = 8, 64  # that are proposed by looks
_LOOKED_AT = 1024  # the nearest in time, among which those are sought


class Edge(NamedTuple):
    """Where a stretch of track starts or ends."""

    step: int
    centre: tuple[float, float]
    rows: Ints  # the query that follows a start, or the gallery that precedes an end


class Link(NamedTuple):
    gap: int
    score: float  # NaN if either side has no vector
    n_vectors: int  # in the query


@dataclass(eq=False)
class Identity:
    """Merging two makes a third, so one that is still whole never changes."""

    name: int
    start: Edge
    end: Edge
    heir: "Identity | None" = None  # what it was merged into
    later: dict["Identity", Link] = field(default_factory=dict)  # its candidate successors
    earlier: dict["Identity", Link] = field(default_factory=dict)
    hosts: list["Hole"] = field(default_factory=list)  # the holes in others that it would fit in

    def current(self) -> "Identity":
        found = self
        while found.heir:
            found.heir = found.heir.heir or found.heir  # which halves the way for next time
            found = found.heir
        return found

    def overlaps(self, other: "Identity") -> bool:
        return self.start.step <= other.end.step and other.start.step <= self.end.step


class Hole(NamedTuple):
    owner: Identity
    end: Edge  # of the stretch before it
    start: Edge  # of the stretch after it


class Candidates:
    def __init__(self, e: Evidence, tracks: dict[int, Ints]) -> None:
        self.e, (self.body, self.speed, self.buffer, self.ungated, _) = e, e.scales[0].item()
        self.window = _BUFFERS * self.buffer
        crowd = np.bincount(e.frames[np.concatenate([*tracks.values()])]).max()
        self.alike = int(np.clip(2 * crowd, _FEWEST_ALIKE, _MOST_ALIKE))
        clear = {name: rows[e.is_clear[rows]] for name, rows in tracks.items()}
        self.identities = sorted(
            (
                Identity(
                    n,
                    self._edge(rows[0], clear[n][:QUERY]),
                    self._edge(rows[-1], clear[n][-GALLERY:]),
                )
                for n, rows in tracks.items()
            ),
            key=lambda identity: identity.start.step,
        )
        self._starts = [identity.start.step for identity in self.identities]
        starts = np.array(self._starts)
        for identity in self.identities:
            rows, own = tracks[identity.name], clear[identity.name]
            wide = np.flatnonzero(np.diff(e.steps[rows]) > 1)
            first = np.searchsorted(starts, e.steps[rows[wide]], "right")
            for place in wide[first < np.searchsorted(starts, e.steps[rows[wide + 1]])]:
                cut = np.searchsorted(own, rows[place + 1])
                end = self._edge(rows[place], own[:cut][-GALLERY:])
                self._offer(Hole(identity, end, self._edge(rows[place + 1], own[cut:][:QUERY])))
        for a, b in (*self._near_in_time(), *self._alike()):
            if b not in a.later:
                self._propose(a, b)

    def link(self, end: Edge, start: Edge, may_jump: bool = True) -> Link | None:
        """None if it is too far. After more than a track buffer, looks can make up for that."""
        gap = start.step - end.step
        radius = math.inf if gap > self.ungated else reach(self.body, self.speed, gap)
        is_near, length = math.dist(end.centre, start.centre) <= radius, len(start.rows)
        has_looks = length and len(end.rows)
        if not is_near and not (has_looks and may_jump and gap > self.buffer):
            return None
        score = link_score(self.e.vectors, end.rows, start.rows) if has_looks else math.nan
        return Link(gap, score, length) if is_near or score >= self.e.thresholds[length] else None

    def merge(self, a: Identity, b: Identity) -> Identity:
        """`a` followed by `b`, with the candidates of both."""
        start, end = a.start, b.end
        if len(start.rows) < QUERY and len(b.start.rows):
            start = start._replace(rows=np.append(start.rows, b.start.rows)[:QUERY])
        if len(end.rows) < GALLERY and len(a.end.rows):
            end = end._replace(rows=np.append(a.end.rows, end.rows)[-GALLERY:])
        whole = a.heir = b.heir = Identity(a.name, start, end)
        whole.hosts = [hole for hole in a.hosts if hole.start.step > end.step]
        self._offer(Hole(whole, a.end, b.start))
        later = {c: c.earlier.pop(b, None) for c in a.later | b.later}
        earlier = {c: c.later.pop(a, None) for c in a.earlier | b.earlier}
        for other in a.later:
            del other.earlier[a]
        for other in b.earlier:
            other.later.pop(b, None)
        for other in self._nearest({c: c.start.step - end.step for c in later}):
            self._propose(whole, other, later[other] if end is b.end else None)
        for other in self._nearest({c: start.step - c.end.step for c in earlier}):
            self._propose(other, whole, earlier[other] if start is a.start else None)
        a.later = a.earlier = b.later = b.earlier = {}
        return whole

    def _nearest(self, gaps: dict[Identity, int]) -> list[Identity]:
        """Only a few distant candidates are passed on, or a long chain would gather them all."""
        distant = sorted((c for c, gap in gaps.items() if gap > self.window), key=gaps.__getitem__)
        return [c for c, gap in gaps.items() if 0 < gap <= self.window] + distant[: 2 * self.alike]

    def _edge(self, row: int, rows: Ints) -> Edge:
        return Edge(self.e.steps.item(row), tuple(self.e.centres[row].tolist()), rows)

    def _propose(self, a: Identity, b: Identity, known: Link | None = None) -> None:
        if link := known or self.link(a.end, b.start):
            a.later[b] = b.earlier[a] = link

    def _between(self, after: int, until: int, most: int) -> list[Identity]:
        """The first few of the original identities that start in that time."""
        first = bisect_right(self._starts, after)
        return self.identities[first : min(bisect_right(self._starts, until), first + most)]

    def _offer(self, hole: Hole) -> None:
        for original in self._between(hole.end.step, hole.start.step - 1, _LOOKED_AT):
            guest = original.current()
            if guest.name == original.name and guest.end.step < hole.start.step:
                guest.hosts.append(hole)

    def _near_in_time(self) -> Iterator[tuple[Identity, Identity]]:
        for a in self.identities:
            for b in self._between(a.end.step, a.end.step + self.window, _MOST_SUCCESSORS):
                yield a, b

    def _alike(self) -> Iterator[tuple[Identity, Identity]]:
        """Each identity's most alike successors and predecessors, by their mean vectors."""
        seen = [identity for identity in self.identities if len(identity.end.rows)]
        if not seen:
            return
        (ends, galleries), (starts, queries) = (
            self._summary([getattr(identity, side) for identity in seen])
            for side in ("end", "start")
        )
        for a, b in _most_alike(ends, galleries, starts, queries, self.alike):
            yield seen[a], seen[b]
        for b, a in _most_alike(-starts, queries, -ends, galleries, self.alike):
            yield seen[a], seen[b]

    def _summary(self, edges: list[Edge]) -> tuple[Ints, np.ndarray]:
        means = np.array([self.e.vectors[edge.rows].sum(axis=0) for edge in edges])
        lengths = np.linalg.norm(means, axis=1, keepdims=True).clip(1e-12)
        return np.array([edge.step for edge in edges]), means / lengths


def _most_alike(
    times: Ints, vectors: np.ndarray, other_times: Ints, others: np.ndarray, count: int
) -> Iterator[tuple[int, int]]:
    """For each of `vectors`, the `count` most alike of the `others` that come after it."""
    order = np.argsort(other_times, kind="stable")
    others = others[order]
    for index, first in enumerate(np.searchsorted(other_times[order], times, "right")):
        best = np.argsort(-(others[first : first + _LOOKED_AT] @ vectors[index]))[:count]
        yield from ((index, other) for other in order[first + best].tolist())
