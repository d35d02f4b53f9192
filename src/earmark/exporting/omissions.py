"""What a format cannot hold, counted."""

from collections.abc import Iterable

import numpy as np

from earmark.arrays import Bools
from earmark.io.named_table import is_parquet, text_header
from earmark.io.number_table import Column
from earmark.io.plain import CORNERS
from earmark.io.recordings import Recording, tracks_in_use
from earmark.project import MASK, POSE, Project

ARRAY_FORMATS = ("analysis_h5", "nwb")  # they have a column for each track, and hold only poses
_POSES, _MASKS, _UNTRACKED = WHOLE_DETECTIONS = ("poses", "masks", "detections with no track")
_TIDY_COLUMNS = [Column(name, (name,)) for name in ("framenumber", "fishid", "occluded")]


def omissions(kind: str, project: Project, chosen: dict[int, Recording]) -> dict[str, int]:
    """What `kind` loses of the `chosen` videos, which are by their place in the project."""
    videos, recordings = [project.videos[place] for place in chosen], chosen.values()
    nodes = {node for recording in recordings for node in recording.nodes}
    n_poses, n_masks = (sum(len(video.on(c)) for video in videos) for c in (POSE, MASK))
    counts = {_MASKS: n_masks} if nodes else {"masks' shapes": n_masks, _POSES: n_poses}
    if kind in ARRAY_FORMATS:
        counts[_UNTRACKED] = _total(~r.is_tracked & ~r.is_replaced for r in recordings)
        counts["predictions that a person corrected"] = _total(r.is_replaced for r in recordings)
    elif kind == "mot":
        tables = [recording.detections for recording in recordings]
        names = {d.track_names[track] for d in tables for track in tracks_in_use(d)}
        counts["nodes"] = len(nodes - {*CORNERS})
        counts["track names"] = sum(not name.isdecimal() for name in names)
    elif project.is_text and nodes == {*CORNERS}:
        counts["boxes' sizes"] = n_poses
    if kind != "analysis_h5":
        scores = (r.detections.track_scores[r.is_tracked] for r in recordings)
        counts["tracking scores"] = _total(np.nan_to_num(own) != 0 for own in scores)
    return counts


def unread_nodes(project: Project) -> int:
    """How many nodes have columns in the input, if it is a tidy table."""
    if not project.is_text:
        return 0
    if is_parquet(project.path):
        import pyarrow.parquet  # it is slow to load

        headings = pyarrow.parquet.read_schema(project.path).names
    else:
        header = text_header(project.path, _TIDY_COLUMNS)
        headings = header.cells if header else []
    return sum(heading.endswith(".score") for heading in headings)


def _total(marks: Iterable[Bools]) -> int:
    return sum(int(own.sum()) for own in marks)


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{noun} ({count:,})" for noun, count in counts.items() if count)
