"""The record, stored in each output, of how it was made. The keys are sleap-nn's."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark import __version__
from earmark.project import Project
from earmark.tracking.filters.config import FilterConfig
from earmark.tracking.project import TrackedProject

if TYPE_CHECKING:
    from earmark.inference.models.ensemble import Ensemble
    from earmark.inference.videos import Outcome


def source_record(source: Path) -> dict[str, Any]:
    return {"earmark_version": __version__, "source_file": str(source.absolute())}


def lineage_record(project: Project) -> dict[str, Any]:
    """A retracked file keeps its input's notes, and the whole of its record as lineage."""
    return project.provenance | {"input_provenance": project.provenance}


def inference_record(
    models: "Ensemble", outcomes: "list[Outcome]", started: datetime
) -> dict[str, Any]:
    folders = [stage.folder for stage in models.stages]
    settings = {k: str(v) if isinstance(v, Path) else v for k, v in models.config.as_dict().items()}
    match [folder for folder in folders if folder.kind != "embedding"] or folders:
        case [first, second]:
            settings |= {"centroid_scale": first.scale, "instance_scale": second.scale}
            settings["crop_size"] = [second.crop_size] * 2
        case [only]:
            settings["scale"] = only.scale
    frames: dict[str, Any] = {"frames_processed": sum(len(o.found.frames) for o in outcomes)}
    if any(len(outcome.unreadable) for outcome in outcomes):
        frames["unreadable_frames"] = [outcome.unreadable.tolist() for outcome in outcomes]
    return _timing("inference", started) | {
        "model_paths": [str(folder.path.absolute()) for folder in folders],
        "model_type": models.detector.layer if models.detector else "embedding",
        "device": str(models.device),
        "frame_selection": frames,
        "inference_config": _set(settings),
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
