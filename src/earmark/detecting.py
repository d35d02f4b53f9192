"""The models' share of a command: what must hold before they run, and the file that they fill."""

import dataclasses
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from earmark import __version__, provenance
from earmark.detections import Detections
from earmark.errors import InputError, UsageError
from earmark.inference.found import joined
from earmark.inference.journal import Journal
from earmark.inference.models.ensemble import Ensemble
from earmark.inference.storing import with_vectors, write_found
from earmark.inference.videos import run_videos
from earmark.io.destination import check_not_a_video, distinct_stems, video_paths
from earmark.io.slp.amend import store_vectors
from earmark.io.slp.read import read_slp
from earmark.io.sources import HDF5_SUFFIXES, is_video, labels_sources, video_source
from earmark.job import PredictJob
from earmark.progress import Progress
from earmark.project import MASK, POSE, Project
from earmark.selection import FrameSelection
from earmark.tracking.config import TrackerConfig
from earmark.tracking.plan import Contents


class ModelRun:
    """Making one checks all that can be checked. Its `job` has the defaults that models settle."""

    def __init__(self, job: PredictJob, models: Ensemble) -> None:
        self.job, self.models, self.started = job, models, datetime.now()
        path, selection = job.files.data_path, job.selection
        is_laid_out = selection.video_dataset or selection.video_input_format != "channels_last"
        if is_laid_out and path.suffix.lower() not in HDF5_SUFFIXES:
            raise UsageError("--video_dataset and --video_input_format are only for an HDF5 video.")
        self.carrier = MASK if models.makes_masks else POSE
        self.input = None if is_video(path) else read_slp(path, with_vectors=False)
        if self.input is not None:
            labelled = self._labelled(self.input)
            self.sources = labels_sources(self.input, selection, job.files.video_path, labelled)
        elif models.detector is None or models.needs_centroids:
            lacking = "a centroid model" if models.detector else "a model that finds the animals"
            raise UsageError(f"On a video, these models also need {lacking}. Add it with -m.")
        elif job.files.video_path:
            raise UsageError(f"--video_path is for a .slp file, and {path} is a video. Remove it.")
        else:
            self.sources = [video_source(path, selection)]
        if not any(len(source) or source.wanted is None for source in self.sources):
            raise InputError(f"{path} has no such frames. Choose others, with --frames for one.")
        self._settle()

    def _labelled(self, project: Project) -> list[Detections] | None:
        """For each video, the rows of the input that the models start from, if they need any."""
        models, videos = self.models, project.videos
        poses = [v.detections.take(v.detections.n_visible > 0) for v in videos]
        if models.needs_centroids:
            poses = [d.take(d.is_user) for d in poses]
        elif models.detector:
            return None
        else:
            if self.job.selection != FrameSelection():
                raise UsageError("An embedding model alone takes the whole file. Choose no frames.")
            masks = [v.masks.take(v.masks.n_visible > 0) for v in videos]
            assert models.embedder
            if models.embedder.prefers_masks(sum(map(len, poses)), sum(map(len, masks))):
                self.carrier = MASK
                return masks
        if not sum(map(len, poses)):
            need = "user instances" if models.detector else "detections"
            raise InputError(f"{project.path} has no {need}. Add a model that finds the animals.")
        return [models.anchored(d, v.node_names) for d, v in zip(poses, videos, strict=True)]

    def _settle(self) -> None:
        job, models = self.job, self.models
        files, tracking = job.files, job.tracking
        if files.output_path is None and not files.writes_text:
            files = dataclasses.replace(files, output_path=self._default_output())
        if models.embedder and tracking and _has_no_cue(tracking):
            tracking = dataclasses.replace(tracking, features="embeddings")
        self.job = job = dataclasses.replace(job, files=files, tracking=tracking)

        is_read = tracking is not None and self._tracks_by_vectors()
        if models.embedder and not is_read and job.output.save_embeddings != "slp":
            raise UsageError(
                "Nothing would use the embedding model's vectors. Add --save_embeddings slp, or "
                "track by them, as with -t --tracker botsort."
            )
        if not models.embedder and job.output.save_embeddings == "slp":
            raise UsageError("--save_embeddings slp needs an embedding model. Add it with -m.")
        if files.writes_text and sum(bool(len(source)) for source in self.sources) > 1:
            raise UsageError("MOTChallenge text holds one video. Choose it with --video_index.")
        if files.writes_text and self.carrier == MASK and not tracking:
            raise UsageError("Masks become MOTChallenge boxes only when tracked. Add -t.")
        check_not_a_video(files.output, self.video_paths)

    @property
    def video_paths(self) -> list[Path]:
        """All that no output may replace."""
        paths = [path for source in self.sources for path in source.paths]
        return paths + (video_paths(self.input) if self.input else [])

    @property
    def paths_read(self) -> list[Path]:
        return [path for source in self.sources if len(source) for path in source.paths]

    def _default_output(self) -> Path:
        path, video = self.job.files.data_path, ""
        if self.input and (index := self.job.selection.video_index) is not None:
            video = "." + distinct_stems([one.source for one in self.input.videos])[index]
        if self.models.embedder:
            return Path(f"{path}{video}.{'tracked' if self.job.tracking else 'embeddings'}.slp")
        if video:
            return path.with_name(f"{path.stem}{video}.predictions.slp")
        return self.job.files.output

    def _tracks_by_vectors(self) -> bool:
        """Refuses a tracker that needs more than the models will give."""
        assert self.job.tracking
        plan, on_masks = self.job.tracking.plan(), self.carrier == MASK
        contents = Contents(predicted_poses=not on_masks, masks=on_masks)
        if self.input and not self.models.detector:
            contents = Contents.of([t for v in self.input.videos for t in (v.detections, v.masks)])
        if self.models.embedder:
            contents = contents._replace(pose_vectors=not on_masks, mask_vectors=on_masks)
        try:
            return plan.carrier(contents) == self.carrier and plan.reads_vectors
        except InputError as error:
            given = f"{self.carrier}s{' with vectors' if self.models.embedder else ''}"
            raise UsageError(f"The models give only {given}. {error}") from None

    def fill(self, draft: Path, progress: Progress) -> tuple[Project, dict[str, Any]]:
        """Run the models, and write `draft`. Returns its contents, and the record of the run."""
        job, models = self.job, self.models
        files = [job.files.data_path, *self.paths_read]
        settings = (__version__, models.stamps, models.config.changed(), job.selection)
        self.journal = Journal(job.files.output, files, settings, sum(map(len, self.sources)))
        outcomes = run_videos(models, self.sources, self.journal, progress)
        record = provenance.inference_record(models, outcomes, self.started)
        found = [outcome.found for outcome in outcomes]

        if not models.detector:
            assert self.input
            shutil.copyfile(self.input.path, draft)
            record = provenance.lineage_record(self.input) | record
            ids, vectors = (every := joined(found)).ids, every.vectors
        else:
            restores = job.output.restore_source_videos
            vectors = write_found(draft, models.detector, self._videos(), found, restores)
            ids = np.arange(len(vectors))
        if job.output.save_embeddings == "slp" and len(ids):
            store_vectors(draft, self.carrier, ids, vectors)
        project = read_slp(draft, with_vectors=False)
        return with_vectors(project, self.carrier, ids, vectors), record

    def _videos(self) -> list[Any]:
        """A video's true length may be known only once it has been read."""
        return [s.file.reference() if s.file and not self.input else s.video for s in self.sources]


def _has_no_cue(tracking: TrackerConfig) -> bool:
    """Whether the classic tracker was left to choose what it compares."""
    return tracking.tracker == "classic" and not (tracking.features or tracking.appearance_weight)
