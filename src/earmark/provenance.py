"""The record, stored in each output, of how it was made. The keys are sleap-nn's."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from earmark import __version__
from earmark.io.slp.read import Project
from earmark.job import PredictFiles
from earmark.tracking.config import TrackerConfig
from earmark.tracking.run import TrackedVideo

if TYPE_CHECKING:
    from earmark.inference.topdown import TopDownModel


def source_record(files: PredictFiles) -> dict[str, Any]:
    return {"earmark_version": __version__, "source_file": str(files.data_path.absolute())}


def lineage_record(project: Project) -> dict[str, Any]:
    """A retracked file keeps its input's notes, and the whole of its record as lineage."""
    return project.provenance | {"input_provenance": project.provenance}


def inference_record(model: "TopDownModel", n_frames: int, started: datetime) -> dict[str, Any]:
    settings = _set(model.config.as_dict()) | {
        "centroid_scale": model.first.scale,
        "instance_scale": model.second.scale,
        "crop_size": [model.crop_size] * 2,
    }
    return _timing("inference", started) | {
        "model_paths": [str(folder.path.absolute()) for folder in (model.first, model.second)],
        "model_type": "TopDownLayer",
        "device": str(model.device),
        "frame_selection": {"frames_processed": n_frames},
        "inference_config": settings,
    }


def tracking_record(
    project: Project, config: TrackerConfig, results: Sequence[TrackedVideo], started: datetime
) -> dict[str, Any]:
    params = config.params().as_dict()
    given = _set(config.as_dict())
    if config.mot_params:  # as parsed, not as typed
        given["mot_params"] = {key: params[key] for key in config.mot_params}
    videos = [
        {"video": index, "video_filename": video.source} | result.record
        for index, (video, result) in enumerate(zip(project.videos, results, strict=True))
        if len(video.detections.frames)
    ]
    tracking = {"tracker": config.tracker, "carrier": "pose", "params": params, "videos": videos}
    return _timing("tracking", started) | {"tracking_config": given, "tracking": tracking}


def _timing(stage: str, started: datetime) -> dict[str, Any]:
    ended = datetime.now()
    return {
        f"{stage}_start_timestamp": started.isoformat(),
        f"{stage}_end_timestamp": ended.isoformat(),
        f"{stage}_runtime_seconds": (ended - started).total_seconds(),
    }


def _set(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
