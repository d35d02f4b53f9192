"""Videos as the metrics see them: who is on each frame, and which pairs resemble each other."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.geometry import hungarian
from earmark.geometry.hungarian import Hungarian
from earmark.jit import kernel

# TrackEval's allowance for rounding when it compares with a threshold.
EPSILON = float(np.finfo(np.float64).eps)


class Side(NamedTuple):
    """The true animals, or the tracked detections."""

    offsets: Ints  # frame t holds the rows offsets[t]:offsets[t + 1]
    ids: Ints  # each row's identity, from 0. Videos share one only if it is the same animal.
    paired: Ints  # each pair's row

    def lengths(self) -> Ints:
        """How many rows each identity has."""
        return np.bincount(self.ids)

    def per_row(self, values: Ints) -> Ints:
        """From a value for each frame."""
        return np.repeat(values, np.diff(self.offsets))


class IdentityPairs(NamedTuple):
    """The distinct pairs of a true and a found identity among some pairs of rows."""

    animals: Ints
    tracks: Ints
    which: Ints  # for each pair of rows, its place among them


def identity_pairs(animals: Ints, tracks: Ints) -> IdentityPairs:
    width = tracks.max(initial=0) + 1
    distinct, which = np.unique(animals * width + tracks, return_inverse=True)
    return IdentityPairs(distinct // width, distinct % width, which)


class Sequence(NamedTuple):
    """The frames of one or more videos. Only the pairs with some similarity are listed."""

    truth: Side
    found: Side
    offsets: Ints  # frame t holds the pairs offsets[t]:offsets[t + 1]
    similarity: Floats
    frames: Ints  # each frame's number in its video
    videos: Ints  # each frame's video

    def with_pairs(self, kept: Bools) -> "Sequence":
        return self._replace(
            truth=self.truth._replace(paired=self.truth.paired[kept]),
            found=self.found._replace(paired=self.found.paired[kept]),
            offsets=_kept_before(kept)[self.offsets],
            similarity=self.similarity[kept],
        )

    def with_rows(self, truth_rows: Bools, found_rows: Bools) -> "Sequence":
        """Just the given rows of each side, and the pairs between them."""
        if truth_rows.all() and found_rows.all():
            return self
        s = self.with_pairs(truth_rows[self.truth.paired] & found_rows[self.found.paired])

        def kept(side: Side, rows: Bools) -> Side:
            before = _kept_before(rows)
            return Side(before[side.offsets], side.ids[rows], before[side.paired])

        return s._replace(truth=kept(s.truth, truth_rows), found=kept(s.found, found_rows))

    def match(self, gain: Floats, loyalty: float = 0.0) -> Ints:
        """The pairs, one to one on each frame, with the greatest total `gain`.

        A pair with a gain earns `loyalty` more if it was matched on its video's last frame to have
        both animals and detections.
        """
        n_rows, n_columns = largest_matrix(self.truth.offsets, self.found.offsets)
        solver = hungarian.new_hungarian(n_rows, n_columns, with_matrix=False)
        heads, links = (
            np.empty(n, np.int64) for n in (n_rows, np.diff(self.offsets).max(initial=0))
        )
        partners = np.full((self.truth.ids.max(initial=0) + 1, 2), -1)
        chosen = np.zeros(len(gain), bool)
        _match(self, gain, float(loyalty), solver, heads, links, partners, chosen)
        return np.flatnonzero(chosen)

    def passing(self, threshold: float) -> Floats:
        """The similarities, with 0 for those under `threshold`."""
        return np.where(self.similarity < threshold - EPSILON, 0.0, self.similarity)

    def partners(self, pairs: Ints) -> Ints:
        """For each true row, the found identity that one of `pairs` gives it, or -1."""
        found = np.full(len(self.truth.ids), -1)
        found[self.truth.paired[pairs]] = self.found.ids[self.found.paired[pairs]]
        return found


def joined(parts: list[Sequence]) -> Sequence:
    """The frames of `parts`, of which there must be one, end to end."""

    def shifted(arrays: list[Ints], sizes: list[int]) -> Ints:
        whole = np.concatenate(arrays)
        ends = np.cumsum([len(array) for array in arrays[:-1]], dtype=int)
        for part, before in zip(np.split(whole, ends)[1:], np.cumsum(sizes[:-1]), strict=True):
            part += before
        return whole

    def offsets(arrays: list[Ints]) -> Ints:
        return np.append(0, shifted([a[1:] for a in arrays], [a[-1] for a in arrays]))

    def side(sides: list[Side]) -> Side:
        return Side(
            offsets([s.offsets for s in sides]),
            np.concatenate([s.ids for s in sides]),
            shifted([s.paired for s in sides], [len(s.ids) for s in sides]),
        )

    if len(parts) == 1:
        return parts[0]
    truths, founds, edges, *columns = map(list, zip(*parts, strict=True))
    return Sequence(side(truths), side(founds), offsets(edges), *map(np.concatenate, columns))


def largest_matrix(offsets: Ints, other_offsets: Ints) -> tuple[int, int]:
    """The most rows and columns on any frame, where a frame's smaller side gives its rows."""
    sizes = np.diff(offsets), np.diff(other_offsets)
    return int(np.minimum(*sizes).max(initial=0)), int(np.maximum(*sizes).max(initial=0))


def _kept_before(kept: Bools) -> Ints:
    return np.append(0, np.cumsum(kept))


@kernel
def _match(
    s: Sequence,
    gain: Floats,
    loyalty: float,
    solver: Hungarian,
    heads: Ints,
    links: Ints,
    partners: Ints,
    chosen: Bools,
) -> None:
    """`heads` and `links` chain each row's pairs on one frame. `partners` holds, for each true
    identity, its latest match and that match's turn. Truth with no identity must have no `loyalty`.
    """
    truth, found, turn = s.truth, s.found, 0
    for frame in range(len(s.frames)):
        n_truth = truth.offsets[frame + 1] - truth.offsets[frame]
        n_found = found.offsets[frame + 1] - found.offsets[frame]
        turn += (min(n_truth, n_found) > 0) + (s.videos[frame] != s.videos[max(frame - 1, 0)])
        first, stop, n_rows = s.offsets[frame], s.offsets[frame + 1], min(n_truth, n_found)
        rows, columns = (truth, found) if n_truth <= n_found else (found, truth)
        top, left = rows.offsets[frame], columns.offsets[frame]
        for row in range(n_rows):
            heads[row] = -1
        for pair in range(first, stop):
            if gain[pair] > 0:
                row = rows.paired[pair] - top
                links[pair - first], heads[row] = heads[row], pair

        row = hungarian.start(solver, n_rows, max(n_truth, n_found), 0.0)
        while row < n_rows:
            pair = heads[row]
            while pair >= 0:
                last = partners[max(truth.ids[truth.paired[pair]], 0)]
                is_loyal = last[0] == found.ids[found.paired[pair]] and last[1] == turn - 1
                cost = -(loyalty * is_loyal + gain[pair])
                hungarian.offer(solver, row, columns.paired[pair] - left, cost)
                pair = links[pair - first]
            row = hungarian.advance(solver, row)

        for pair in range(first, stop):
            column = solver.rows[rows.paired[pair] - top].column
            if gain[pair] > 0 and column == columns.paired[pair] - left:
                chosen[pair], last = True, partners[max(truth.ids[truth.paired[pair]], 0)]
                last[0], last[1] = found.ids[found.paired[pair]], turn
