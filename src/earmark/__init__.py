"""earmark keeps each animal's identity through a video.

The names below load on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earmark.detections import Detections
    from earmark.errors import EarmarkError
    from earmark.memory import apply_tracking
    from earmark.pipeline import predict
    from earmark.scoring import eval_tracking
    from earmark.tracking.config import TrackerConfig
    from earmark.tracking.run import track_detections

__version__ = "0.1.0"

__all__ = [
    "Detections",
    "EarmarkError",
    "TrackerConfig",
    "apply_tracking",
    "eval_tracking",
    "predict",
    "track_detections",
]

_HOMES = {
    "Detections": "detections",
    "EarmarkError": "errors",
    "TrackerConfig": "tracking.config",
    "apply_tracking": "memory",
    "eval_tracking": "scoring",
    "predict": "pipeline",
    "track_detections": "tracking.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
