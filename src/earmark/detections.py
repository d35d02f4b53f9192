"""The table that every stage reads: one video's detections as NumPy columns."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark import limits
from earmark.arrays import Bools, Floats, Ints, Singles, rises
from earmark.errors import InputError
from earmark.geometry import poses
from earmark.geometry.masks import Masks, extents

NO_TRACK = -1


class Detections:
    """One video's detections, a row each, sorted by frame. Nothing in earmark modifies one.

    Args:
        frame_idx: (rows,) the frame that each detection is on.
        points: (rows, nodes, 2) x and y in pixels, NaN where missing. A point is one node, and a
            box two opposite corners.
        scores: (rows,) the detector's confidence in each detection. 1 if not given.
        point_scores: (rows, nodes) its confidence in each node, NaN where it gave none.
        frames: every frame that was looked at, if some held nothing.
        is_user: (rows,) whether a person placed the detection.
        tracks: (rows,) the track it already has, or -1.
        track_scores: (rows,) the confidence in that track, NaN where there is none.
        track_names: the names that `tracks` counts in.
        ids: (rows,) a number that stays with the row through `take`: its row in the source file.
        corrects: (rows,) the id of the prediction that a user instance was made from, or -1.
        vectors: (rows, length) re-identification vectors, NaN where there is none.
        masks: what the rows are, if they are not poses: see `from_masks`.
    """

    def __init__(
        self,
        frame_idx: ArrayLike,
        points: ArrayLike,
        *,
        scores: ArrayLike = 1.0,
        point_scores: ArrayLike = np.nan,
        frames: ArrayLike = (),
        is_user: ArrayLike = False,
        tracks: ArrayLike = NO_TRACK,
        track_scores: ArrayLike = np.nan,
        track_names: Sequence[str] = (),
        ids: ArrayLike | None = None,
        corrects: ArrayLike = -1,
        vectors: ArrayLike | None = None,
        masks: Masks | None = None,
    ) -> None:
        shape = np.shape(points)
        if shape == (0,):
            points = np.zeros(shape := (0, 0, 2))
        _check_frame_numbers("frame_idx", frame_idx)
        _check_frame_numbers("frames", frames)
        if np.ndim(frame_idx) == 0:  # one frame, which may hold nothing
            frames = np.append(frames, frame_idx)
        if len(shape) != 3 or shape[2] != 2:
            raise InputError(f"points must have the shape (rows, nodes, 2), not {shape}.")
        limits.NODES.check(shape[1])
        rows = shape[:1]
        self.points: Floats = _column("points", points, np.float64, shape)
        self.frame_idx: Ints = _column("frame_idx", frame_idx, np.int64, rows)
        self.scores: Floats = _column("scores", scores, np.float64, rows)
        self.point_scores: Floats = _column("point_scores", point_scores, np.float64, shape[:2])
        self.is_user: Bools = _column("is_user", is_user, np.bool_, rows)
        self.tracks: Ints = _column("tracks", tracks, np.int64, rows)
        self.track_scores: Floats = _column("track_scores", track_scores, np.float64, rows)
        self.ids: Ints = _column("ids", np.arange(rows[0]) if ids is None else ids, np.int64, rows)
        self.corrects: Ints = _column("corrects", corrects, np.int64, rows)
        self.vectors: Singles | None = None
        if vectors is not None:
            length = np.shape(vectors)[-1] if np.ndim(vectors) else 0
            limits.VECTOR_LENGTH.check(length)
            self.vectors = _column("vectors", vectors, np.float32, (*rows, length))
        self.track_names, self.masks = track_names, masks

        gaps = rises(self.frame_idx, 0)
        every = np.concatenate([self.frame_idx[:1], self.frame_idx[gaps > 0], frames], axis=None)
        every = np.sort(every.astype(np.int64), kind="stable")
        if gaps.min(initial=0) < 0 or (len(every) and every[0] < 0):
            raise InputError("Detections must be sorted by frame_idx, which cannot be negative.")
        limits.FRAME_NUMBER.check(every[-1] if len(every) else 0)
        self.frames: Ints = every[rises(every, -1) > 0]
        # Frame `frames[i]` holds the rows `offsets[i]:offsets[i + 1]`.
        self.offsets: Ints = np.concatenate([self.frame_idx.searchsorted(self.frames), rows])
        if len(self) > limits.DETECTIONS.most:
            limits.DETECTIONS.check(self.largest_frame)

    @classmethod
    def from_masks(cls, frame_idx: ArrayLike, masks: Masks, **columns: Any) -> "Detections":
        """A row for each mask. Its `points` are two corners of its box."""
        masks.check()
        return cls(frame_idx, extents(masks).reshape(-1, 2, 2), masks=masks, **columns)

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"<Detections: {len(self)} rows, {len(self.frames)} frames, {self.n_nodes} nodes>"

    @property
    def n_nodes(self) -> int:
        return self.points.shape[1]

    @property
    def frame_sizes(self) -> Ints:
        """How many detections each of `frames` holds."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def largest_frame(self) -> int:
        """The most detections on one frame."""
        return int(self.frame_sizes.max(initial=0))

    @property
    def frame_positions(self) -> Ints:
        """For each row, the place of its frame in `frames`."""
        return np.arange(len(self.frames)).repeat(self.frame_sizes)

    @property
    def boxes(self) -> Floats:
        """(rows, 4): left, top, right and bottom of the visible nodes. NaN if there are none."""
        return self._measures[0]

    @property
    def centres(self) -> Floats:
        """(rows, 2): the middle of each box."""
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    @property
    def n_visible(self) -> Ints:
        return self._measures[1]

    @property
    def mean_point_scores(self) -> Floats:
        """Over the visible nodes that have a score. NaN if there are none."""
        return self._measures[2]

    @cached_property
    def _measures(self) -> tuple[Floats, Ints, Floats]:
        measures = np.empty((len(self), 4)), np.empty(len(self), np.int64), np.empty(len(self))
        poses.measure(self.points, self.point_scores, *measures)
        return measures

    @cached_property
    def _inverse_norms(self) -> Singles:
        """What brings each vector to unit length. 0 if it is missing, zero or not finite."""
        if self.vectors is None:
            return np.zeros(len(self), np.float32)
        with np.errstate(all="ignore"):
            inverses = 1 / np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        return np.nan_to_num(inverses, posinf=0.0)

    @property
    def has_vector(self) -> Bools:
        return self._inverse_norms > 0

    @cached_property
    def unit_vectors(self) -> Singles:
        """(rows, length), with zeros where there is no usable vector."""
        if self.vectors is None:
            return np.zeros((len(self), 0), np.float32)
        with np.errstate(invalid="ignore"):
            units = self.vectors * self._inverse_norms[:, None]
        units[~self.has_vector] = 0.0
        return units

    def track_slots(self) -> Ints:
        """A number for each row, the same for rows that share both frame and track."""
        return self.frame_positions * (self.tracks.max(initial=0) + 2) + self.tracks

    def repeated_track_frames(self) -> Ints:
        """The frames on which one track holds more than one row."""
        slots = self.track_slots()
        order = np.argsort(slots, kind="stable")
        repeats = order[1:][np.diff(slots[order]) == 0]
        return self.frame_idx[repeats[self.tracks[repeats] != NO_TRACK]]

    def replace(self, **changes: Any) -> "Detections":
        """The same rows, with `changes` as new arguments."""
        return self.take(np.arange(len(self)), **changes)

    def take(self, rows: Ints | Bools, **changes: Any) -> "Detections":
        """The given rows, which must keep the frames in order, with `changes` as new arguments.

        Frames that lose all their rows remain, empty.
        """
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        arguments: dict[str, Any] = {"frames": self.frames, "track_names": self.track_names}
        for name in _ROW_COLUMNS:
            if name not in changes and (column := getattr(self, name)) is not None:
                arguments[name] = column.take(rows, axis=0)
        if self.masks is not None:
            arguments["masks"] = self.masks.take(rows)
        return Detections(**(arguments | changes))


