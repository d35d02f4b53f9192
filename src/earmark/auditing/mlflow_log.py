"""An audit's report as a run of an MLflow experiment."""

import importlib.util
import logging
import os
from typing import Any

from earmark.errors import InputError, UsageError

log = logging.getLogger(__name__)


def require_mlflow() -> None:
    if importlib.util.find_spec("mlflow") is None:
        raise UsageError('--mlflow_experiment needs MLflow. Run: pip install "earmark[mlflow]"')


def log_report(report: dict[str, Any], experiment: str, run_name: str) -> None:
    """To the store that MLFLOW_TRACKING_URI names, or else to MLflow's own in this folder."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # it would report usage to its makers
    import mlflow

    figures = report | {
        f"{kind}.{name}": value
        for kind, tally in report["by_type"].items()
        for name, value in tally.items()
    }
    try:
        mlflow.set_experiment(experiment)
        with mlflow.start_run(run_name=run_name, nested=mlflow.active_run() is not None):
            mlflow.log_params({name: report[name] for name in ("tracked", "review")})
            mlflow.log_metrics({n: v for n, v in figures.items() if isinstance(v, int | float)})
            mlflow.log_dict(report, "audit.json")
    except Exception as error:  # each kind of store raises its own
        raise InputError(f"MLflow failed. Check MLFLOW_TRACKING_URI. It says: {error}") from error
    log.info("Logged to the MLflow experiment %s.", experiment)
