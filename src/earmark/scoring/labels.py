"""Scores of sleap-io's `Labels` in memory, under the names that `sleap_nn.evaluation` has."""

from typing import Any

import sleap_io

from earmark.errors import UsageError
from earmark.evaluation.comparison import Comparison, compare_projects
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.identity import identity_block
from earmark.evaluation.mot import mot_block
from earmark.evaluation.motion import motion
from earmark.evaluation.results import IdentityMetrics, MOTMetrics
from earmark.evaluation.rows import Rows
from earmark.io.labels import project_of
from earmark.project import MASK, POSE


def identity_metrics(
    gt_labels: sleap_io.Labels, pred_labels: sleap_io.Labels, carrier: str = POSE, **options: Any
) -> IdentityMetrics:
    """The identity block. `options` are those of `eval-tracking`, such as `match_threshold`."""
    return IdentityMetrics(**identity_block(_compared(gt_labels, pred_labels, carrier, options)))


def compute_mot_metrics(
    gt_labels: sleap_io.Labels, pred_labels: sleap_io.Labels, carrier: str = POSE, **options: Any
) -> MOTMetrics:
    """The `mot` block. A track with two detections on one frame raises a `ValueError`."""
    if cuts := sorted(options.keys() & {"mt_threshold", "ml_threshold"}):
        raise UsageError(f"{cuts[0]} is for identity_metrics. These metrics' limits are fixed.")
    return MOTMetrics(**mot_block(_compared(gt_labels, pred_labels, carrier, options))[0])


def motion_diagnostic(labels: sleap_io.Labels, carrier: str = POSE) -> dict[str, Any]:
    """How far the tracked animals move in a frame, in pixels and for their size."""
    return motion(_rows(labels, carrier))


def _compared(
    truth: sleap_io.Labels, found: sleap_io.Labels, carrier: str, options: dict[str, Any]
) -> Comparison:
    config = EvaluationConfig(carrier=carrier, **options)
    return compare_projects(_rows(truth, carrier), _rows(found, carrier), config)


def _rows(labels: sleap_io.Labels, carrier: str) -> Rows:
    if carrier not in (POSE, MASK):
        raise UsageError(f"carrier takes {POSE} or {MASK}, not {carrier!r}.")
    return Rows(project_of(labels.materialize() if labels.is_lazy else labels), carrier)
