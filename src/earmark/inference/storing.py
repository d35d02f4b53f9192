"""From what the models found to a labels file, and to the tables that trackers read."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from earmark.arrays import Ints, Singles, positions
from earmark.detections import NO_TRACK, Detections
from earmark.inference.found import Found, joined
from earmark.inference.models.base import Detector
from earmark.io.slp.create import Places, write_header, write_rows
from earmark.project import MASK, Project


def write_found(
    path: Path, detector: Detector, videos: Sequence[Any], found: Sequence[Found], restores: bool
) -> Singles:
    """Write what was `found` on each of `videos`, and return the rows' vectors."""
    counts = [len(one.frames) for one in found]
    starts = np.cumsum([0, *counts])
    every = joined(  # with the frames of all videos counted through
        [
            one._replace(samples=start + one.frames.searchsorted(one.samples))
            for one, start in zip(found, starts, strict=False)
        ]
    )
    used = [index for index in dict.fromkeys(every.classes.tolist()) if index >= 0]
    names = [detector.stage.folder.classes[index] for index in used]
    write_header(path, videos, detector.skeleton, names, restores)

    shared: dict[str, Any] = {"frames": np.arange(starts[-1]), "scores": every.scores}
    poses, masks = Detections((), np.zeros((0, 1, 2)), frames=shared["frames"]), None
    if len(every.shapes):
        masks = Detections.from_masks(every.samples, every.masks, **shared)
    elif len(every.points):
        tracks = positions(every.classes, np.array(used)) if used else NO_TRACK
        poses = Detections(
            every.samples, every.points, point_scores=every.point_scores, tracks=tracks, **shared
        )
    places = Places(np.repeat(np.arange(len(found)), counts), every.frames)
    write_rows(path, places, poses, masks, every.class_scores if used else np.nan)
    return every.vectors


def with_vectors(project: Project, carrier: str, ids: Ints, vectors: Singles) -> Project:
    """`project`, with `vectors` on its poses or masks `ids`."""
    if not len(ids):
        return project
    holder = "masks" if carrier == MASK else "detections"
    padded, videos = np.pad(vectors, ((0, 1), (0, 0)), constant_values=np.nan), []
    for video in project.videos:
        table = video.on(carrier)
        changes: Any = {holder: table.replace(vectors=padded[positions(table.ids, ids)])}
        videos.append(video._replace(**changes))
    return dataclasses.replace(project, videos=videos)
