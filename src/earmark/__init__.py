"""earmark keeps each animal's identity through a video.

The names below load on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earmark.auditing.run import audit as audit
    from earmark.batching.run import batch as batch
    from earmark.compare import compare_trackers as compare_trackers
    from earmark.detections import Detections as Detections
    from earmark.errors import EarmarkError as EarmarkError
    from earmark.exporting.run import export as export
    from earmark.live import Tracker as Tracker
    from earmark.memory import apply_tracking as apply_tracking
    from earmark.pipeline import predict as predict
    from earmark.predictor import Predictor as Predictor
    from earmark.rendering.run import render as render
    from earmark.reviewing.fixing import fix as fix
    from earmark.reviewing.run import review as review
    from earmark.scoring.files import eval_tracking as eval_tracking
    from earmark.tracking.config import TrackerConfig as TrackerConfig
    from earmark.tracking.mot.base import BaseMOTTracker as BaseMOTTracker
    from earmark.tracking.mot.base import build_mot_tracker as build_mot_tracker
    from earmark.tracking.mot.botsort import BoTSORTTracker as BoTSORTTracker
    from earmark.tracking.mot.bytetrack import ByteTracker as ByteTracker
    from earmark.tracking.mot.deepocsort import DeepOCSORTTracker as DeepOCSORTTracker
    from earmark.tracking.mot.deepsort import DeepSORTTracker as DeepSORTTracker
    from earmark.tracking.mot.ocsort import OCSORTTracker as OCSORTTracker
    from earmark.tracking.mot.params import MOTParams as MOTParams
    from earmark.tracking.mot.sort import SORTTracker as SORTTracker
    from earmark.tracking.mot.strongsort import StrongSORTTracker as StrongSORTTracker
    from earmark.tracking.run import track_detections as track_detections

__version__ = "0.2.0"

_HOMES = {
    "audit": "auditing.run",
    "batch": "batching.run",
    "compare_trackers": "compare",
    "Detections": "detections",
    "EarmarkError": "errors",
    "export": "exporting.run",
    "Tracker": "live",
    "apply_tracking": "memory",
    "predict": "pipeline",
    "Predictor": "predictor",
    "fix": "reviewing.fixing",
    "review": "reviewing.run",
    "render": "rendering.run",
    "eval_tracking": "scoring.files",
    "TrackerConfig": "tracking.config",
    "BaseMOTTracker": "tracking.mot.base",
    "build_mot_tracker": "tracking.mot.base",
    "BoTSORTTracker": "tracking.mot.botsort",
    "ByteTracker": "tracking.mot.bytetrack",
    "DeepOCSORTTracker": "tracking.mot.deepocsort",
    "DeepSORTTracker": "tracking.mot.deepsort",
    "OCSORTTracker": "tracking.mot.ocsort",
    "MOTParams": "tracking.mot.params",
    "SORTTracker": "tracking.mot.sort",
    "StrongSORTTracker": "tracking.mot.strongsort",
    "track_detections": "tracking.run",
}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
