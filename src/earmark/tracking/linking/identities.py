"""Identities as gap linking sees them: by their two ends."""

from dataclasses import dataclass, field
from typing import NamedTuple

from earmark.arrays import Ints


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
