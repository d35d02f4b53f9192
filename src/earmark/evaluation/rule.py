"""What counts as a match."""

from typing import NamedTuple

from earmark.errors import InputError, UsageError
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.notes import Notes
from earmark.evaluation.rows import Rows
from earmark.project import MASK, Video

# The methods, by their names in the report.
OKS, DISTANCE, MASK_IOU, BOX_IOU = "oks", "distance", "iou", "box_iou"
MEASURES = {OKS: "OKS", DISTANCE: "distance", MASK_IOU: "mask IoU", BOX_IOU: "box IoU"}

HALFWAY = 0.5  # the default least similarity, and that of points just near enough to match
MATCH_PIXELS = 50.0  # the default greatest distance


class Rule(NamedTuple):
    method: str
    threshold: float  # the least similarity or, for DISTANCE, the most pixels
    oks_stddev: float = EvaluationConfig.oks_stddev

    @property
    def least_similarity(self) -> float:
        return HALFWAY if self.method == DISTANCE else self.threshold


def choose_rule(truth: Rows, found: Rows, config: EvaluationConfig, notes: Notes) -> Rule:
    projects = truth.project, found.project
    if MASK in (truth.carrier, found.carrier):
        method = MASK_IOU if truth.carrier == found.carrier else BOX_IOU
    elif any(len(video.node_names) == 1 for project in projects for video in project.videos):
        method = DISTANCE
    else:
        method = BOX_IOU if any(project.is_text for project in projects) else OKS

    threshold = config.match_threshold
    if threshold is None:
        threshold = MATCH_PIXELS if method == DISTANCE else HALFWAY
    if method != DISTANCE and not 0 < threshold <= 1:
        raise UsageError(
            f"These files match by {MEASURES[method]}, so --match_threshold is above 0 and at "
            f"most 1, not {threshold:g}."
        )
    if method != OKS and config.oks_stddev != EvaluationConfig.oks_stddev:
        notes.append(f"--oks_stddev has no effect: these files match by {MEASURES[method]}.")
    return Rule(method, threshold, config.oks_stddev)


def matching_nodes(truth: Video, found: Video, notes: Notes) -> list[str]:
    """The names in `found` that stand for the truth's nodes."""
    missing = [name for name in truth.node_names if name not in found.node_names]
    if not missing or not found.node_names:
        return truth.node_names
    if len(missing) < len(truth.node_names):
        notes.warn(f"The prediction lacks the nodes {', '.join(missing)}.")
        return truth.node_names
    if len(truth.node_names) != len(found.node_names):
        raise InputError("The two files' skeletons have no node in common, so nothing can match.")
    notes.warn("The two skeletons name their nodes differently, so these are compared in order.")
    return found.node_names
