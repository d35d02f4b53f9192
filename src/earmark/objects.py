"""sleap-io's instances and masks as `Detections`. They are known by their attributes alone."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from earmark import limits
from earmark.arrays import Floats, Singles, groups
from earmark.detections import Detections
from earmark.errors import InputError
from earmark.geometry.masks import Masks
from earmark.project import MASK, aligned_nodes

Frames: TypeAlias = Iterable[tuple[int, Sequence[Any]]]  # frame numbers, each with its objects


class Table(NamedTuple):
    detections: Detections
    objects: list[Any]  # one for each row
    node_names: list[str]


def tabulate(frames: Frames, carrier: str, **columns: Any) -> Table:
    """The poses or masks of `frames`, without their tracks. `columns` go to `Detections`."""
    ordered = sorted(frames, key=lambda frame: frame[0])
    objects = [one for _, held in ordered for one in held]
    if not all(hasattr(one, "rle_counts" if carrier == MASK else "skeleton") for one in objects):
        raise InputError(f"Expected sleap-io's {'masks' if carrier == MASK else 'instances'}.")
    limits.FRAME_NUMBER.check(ordered[-1][0] if ordered else 0)
    numbers = np.array([number for number, _ in ordered], np.int64)
    frame_idx = numbers.repeat([len(held) for _, held in ordered])
    columns = {
        "frames": numbers,
        "scores": np.array([getattr(one, "score", np.nan) for one in objects], float),
        "is_user": np.array([not hasattr(one, "score") for one in objects], bool),
        "vectors": _vectors(objects),
    } | columns
    if carrier == MASK:
        return Table(Detections.from_masks(frame_idx, _masks(objects), **columns), objects, [])
    names, points, scores = _poses(objects)
    return Table(Detections(frame_idx, points, point_scores=scores, **columns), objects, names)


def new_track(name: str) -> Any:
    from sleap_io import Track  # whoever holds its objects has loaded it already

    return Track(name)


def _poses(instances: list[Any]) -> tuple[list[str], Floats, Floats]:
    """Node names, coordinates and scores. Nodes of different skeletons line up by name."""
    kinds: dict[tuple[Any, Any], int] = {}
    kind_of = [kinds.setdefault((one.skeleton, type(one)), len(kinds)) for one in instances]
    skeletons = [skeleton.node_names for skeleton, _ in kinds]
    limits.check_nodes(skeletons)
    names, columns = aligned_nodes(skeletons)
    xy = np.full((len(instances), len(names), 2), np.nan)
    scores = np.full(xy.shape[:2], np.nan)
    for nodes, rows in zip(columns, groups(np.array(kind_of), len(kinds)), strict=True):
        points, place = (
            [instances[row].points for row in rows],
            (rows[:, None], np.array(nodes, np.int64)),
        )
        if any(len(own) != len(nodes) for own in points):
            raise InputError("An instance has more or fewer points than its skeleton has nodes.")
        found = np.array([own["xy"] for own in points])
        found[~np.array([own["visible"] for own in points])] = np.nan
        xy[place] = found
        if "score" in points[0].dtype.names:
            scores[place] = [own["score"] for own in points]
    return names, xy, scores


def _masks(masks: list[Any]) -> Masks:
    lengths = np.array([len(mask.rle_counts) for mask in masks], np.int64)
    return Masks(
        np.array([(mask.height, mask.width) for mask in masks], np.int64).reshape(-1, 2),
        np.column_stack([lengths.cumsum() - lengths, lengths.cumsum()]),
        np.concatenate([np.zeros(0, np.uint32), *(m.rle_counts for m in masks)]).astype(np.uint32),
        np.array([(*mask.scale, *mask.offset) for mask in masks], float).reshape(-1, 4),
    )


def _vectors(objects: list[Any]) -> Singles | None:
    """A vector whose length is not that of the first usable one is left as zeros: unusable."""
    held = {
        row: one.identity_embedding.vector
        for row, one in enumerate(objects)
        if one.identity_embedding is not None
    }
    if not held:
        return None
    length = next((len(v) for v in held.values() if np.isfinite(v).all() and v.any()), 1)
    limits.VECTOR_LENGTH.check(length)
    vectors = np.full((len(objects), length), np.nan, np.float32)
    for row, vector in held.items():
        vectors[row] = vector if len(vector) == length else 0.0
    return vectors
