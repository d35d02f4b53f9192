"""The way through: a video or a labels file in, a labels file out."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from earmark import provenance
from earmark.errors import UsageError
from earmark.inference.config import InferenceConfig
from earmark.io.destination import check_labels_destination, check_not_a_video, video_paths
from earmark.io.safe import check_readable, replacing
from earmark.io.slp.opening import is_labels_file
from earmark.io.slp.read import read_slp
from earmark.io.slp.retrack import store_provenance, store_tracks
from earmark.job import PredictFiles, PredictJob, StrPath
from earmark.progress import Progress, silent
from earmark.project import Project
from earmark.summary import Summary
from earmark.tracking.project import track_project


def predict(data_path: StrPath, *, progress: Progress = silent, **options: Any) -> Summary:
    """Do what `earmark predict` does. `options` are its flags, such as `tracking=True`."""
    return run(PredictJob.from_options({"data_path": data_path} | options), progress)


def run(job: PredictJob, progress: Progress = silent) -> Summary:
    files, plan, tracked = job.files, job.tracking.plan() if job.tracking else None, None
    check_readable(files.data_path)
    if job.inference:
        check_not_a_video(files.output, [files.data_path])
    check_labels_destination(files.output, files.data_path, files.overwrite)

    with replacing(files.output) as draft:
        if job.inference:
            record = _detect(files, job.inference, draft, progress)
            project = read_slp(draft)
        else:
            project = _open_for_retracking(files, plan is not None and plan.reads_vectors)
            record = provenance.lineage_record(project)
            shutil.copyfile(files.data_path, draft)
        if plan:
            started = datetime.now()
            tracked = track_project(project, plan, progress)
            record |= provenance.tracking_record(tracked, started)
            store_tracks(draft, tracked)
        store_provenance(draft, project, record | provenance.source_record(files))
    return Summary.of(files.output, project, tracked)


def _detect(
    files: PredictFiles, config: InferenceConfig, draft: Path, progress: Progress
) -> dict[str, Any]:
    """Write the video's poses to `draft`, and return the record of that."""
    if is_labels_file(files.data_path):
        raise UsageError("Models run on a video, not a .slp file. To retrack one, leave out -m.")
    # Retracking needs neither torch nor OpenCV, and is over before they would have loaded.
    from earmark.inference.run import detect
    from earmark.inference.topdown import TopDownModel
    from earmark.io.slp.create import create_slp
    from earmark.io.video import VideoFile

    started, video = datetime.now(), VideoFile(files.data_path)
    model = TopDownModel(files.model_paths, config)
    detections = detect(model, video, video.n_frames, progress)
    numbers = video.frame_numbers  # with gaps, where frames could not be decoded
    detections = detections.replace(frame_idx=numbers[detections.frame_idx], frames=numbers)
    create_slp(draft, detections, model.skeleton, video.reference())
    return provenance.inference_record(model, len(detections.frames), started)


def _open_for_retracking(files: PredictFiles, with_vectors: bool) -> Project:
    if files.data_path.suffix.lower() != ".slp" and not is_labels_file(files.data_path):
        raise UsageError(f"{files.data_path} is not a .slp file. For a video, add models with -m.")
    project = read_slp(files.data_path, with_vectors)
    check_not_a_video(files.output, video_paths(project))
    return project
