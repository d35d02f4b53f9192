"""What the models find on some frames, as plain columns that can be joined and stored."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Bools, Ints, spans
from earmark.detections import Detections
from earmark.geometry.masks import Masks

_UNUSED = np.zeros(0)


class Found(NamedTuple):
    """A row for each pose or each mask, in order of frame. A column that is not used is empty."""

    frames: np.ndarray = _UNUSED  # not by row: all that were looked at
    samples: np.ndarray = _UNUSED  # each row's place in its batch, or later on its frame's number
    scores: np.ndarray = _UNUSED
    points: np.ndarray = _UNUSED  # (rows, nodes, 2), in the frame's pixels
    point_scores: np.ndarray = _UNUSED
    classes: np.ndarray = _UNUSED  # -1 for none
    class_scores: np.ndarray = _UNUSED
    vectors: np.ndarray = _UNUSED
    ids: np.ndarray = _UNUSED  # of rows that came from a labels file
    shapes: np.ndarray = _UNUSED  # these two are as in `Masks`
    placements: np.ndarray = _UNUSED
    run_counts: np.ndarray = _UNUSED
    runs: np.ndarray = _UNUSED  # not by row: the masks' runs, end to end

    @classmethod
    def of_masks(cls, rows: Sequence[tuple[int, float, Bools, Sequence[float]]]) -> "Found":
        """Each of `rows` is a sample, a score, a mask's pixels and its placement."""
        if not rows:
            return cls()
        samples, scores, grids, placements = zip(*rows, strict=True)
        runs = [_runs(grid) for grid in grids]
        return cls(
            samples=np.array(samples),
            scores=np.array(scores),
            shapes=np.array([grid.shape for grid in grids]),
            placements=np.array(placements, np.float64),
            run_counts=np.array(list(map(len, runs))),
            runs=np.concatenate(runs),
        )

    @classmethod
    def of_labels(cls, labelled: Detections, frames: Ints) -> "Found":
        """The rows on `frames`, which are consecutive among those of `labelled`."""
        rows = np.arange(*np.searchsorted(labelled.frame_idx, [frames[0], frames[-1] + 1]))
        rows = rows[np.isin(labelled.frame_idx[rows], frames)]
        found = cls(samples=frames.searchsorted(labelled.frame_idx[rows]), ids=labelled.ids[rows])
        if labelled.masks is None:
            return found._replace(points=labelled.points[rows])
        shapes, ranges, runs, placements = labelled.masks.take(rows)
        counts, runs = np.diff(ranges)[:, 0], runs[spans(*ranges.T)]
        return found._replace(shapes=shapes, placements=placements, run_counts=counts, runs=runs)

    @property
    def masks(self) -> Masks:
        stops = self.run_counts.astype(np.int64).cumsum()
        return Masks(
            self.shapes.reshape(-1, 2).astype(np.int64),
            np.column_stack([stops - self.run_counts, stops]).astype(np.int64),
            self.runs.astype(np.uint32, copy=False),
            self.placements.reshape(-1, 4),
        )

    def take(self, rows: Ints | Bools) -> "Found":
        """Of poses, before `frames` is filled in."""
        return Found(*(column[rows] if len(column) else column for column in self))

    def best(self, most: int | None) -> "Found":
        return self if most is None else self.take(best_rows(self.samples, self.scores, most))


def joined(parts: Sequence[Found]) -> Found:
    filled = (
        [part for part in column if len(part)] for column in zip(Found(), *parts, strict=True)
    )
    return Found(*(np.concatenate(column) if column else _UNUSED for column in filled))


def best_rows(samples: Ints, scores: Any, most: int) -> Ints:
    """Each sample's rows: all in their own order, or if there are too many the best, best first."""
    is_crowded = np.bincount(samples)[samples] > most
    order = np.lexsort((np.where(is_crowded, -scores, 0), samples))
    return order[np.arange(len(order)) - samples.searchsorted(samples) < most]


def pixels_of(masks: Masks, row: int) -> Bools:
    runs, (height, width) = masks.runs[slice(*masks.spans[row])], masks.shapes[row]
    pixels = np.zeros(height * width, bool)
    drawn = np.repeat(np.arange(len(runs)) % 2 == 1, runs)[: len(pixels)]
    pixels[: len(drawn)] = drawn
    return pixels.reshape(height, width)


def _runs(pixels: Bools) -> np.ndarray:
    changes = np.flatnonzero(np.diff(pixels.ravel(), prepend=False))
    return np.diff(changes, prepend=0, append=pixels.size).astype(np.uint32)
