"""The `mot` metrics of plain arrays, for people with their own boxes or similarities."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Ints
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.evaluation.mot import first_repeat, mot_metrics, without_dont_care
from earmark.evaluation.rule import BOX_IOU, HALFWAY, Rule
from earmark.evaluation.sequence import Sequence, Side, joined
from earmark.evaluation.similarity import compare

_ROUNDING = 1e-6


def similarity_sequence(
    truth_ids: Iterable[ArrayLike], predicted_ids: Iterable[ArrayLike], similarities: Iterable[Any]
) -> Sequence:
    """One video, from each frame's whole-number ids and its (truth, predicted) matrix of 0 to 1."""
    animals, tracks = ([np.ravel(i) for i in side] for side in (truth_ids, predicted_ids))
    matrices = [np.asarray(matrix, np.float64) for matrix in similarities]
    if not len(animals) == len(tracks) == len(matrices):
        raise InputError("The ids and the similarities must be for the same number of frames.")
    offsets = [np.cumsum([0, *map(len, side)]) for side in (animals, tracks)]
    none = np.zeros(0, np.int64)
    listed = [(none, none, np.zeros(0))]
    for frame, matrix in enumerate(matrices):
        shape = len(animals[frame]), len(tracks[frame])
        if matrix.shape != shape and (matrix.size or min(shape)):
            raise InputError(f"Frame {frame} needs a matrix of shape {shape}, not {matrix.shape}.")
        rows, columns = np.nonzero(matrix.reshape(shape) > 0)
        values = matrix.reshape(shape)[rows, columns]
        listed.append((rows + offsets[0][frame], columns + offsets[1][frame], values))
    rows, columns, values = map(np.concatenate, zip(*listed, strict=True))
    if (values > 1 + _ROUNDING).any():
        raise InputError(f"Similarities are at most 1, not {values.max():g}.")
    ids = (np.concatenate([none, *filter(len, side)]) for side in (animals, tracks))
    truth, found = map(Side, offsets, ids, (rows, columns))
    frames = np.arange(len(animals))
    return Sequence(truth, found, np.searchsorted(rows, truth.offsets), values, frames, 0 * frames)


def box_sequence(truth: Detections, predicted: Detections) -> Sequence:
    """One video, by the IoU of the boxes, on every frame of either table. `tracks` are the ids."""
    if not np.array_equal(truth.frames, predicted.frames):
        frames = np.union1d(truth.frames, predicted.frames)
        truth, predicted = truth.replace(frames=frames), predicted.replace(frames=frames)
    return compare(truth, predicted, Rule(BOX_IOU, HALFWAY))


def score_sequences(*videos: Sequence, threshold: float = HALFWAY) -> dict[str, Any]:
    """CLEAR, IDF1 and HOTA over `videos`, each with ids of its own, under the `mot` block's keys.

    The id -1 means untracked: such a prediction is left out, and so is one that matches such truth.
    """
    if not videos or not 0 < threshold <= 1:
        raise InputError("Scoring needs a video, and a threshold above 0 and at most 1.")
    parts, counts = [], [0, 0]
    for index, video in enumerate(videos):
        sides = []
        for which, side in enumerate((video.truth, video.found)):
            sides.append(side._replace(ids=_numbered(side.ids, counts[which])))
            counts[which] = sides[-1].ids.max(initial=counts[which]) + 1
            if repeat := first_repeat(sides[-1]):
                raise InputError(f"An id occurs twice on frame {video.frames[repeat[0]]}.")
        parts.append(video._replace(truth=sides[0], found=sides[1], videos=video.videos + index))
    s = joined(parts)
    s = s.with_rows(np.ones(len(s.truth.ids), bool), s.found.ids != NO_TRACK)
    return mot_metrics(without_dont_care(s, threshold), threshold)[0]


def _numbered(ids: Ints, first: int) -> Ints:
    """Small numbers from `first` on, in the place of any others."""
    return np.where(ids == NO_TRACK, NO_TRACK, np.unique(ids, return_inverse=True)[1] + first)
