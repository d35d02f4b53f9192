"""Applying the filters. They spare user instances, and the predictions that those correct."""

import logging
from dataclasses import replace

import numpy as np

from earmark.arrays import Bools, Ints, positions
from earmark.detections import Detections
from earmark.project import Project
from earmark.tracking.corrections import replaced_predictions
from earmark.tracking.filters.config import FilterConfig
from earmark.tracking.order import left_to_right
from earmark.tracking.suppression import culled, suppressed

log = logging.getLogger(__name__)


def apply_filters(
    project: Project, config: FilterConfig | None, is_fresh: bool
) -> tuple[Project, Ints]:
    """`project` without the poses to delete, and their ids. The others keep theirs.

    `is_fresh` says that a model has just found them.
    """
    videos, gone = list(project.videos), [np.zeros(0, np.int64)]
    if config is None:
        return project, gone[0]
    if any(len(video.masks) for video in videos):
        log.warning("--max_instances and the filters act on poses. All the masks stay.")
    for index, video in enumerate(videos):
        gone.append(_filtered_out(video.detections, config, is_fresh))
        rows = np.flatnonzero(~np.isin(video.detections.ids, gone[-1]))
        videos[index] = video._replace(
            detections=video.detections.take(rows), mask_poses=positions(video.mask_poses, rows)
        )
    return replace(project, videos=videos), np.concatenate(gone)


def _filtered_out(detections: Detections, c: FilterConfig, is_fresh: bool) -> Ints:
    d = left_to_right(detections)[0]
    offered = d = d.take(~np.isin(np.arange(len(d)), replaced_predictions(d, None)))
    d = d.take(d.is_user | ~_is_weak(d, c, is_fresh))
    if c.filter_overlapping:
        d = d.take(~suppressed(d, c.filter_overlapping_method, c.filter_overlapping_threshold))
    if c.filter_min_centroid_distance:
        d = d.take(~suppressed(d, "closeness", -c.filter_min_centroid_distance))
    if c.max_instances:
        d = d.take(~culled(d, c.max_instances))
    return np.setdiff1d(offered.ids, d.ids)


def _is_weak(d: Detections, c: FilterConfig, is_fresh: bool) -> Bools:
    """A score that is missing is never too low."""
    is_weak = d.n_visible < c.filter_min_visible_nodes
    with np.errstate(all="ignore"):
        is_weak |= d.n_visible / d.n_nodes < c.filter_min_visible_node_fraction
        means = d.mean_point_scores
        # sleap-nn's inference counts a missing node's score of 0, and its retracking does not.
        if is_fresh:
            means = np.nansum(d.point_scores, axis=1) / (~np.isnan(d.point_scores)).sum(axis=1)
        for scores, least in (
            (d.scores, c.filter_min_instance_score),
            (means, c.filter_min_mean_node_score),
        ):
            if least:  # in a file's precision, so that a stored 0.9 is not under 0.9
                is_weak |= scores.astype(np.float32) < np.float32(least)
    return is_weak
