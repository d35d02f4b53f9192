"""The way through: a video or detections in, a labels file or text out."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from earmark import provenance
from earmark.arrays import Ints
from earmark.delivery import Delivery
from earmark.errors import UsageError
from earmark.gathering import StrPath
from earmark.io import motchallenge
from earmark.io.destination import check_not_a_video, video_paths
from earmark.io.imports import read_imported
from earmark.io.plain import write_as_labels
from earmark.io.safe import check_readable
from earmark.io.slp.delete import delete_poses
from earmark.io.slp.opening import is_labels_file
from earmark.io.slp.read import read_slp
from earmark.io.slp.retrack import store_provenance, store_tracks
from earmark.io.yolo import is_yolo_folder
from earmark.job import PredictFiles, PredictJob
from earmark.progress import Progress, silent
from earmark.project import Project
from earmark.subset import drop_other_frames, selected
from earmark.summary import Summary
from earmark.tidy_outputs import check_tidy_outputs, write_tidy_outputs
from earmark.tracking.config import TrackerConfig
from earmark.tracking.filters.run import apply_filters
from earmark.tracking.plan import Flow
from earmark.tracking.project import TrackedProject, track_project

if TYPE_CHECKING:
    from earmark.detecting import ModelRun
    from earmark.inference.models.ensemble import Ensemble


def predict(data_path: StrPath, *, progress: Progress = silent, **options: Any) -> Summary:
    """Do what `earmark predict` does. `options` are its flags, such as `tracking=True`."""
    return run(PredictJob.from_options({"data_path": data_path} | options), progress)


def run(job: PredictJob, progress: Progress = silent, models: "Ensemble | None" = None) -> Summary:
    """`models` are the job's, if they are loaded already."""
    if job.inference or not is_yolo_folder(job.files.data_path):
        check_readable(job.files.data_path)
    model_run = _model_run(job, models)
    job = model_run.job if model_run else job
    files, plan, tracked = job.files, job.tracking.plan() if job.tracking else None, None
    delivery = Delivery(job, model_run)
    check_tidy_outputs(job)

    with delivery.draft() as draft:
        if model_run:
            project, record = model_run.fill(draft, progress)
        else:
            project = _open_for_retracking(job, plan is not None and plan.reads_vectors)
            record = provenance.lineage_record(project)
        kept, filtered = _narrowed(project, job, delivery.detector is not None)
        record |= provenance.filter_record(job.filters)
        # A tracker may refuse a file without vectors or masks, but finding nothing is no fault.
        if plan and not (model_run and _is_empty(kept)):
            started, kept = datetime.now(), replace(kept, provenance=record)
            tracked = track_project(kept, plan, progress, _flows(kept, plan.config, files))
            record |= provenance.tracking_record(tracked, started)
        if files.writes_text:
            motchallenge.write_motchallenge(draft, files.output, kept, tracked)
        elif not files.writes_only_tables:
            _store(
                draft,
                project,
                tracked,
                filtered,
                record | provenance.source_record(files.data_path),
            )
            if job.retracks_a_part:
                drop_other_frames(draft, job.selection)
            delivery.finish(draft, project)
    write_tidy_outputs(job, kept, tracked)
    if model_run:
        model_run.journal.discard()
    return Summary.of(delivery.main_output, kept, tracked, len(filtered))


def _model_run(job: PredictJob, models: "Ensemble | None") -> "ModelRun | None":
    if job.inference is None:
        return None
    # Retracking needs neither torch nor OpenCV, and is over before they would have loaded.
    from earmark.detecting import ModelRun
    from earmark.inference.models.ensemble import Ensemble

    return ModelRun(job, models or Ensemble(job.files.model_paths, job.inference))


def _narrowed(project: Project, job: PredictJob, is_fresh: bool) -> tuple[Project, Ints]:
    """What is left to track, and the ids of the poses to delete."""
    others = np.zeros(0, np.int64)
    if job.retracks_a_part:
        project, others = selected(project, job.selection)
    kept, filtered = apply_filters(project, job.filters, is_fresh)
    return kept, np.append(others, filtered)


def _is_empty(project: Project) -> bool:
    return not any(len(video.detections) or len(video.masks) for video in project.videos)


def _store(
    draft: Path,
    project: Project,
    tracked: TrackedProject | None,
    filtered: Ints,
    record: dict[str, Any],
) -> None:
    """Make `draft` the project as a labels file, with its new tracks and less what was deleted."""
    if project.is_text:
        write_as_labels(draft, project)
    elif project.path != draft:
        shutil.copyfile(project.path, draft)
    if tracked:
        record = record | store_tracks(draft, tracked, filtered)
    delete_poses(draft, project, np.append(filtered, tracked.removed()) if tracked else filtered)
    store_provenance(draft, project.path, record)


def _open_for_retracking(job: PredictJob, with_vectors: bool) -> Project:
    files, project = job.files, read_imported(job.files.data_path, job.imports)
    if project is None:
        if files.data_path.suffix.lower() != ".slp" and not is_labels_file(files.data_path):
            raise UsageError(
                f"{files.data_path} is not a .slp or .txt file, or a table. For a video, add "
                "models with -m."
            )
        project = read_slp(files.data_path, with_vectors)
        check_not_a_video(files.output, video_paths(project))
    if files.writes_text:
        motchallenge.check_one_video(project)
    return project


def _flows(project: Project, config: TrackerConfig, files: PredictFiles) -> Iterable[Flow]:
    if not config.use_flow:
        return ()
    from earmark.flow import video_flows  # these import OpenCV and sleap-io
    from earmark.io.pictures import located_videos
    from earmark.io.video import files_of

    videos = located_videos(project, files.video_path)
    found = [Path(name) for video in videos for name in files_of(video)]
    check_not_a_video(files.output, [path for path in found if path != project.path])
    return video_flows(project, videos, config)
