"""Scores of tracked detections against true identities.

The public names load on first use. Those that take sleap-io's `Labels` live outside this package,
which itself reads only arrays.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "IdentityMetrics": "evaluation.results",
    "MOTMetrics": "evaluation.results",
    "box_sequence": "evaluation.raw",
    "compare_identity_metrics": "evaluation.results",
    "compute_mot_metrics": "scoring.labels",
    "identity_metrics": "scoring.labels",
    "motion_diagnostic": "scoring.labels",
    "score_sequences": "evaluation.raw",
    "similarity_sequence": "evaluation.raw",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)
