"""The record, stored in each output, of how it was made. The keys are sleap-nn's."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from earmark import __version__
from earmark.job import PredictFiles
from earmark.project import Project
from earmark.tracking.filters.config import FilterConfig
from earmark.tracking.project import TrackedProject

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


def filter_record(filters: FilterConfig | None) -> dict[str, Any]:
    return {"filter_config": _set(filters.as_dict())} if filters else {}


def tracking_record(tracked: TrackedProject, started: datetime) -> dict[str, Any]:
    config, settled = tracked.plan.config, tracked.plan.record()
    given = {"tracker": config.tracker} | config.given()
    if config.mot_params and "params" in settled:  # as parsed, not as typed
        given["mot_params"] = {key: settled["params"][key] for key in config.mot_params}
    pairs = zip(tracked.project.videos, tracked.videos, strict=True)
    videos = [
        {"video": index, "video_filename": video.source} | result.record
        for index, (video, result) in enumerate(pairs)
        if len(video.detections.frames)
    ]
    tracking = {"tracker": config.tracker, "carrier": tracked.carrier, **settled, "videos": videos}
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
