"""Another detector's points or boxes, as a video's poses and as a labels file."""

from pathlib import Path

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.detections import Detections
from earmark.errors import InputError
from earmark.geometry.masks import no_masks
from earmark.project import Project, Video

CORNERS = ["top_left", "bottom_right"]


def plain_video(
    name: str, frames: Floats | Ints, points: Floats, scores: Floats, tracks: Ints, names: list[str]
) -> Video:
    """Points, or boxes as two corners, in any order. It has only the frames that hold some."""
    order, n_nodes = np.argsort(frames, kind="stable"), points.shape[1]
    top = np.nanmax(scores, initial=1.0)  # trackers go by the nodes' scores, and take them up to 1
    d = Detections(
        frames[order],
        points[order],
        scores=scores[order],
        point_scores=np.column_stack([scores[order] / top] * n_nodes) if top > 1 else np.nan,
        tracks=tracks[order],
        track_names=names,
    )
    masks = Detections.from_masks([], no_masks(), frames=d.frames)
    return Video(name, "", name, CORNERS if n_nodes == 2 else ["centre"], d, masks, masks.ids)


def write_as_labels(path: Path, project: Project) -> None:
    """A table's boxes or points as a labels file. Text names no video, so that name is made up."""
    # Neither is needed from text to text, and they take a while to load.
    import sleap_io

    from earmark.io.slp.create import create_slp

    if len(project.videos) > 1:
        raise InputError(f"{project.path} has several videos. Use --output_format parquet or csv.")
    video = sleap_io.Video(project.path.with_suffix(".mp4").as_posix(), open_backend=False)
    nodes = project.videos[0].node_names
    edges, name = ([tuple(nodes)], "box") if nodes == CORNERS else ([], "point")
    skeleton = sleap_io.Skeleton(list(nodes), edges=edges, name=name)  # it alters the list
    create_slp(path, project.videos[0].detections, skeleton, video)
