"""From two labels files to a report: what `eval-tracking` does."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from earmark.arrays import positions
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.mot import mot_block
from earmark.io.destination import check_report_destination
from earmark.io.safe import replacing
from earmark.io.slp.read import read_slp
from earmark.job import ScoringJob, StrPath
from earmark.project import Project, Video


def eval_tracking(
    ground_truth_path: StrPath, predicted_path: StrPath, **options: Any
) -> dict[str, Any]:
    """Score a tracked file against the truth. `options` are the command's, such as `save_metrics`.

    Returns the report that `save_metrics` stores.
    """
    paths = {"ground_truth_path": ground_truth_path, "predicted_path": predicted_path}
    return score(ScoringJob.from_options(paths | options))


def score(job: ScoringJob) -> dict[str, Any]:
    files = job.files
    if files.save_metrics:
        check_report_destination(
            files.save_metrics, [files.ground_truth_path, files.predicted_path]
        )
    truth, found = read_slp(files.ground_truth_path), read_slp(files.predicted_path)
    notes: list[str] = []
    pairs = _pair_videos(truth, found, notes)
    by_distance = any(len(video.node_names) == 1 for pair in pairs for video in pair)
    if by_distance and job.evaluation.oks_stddev != EvaluationConfig.oks_stddev:
        notes.append("--oks_stddev has no effect: one-node skeletons match by distance.")
    truth_ids, found_ids = _identities(truth, notes), _identities(found, notes)
    videos = [
        (
            _as_scored(a, truth_ids, a.node_names),
            _as_scored(b, found_ids, b.node_names if by_distance else _node_order(a, b, notes)),
        )
        for a, b in pairs
    ]
    if job.evaluation.user_labels_only:
        videos = [(a.take(a.is_user), b) for a, b in videos]
    for project, side in zip((truth, found), zip(*videos, strict=True), strict=True):
        if all((detections.tracks == NO_TRACK).all() for detections in side):
            raise InputError(f"{project.path} has no tracked poses to score. Track it first.")

    block = mot_block(videos, job.evaluation, by_distance)
    block["notes"] = list(dict.fromkeys(notes + block["notes"]))
    report = {"carrier": "pose", "mot": block}
    if files.save_metrics:
        with replacing(files.save_metrics) as draft:
            draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def _pair_videos(truth: Project, found: Project, notes: list[str]) -> list[tuple[Video, Video]]:
    """By path, else by a file name that is unique, else because each file has only one."""
    sides = [[v for v in project.videos if len(v.detections.frames)] for project in (truth, found)]
    keys: list[Callable[[Video], Hashable]] = [
        lambda video: (video.source, video.dataset),
        lambda video: video.source,
        _file_name,
    ]
    if len(sides[0]) == len(sides[1]) == 1:
        keys.append(lambda video: None)
    waiting, pairs = [dict(enumerate(side)) for side in sides], []
    for key in keys:
        holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, videos in enumerate(waiting):
            for index, video in videos.items():
                holders[key(video)][side].append(index)
        for ours, theirs in holders.values():
            if len(ours) == len(theirs) == 1:
                pairs.append((waiting[0].pop(ours[0]), waiting[1].pop(theirs[0])))

    scored, unscored = [], list(waiting[0].values())
    for a, b in pairs:
        if (positions(a.detections.frames, b.detections.frames) < 0).all():
            unscored.append(a)
            continue
        scored.append((a, b))
        if _file_name(a) != _file_name(b):
            notes.append(f"Assuming that {a.source} and {b.source} are the same video.")
    if not scored:
        raise InputError(
            f"{truth.path} and {found.path} have no frame of any video in common. "
            "Check that both are of the same recording."
        )
    notes += [f"{video.source} is not scored: the prediction lacks it." for video in unscored]
    return scored


def _file_name(video: Video) -> str:
    return re.split(r"[/\\]", video.source)[-1]


def _identities(project: Project, notes: list[str]) -> np.ndarray:
    """A number for each track, the same for tracks of one name, and at the end -1 for none."""
    names, numbers = np.unique(project.track_names, return_inverse=True)
    if len(names) < len(numbers):
        notes.append(f"Some tracks of {project.path.name} share a name, and count as one.")
    return np.append(numbers, NO_TRACK)


def _node_order(truth: Video, found: Video, notes: list[str]) -> list[str]:
    """The names in `found` that stand for the truth's nodes."""
    missing = [name for name in truth.node_names if name not in found.node_names]
    if not missing or not found.node_names:
        return truth.node_names
    if len(missing) < len(truth.node_names):
        notes.append(f"The prediction lacks the nodes {', '.join(missing)}.")
        return truth.node_names
    if len(truth.node_names) != len(found.node_names):
        raise InputError("The two files' skeletons have no node in common, so nothing can match.")
    notes.append("The two skeletons name their nodes differently, so these are compared in order.")
    return found.node_names


def _as_scored(video: Video, identities: np.ndarray, node_names: list[str]) -> Detections:
    d = video.detections
    points = d.points
    if node_names != video.node_names:
        points = np.full((len(d), len(node_names), 2), np.nan)
        for column, name in enumerate(node_names):
            if name in video.node_names:
                points[:, column] = d.points[:, video.node_names.index(name)]
    return d.replace(points=points, point_scores=np.nan, tracks=identities[d.tracks])
