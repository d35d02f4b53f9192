"""Which identity might continue which, and who else might: the graph that gap linking works on."""

import math
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from earmark.arrays import Ints
from earmark.tracking.appearance.score import GALLERY, QUERY, link_score
from earmark.tracking.linking.alike import LOOKED_AT, alike_pairs
from earmark.tracking.linking.evidence import Evidence, reach
from earmark.tracking.linking.identities import Edge, Hole, Identity, Link

_BUFFERS = 4  # the longest gap that position alone can bridge, in track buffers
_MOST_SUCCESSORS = 256  # that are proposed by time
_FEWEST_ALIKE, _MOST_ALIKE = 8, 64  # that are proposed by looks


class Candidates:
    def __init__(self, e: Evidence, tracks: dict[int, Ints]) -> None:
        self.e, (self.body, self.speed, self.buffer, self.ungated, _) = e, e.scales[0].item()
        self.window = _BUFFERS * self.buffer
        crowd = np.bincount(e.frames[np.concatenate([*tracks.values()])]).max()
        self.alike = int(np.clip(2 * crowd, _FEWEST_ALIKE, _MOST_ALIKE))
        clear = {name: rows[e.is_clear[rows]] for name, rows in tracks.items()}
        self.identities = [self._identity(n, rows, clear[n]) for n, rows in tracks.items()]
        self.identities.sort(key=lambda identity: identity.start.step)
        self._starts = [identity.start.step for identity in self.identities]
        starts = np.array(self._starts)
        for identity in self.identities:
            self._offer_holes(identity, tracks[identity.name], clear[identity.name], starts)
        for a, b in (*self._near_in_time(), *alike_pairs(self.identities, e.vectors, self.alike)):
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

    def _identity(self, name: int, rows: Ints, clear: Ints) -> Identity:
        start, end = self._edge(rows[0], clear[:QUERY]), self._edge(rows[-1], clear[-GALLERY:])
        return Identity(name, start, end)

    def _offer_holes(self, owner: Identity, rows: Ints, clear: Ints, starts: Ints) -> None:
        """Those that the tracker left, and in which another identity `starts`."""
        steps = self.e.steps[rows]
        wide = np.flatnonzero(np.diff(steps) > 1)
        for place in wide[
            starts.searchsorted(steps[wide] + 1) < starts.searchsorted(steps[wide + 1])
        ]:
            cut = clear.searchsorted(rows[place + 1])
            end = self._edge(rows[place], clear[:cut][-GALLERY:])
            self._offer(Hole(owner, end, self._edge(rows[place + 1], clear[cut:][:QUERY])))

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
        for original in self._between(hole.end.step, hole.start.step - 1, LOOKED_AT):
            guest = original.current()
            if guest.name == original.name and guest.end.step < hole.start.step:
                guest.hosts.append(hole)

    def _near_in_time(self) -> Iterator[tuple[Identity, Identity]]:
        for a in self.identities:
            for b in self._between(a.end.step, a.end.step + self.window, _MOST_SUCCESSORS):
                yield a, b
