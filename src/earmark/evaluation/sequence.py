"""One video as the metrics see it: who is on each frame, and which pairs resemble each other."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.geometry.hungarian import Hungarian, assign, new_hungarian
from earmark.jit import kernel

# TrackEval's allowance for rounding when it compares with a threshold.
EPSILON = float(np.finfo(np.float64).eps)


class Side(NamedTuple):
    """The true animals, or the tracked detections."""

    offsets: Ints  # frame t holds the rows offsets[t]:offsets[t + 1]
    ids: Ints  # each row's identity
    paired: Ints  # each pair's row

    @property
    def pair_ids(self) -> Ints:
        return self.ids[self.paired]

    def lengths(self) -> Ints:
        """How many rows each identity has."""
        return np.bincount(self.ids)


class Sequence(NamedTuple):
    """Only the pairs with some similarity are listed, frame by frame."""

    truth: Side
    found: Side
    offsets: Ints  # frame t holds the pairs offsets[t]:offsets[t + 1]
    similarity: Floats

    def select(self, truth_rows: Bools, found_rows: Bools) -> "Sequence":
        """Just the given rows of each side, and the pairs between them."""
        pairs = truth_rows[self.truth.paired] & found_rows[self.found.paired]

        def kept(side: Side, rows: Bools) -> Side:
            before = _kept_before(rows)
            return Side(before[side.offsets], side.ids[rows], before[side.paired[pairs]])

        truth, found = kept(self.truth, truth_rows), kept(self.found, found_rows)
        return Sequence(truth, found, _kept_before(pairs)[self.offsets], self.similarity[pairs])

    def identity_pairs(self) -> tuple[Ints, Ints, Ints]:
        """The distinct pairs of identities, true and found, and which of them each pair is."""
        width = self.found.ids.max(initial=0) + 1
        keys = self.truth.pair_ids * width + self.found.pair_ids
        distinct, which = np.unique(keys, return_inverse=True)
        return distinct // width, distinct % width, which

    def match(self, gain: Floats, loyalty: float = 0.0) -> Ints:
        """The pairs, one to one on each frame, with the greatest total `gain`.

        A pair with a gain earns `loyalty` more if it was matched on the last frame to have both
        animals and detections.
        """
        sizes = np.sort([np.diff(self.truth.offsets), np.diff(self.found.offsets)], axis=0)
        solver, chosen = new_hungarian(*sizes.max(axis=1, initial=0)), np.zeros(len(gain), bool)
        partners = np.full((self.truth.ids.max(initial=0) + 1, 2), -1)
        _match(self, gain, float(loyalty), solver, partners, chosen)
        return np.flatnonzero(chosen)


def _kept_before(kept: Bools) -> Ints:
    return np.append(0, np.cumsum(kept))


@kernel
def _match(
    s: Sequence, gain: Floats, loyalty: float, solver: Hungarian, partners: Ints, chosen: Bools
) -> None:
    """`partners` holds, for each true identity, its latest match and that match's turn."""
    truth, found, turn = s.truth, s.found, 0
    for frame in range(len(s.offsets) - 1):
        n_truth = truth.offsets[frame + 1] - truth.offsets[frame]
        n_found = found.offsets[frame + 1] - found.offsets[frame]
        if n_truth == 0 or n_found == 0:
            continue
        turn += 1
        rows, columns = (truth, found) if n_truth <= n_found else (found, truth)
        top, left = rows.offsets[frame], columns.offsets[frame]
        for pair in range(s.offsets[frame], s.offsets[frame + 1]):
            animal, track = truth.ids[truth.paired[pair]], found.ids[found.paired[pair]]
            is_loyal = gain[pair] > 0 and partners[animal, 0] == track
            bonus = loyalty if is_loyal and partners[animal, 1] == turn - 1 else 0.0
            solver.costs[rows.paired[pair] - top, columns.paired[pair] - left] = -bonus - gain[pair]
        assign(solver, min(n_truth, n_found), max(n_truth, n_found))
        for pair in range(s.offsets[frame], s.offsets[frame + 1]):
            row, column = rows.paired[pair] - top, columns.paired[pair] - left
            solver.costs[row, column] = 0.0
            if solver.rows[row].column == column and gain[pair] > 0:
                chosen[pair], animal = True, truth.ids[truth.paired[pair]]
                partners[animal, 0], partners[animal, 1] = found.ids[found.paired[pair]], turn