def joined(parts: Sequence[Detections]) -> Detections:
    """Stretches of one video, end to end, with what tracking reads of them. Masks become boxes."""
    if len(parts) == 1:
        return parts[0]
    filled = [d for d in parts if len(d)] or [parts[0]]
    names = ("frame_idx", "points", "scores", "point_scores", "is_user")
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(d, name) for d in filled]) for name in names
    }
    if length := next((d.unit_vectors.shape[1] for d in filled if d.has_vector.any()), 0):
        columns["vectors"] = np.concatenate(
            [
                d.vectors
                if d.vectors is not None and d.vectors.shape[1] == length
                else np.full((len(d), length), np.nan)
                for d in filled
            ]
        )
    return Detections(**columns, frames=np.concatenate([d.frames for d in parts]))


_ROW_COLUMNS = (
    *("frame_idx", "points", "scores", "point_scores"),
    *("is_user", "tracks", "track_scores", "ids", "corrects", "vectors"),
)


def _check_frame_numbers(name: str, values: ArrayLike) -> None:
    """Before they become integers, which would hide the fault."""
    array = np.asarray(values)
    if array.size and array.dtype.kind == "f":
        if not np.isfinite(array).all() or np.mod(array, 1).any():
            raise InputError(f"{name} must be whole numbers: frames, and not seconds.")
        limits.FRAME_NUMBER.check(abs(array).max())


def _column(name: str, values: ArrayLike, dtype: type, shape: tuple[int, ...]) -> Any:
    """Contiguous, writable and of one type, since Numba compiles anew for any other layout."""
    array = np.asarray(values)
    if array.ndim == 0:
        return np.full(shape, array, dtype)
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}.")
    return array.astype(dtype, order="C", copy=not array.flags.carray)
