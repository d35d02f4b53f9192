"""Where each animal is, and which way it points."""

import re
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.errors import UsageError

# The best first. A tail's tip swings, so its base or the body comes before it.
_HEADS = ("nose", "snout", "beak", "head", "mouth", "front", "anterior")
_TAILS = (
    *("tailbase", "baseoftail", "tailroot", "tailstart", "tti", "rump", "thorax", "abdomen"),
    *("tail", "rear", "posterior", "tailtip", "tailend"),
)
_MOTION_ROWS = 3  # of a track, before and after
_MOTION_FRAMES = 30  # rows further apart say nothing of the direction
_LEAST_MOTION = 0.1  # body sizes. Less is the detector's jitter.


class Paths:
    """The tracked rows that show something, by track and then by frame."""

    def __init__(self, d: Detections) -> None:
        is_seen = np.isfinite(d.points[..., 0] + d.points[..., 1])
        with np.errstate(invalid="ignore"):  # a box's centre would jump with every missing limb
            self.centres: Floats = (
                d.points.sum(1, where=is_seen[..., None]) / is_seen.sum(1)[:, None]
            )
        rows = np.flatnonzero((d.tracks >= 0) & is_seen.any(axis=1))
        self.rows: Ints = rows[np.argsort(d.tracks[rows], kind="stable")]
        self.frames, self.tracks = d.frame_idx[self.rows], d.tracks[self.rows]
        self._places = np.full(len(d), -1)
        self._places[self.rows] = np.arange(len(self.rows))
        self._starts = self.tracks.searchsorted(np.arange(len(d.track_names)))

    def has(self, row: int) -> bool:
        return bool(self._places[row] >= 0)

    def trail(self, row: int, length: int) -> Floats:
        """The centres of its track over the last `length` frames, up to `row`'s own."""
        last = int(self._places[row])
        first = self._starts[self.tracks[last]]
        first += self.frames[first:last].searchsorted(max(int(self.frames[last]) - length, 0))
        return self.centres[self.rows[first : last + 1]]


class Arrows(NamedTuple):
    """(rows, 2) each, NaN where a row has no heading."""

    starts: Floats
    directions: Floats  # of any length


def axis_nodes(nodes: list[str], head: str | None, tail: str | None) -> tuple[int, int] | None:
    """The places of the head and the tail, as given or as evident from the names."""
    plain = [re.sub(r"[\W_]", "", node.lower()) for node in nodes]
    ends = {}
    for flag, given, usual in (("--head_node", head, _HEADS), ("--tail_node", tail, _TAILS)):
        if given is not None and given not in nodes:
            raise UsageError(f"There is no node {given} for {flag}. There are: {', '.join(nodes)}.")
        evident = [plain.index(name) for name in usual if name in plain]
        evident = [place for place in evident if nodes[place] not in (head, tail)]
        ends[flag] = nodes.index(given) if given else next(iter(evident), None)
    front, back = ends.values()
    if front is not None and back is not None and front != back:
        return front, back
    if head or tail:
        raise UsageError("Give --head_node and --tail_node, as two different nodes.")
    return None


def along_body(d: Detections, head: int, tail: int) -> Arrows:
    return Arrows(d.points[:, head], d.points[:, head] - d.points[:, tail])


def along_motion(paths: Paths, body_size: float) -> Arrows:
    """An animal that stands still has none."""
    places, ends = np.arange(len(paths.rows)), []
    for sign in (-1, 1):
        end = places
        for reach in range(1, _MOTION_ROWS + 1):
            other = (places + sign * reach).clip(0, len(places) - 1)
            is_near = abs(paths.frames[other] - paths.frames) <= _MOTION_FRAMES
            end = np.where(is_near & (paths.tracks[other] == paths.tracks), other, end)
        ends.append(paths.centres[paths.rows[end]])
    moves, directions = ends[1] - ends[0], np.full_like(paths.centres, np.nan)
    is_moving = np.hypot(*moves.T) >= _LEAST_MOTION * body_size
    directions[paths.rows[is_moving]] = moves[is_moving]
    return Arrows(paths.centres, directions)
