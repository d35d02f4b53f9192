"""What a labels file holds beside its detections: edges, the lengths of its videos and the rest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import sleap_io
from sleap_io.io.slp import read_skeletons, read_videos

from earmark.io.slp import tables
from earmark.io.slp.opening import opened, reporting_damage
from earmark.project import Project

_NOUNS = {
    "rois": "outlines",
    "bboxes": "box annotations",
    "centroids": "centroid annotations",
    "label_images": "label images",
}


class Details(NamedTuple):
    """Of one video."""

    place: int  # among the file's videos
    n_frames: int  # as the video had, or up to the last that is stored
    skeleton: str
    edges: list[tuple[int, int]]  # places among the video's nodes, as are the symmetries
    symmetries: list[tuple[int, int]]
    backend: dict[str, Any]  # sleap-io's record of the video


def read_details(project: Project) -> list[Details]:
    skeletons, backends = [], [dict[str, Any]() for _ in project.videos]
    if not project.is_text:
        with reporting_damage(project.path):
            skeletons = read_skeletons(str(project.path))
            videos = listed_videos(project.path)
            backends = [dict((v.source_video or v).backend_metadata) for v in videos]
    found = []
    for place, (video, backend) in enumerate(zip(project.videos, backends, strict=True)):
        nodes = video.node_names
        used = [s for s in skeletons if set(s.node_names) <= set(nodes)]
        used = [s for s in used if s.node_names == nodes][:1] or used
        claimed = int((backend.get("shape") or [0])[0] or 0)
        found.append(
            Details(
                place,
                max(claimed, int(video.detections.frames.max(initial=-1)) + 1),
                str(used[0].name or "") if used else "",
                _places(nodes, [edge for s in used for edge in s.edge_names]),
                _places(nodes, [sorted(pair) for s in used for pair in s.symmetry_names]),
                backend,
            )
        )
    return found


def _places(nodes: list[str], pairs: Sequence[Sequence[str]]) -> list[tuple[int, int]]:
    return list(dict.fromkeys((nodes.index(a), nodes.index(b)) for a, b in pairs))


def other_annotations(project: Project) -> dict[str, int]:
    """How many the file has of each kind that is neither a pose nor a mask."""
    if project.is_text:
        return {}
    with opened(project.path) as file:
        columns = {
            noun: tables.read_column(file, name, "frame_idx")
            for name, noun in _NOUNS.items()
            if len(file.get(name, ()))
        }
    return {noun: len(column) for noun, column in columns.items() if column is not None}


def count_vectors(project: Project) -> int:
    """Without reading them."""
    if project.is_text:
        return 0
    with opened(project.path) as file:
        return len(file.get("embeddings/vectors", ()))


def listed_videos(path: Path) -> list[sleap_io.Video]:
    """A labels file's videos, unopened."""
    with reporting_damage(path):
        return list(read_videos(str(path), open_backend=False))
