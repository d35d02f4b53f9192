"""A run's outputs: checked before the work, and given the forms that were asked for after it."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from earmark.errors import InputError, UsageError
from earmark.io import destination
from earmark.io.recordings import by_place, pose_recordings
from earmark.io.safe import replacing
from earmark.io.slp.amend import drop_empty_frames, store_vectors
from earmark.io.slp.opening import is_labels_file
from earmark.io.slp.read import read_slp
from earmark.job import PredictJob
from earmark.outputs import OutputConfig
from earmark.project import POSE, Project

if TYPE_CHECKING:
    from earmark.detecting import ModelRun

log = logging.getLogger(__name__)


class Delivery:
    def __init__(self, job: PredictJob, model_run: "ModelRun | None") -> None:
        self.files, self.config, self.model_run = job.files, job.output, model_run
        self.detector = model_run.models.detector if model_run else None
        self.main_output, files, c = job.files.main_output, job.files, job.output
        kind = self.detector.stage.folder.kind if self.detector else ""
        for name, is_idle in (
            ("centroid_output", kind != "centroid"),
            ("mask_output", "segmentation" not in kind),
            ("polygon_epsilon", c.mask_output == "mask"),
            ("restore_source_videos", not (kind and model_run and model_run.input)),
            ("embed", "slp" not in files.formats),
        ):
            if is_idle and getattr(c, name) != getattr(OutputConfig, name):
                log.warning("--%s has no effect on this run.", name)
        if c.save_embeddings == "slp" and "slp" not in files.formats:
            raise UsageError("--save_embeddings slp needs --output_format slp. Add it.")
        if files.writes_text:
            destination.check_text_destination(files.output, files.overwrite)
        elif "slp" in files.formats:
            destination.check_labels_destination(files.output, files.data_path, files.overwrite)
        only_centroids = kind == "centroid" and c.centroid_output == "centroid"
        if "analysis_h5" in files.formats and ("segmentation" in kind or only_centroids):
            raise UsageError("An analysis file holds only poses. Use --output_format slp.")
        self.embeds, self.analysis_paths = False, list[Path]()
        if "analysis_h5" in files.formats or (
            c.embed in ("true", "auto") and "slp" in files.formats
        ):
            self._plan_conversions()

    def _plan_conversions(self) -> None:
        """Settle and check what depends on the input's videos."""
        from earmark.io import analysis, conversions  # these import sleap-io
        from earmark.io.slp import details

        files, run = self.files, self.model_run
        if run:
            source, videos = run.input, [one.video for one in run.sources]
            protected, shown = run.video_paths, run.paths_read
        elif files.data_path.is_file() and is_labels_file(files.data_path):
            source = read_slp(files.data_path, with_vectors=False, with_points=False)
            videos = details.listed_videos(source.path)
            protected = shown = destination.video_paths(source)
        else:
            source, videos, protected, shown = None, [], [], []
        has_frames = _has_frames(source)
        if "slp" in files.formats and (self.detector or not has_frames):
            self.embeds = self.config.embed == "true" or (
                self.config.embed == "auto" and has_frames
            )
        if self.embeds:
            conversions.check_embeddable(shown)
        if "analysis_h5" in files.formats:
            names = [str((video.source_video or video).filename) for video in videos]
            self.analysis_paths = destination.analysis_paths(files.output, names)
            destination.check_not_videos(self.analysis_paths, protected)
            for path in self.analysis_paths:
                analysis.check_analysis_destination(path, files.overwrite)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A name to write the labels or the text to. It becomes the output, if that is wanted."""
        if self.files.formats & {"slp", "mot"}:
            with replacing(self.files.output) as draft:
                yield draft
            return
        with tempfile.TemporaryDirectory(dir=self.files.output.parent) as folder:
            yield Path(folder, "labels.slp")

    def finish(self, draft: Path, project: Project) -> None:
        """`draft` is a whole labels file, which was made from `project`."""
        c, files = self.config, self.files
        if c.save_embeddings == "none":
            store_vectors(draft, POSE, np.zeros(0, np.int64), np.zeros((0, 0), np.float32))
        if c.no_empty_frames:
            drop_empty_frames(draft)
        if c.embed == "false" and not self.detector and _has_frames(project):
            log.warning("--embed false has no effect: the output keeps all that the input has.")
        changes = self._changes()
        if self.embeds or changes:
            from earmark.io import conversions

            conversions.rewrite(draft, changes, self.embeds)
        if not self.analysis_paths:
            return
        written = self._write_analysis(read_slp(draft, with_vectors=False))
        if "slp" not in files.formats:
            if not written:
                raise InputError(
                    "There are no poses for an analysis file. Use --output_format slp."
                )
            self.main_output = written.pop()
        elif not written:
            log.warning("There are no poses, so no analysis file was written.")
        for path in written:
            log.info("Wrote %s", path)

    def _write_analysis(self, project: Project) -> list[Path]:
        """A file for each video that has poses. Returns those written."""
        from earmark.io.analysis import write_analysis
        from earmark.io.slp.details import read_details

        videos, written = pose_recordings(project), []
        if not videos:
            return []
        if not any(video.is_tracked.any() for video in videos):
            videos = list(map(by_place, videos))
            if any(len(video.detections.track_names) > 1 for video in videos):
                log.warning("Without tracks, an analysis file's rows are not individuals. Add -t.")
        if count := sum((~video.is_tracked & ~video.is_replaced).sum() for video in videos):
            log.warning("An analysis file cannot hold detections with no track (%s).", f"{count:,}")
        for video, details, path in zip(
            videos, read_details(project), self.analysis_paths, strict=True
        ):
            if len(video.detections):
                labels, is_fresh = self.files.output, not video.detections.is_user.any()
                with replacing(path) as draft:
                    write_analysis(draft, video, details, labels, project.provenance, is_fresh)
                written.append(path)
        return written

    def _changes(self) -> list[Any]:
        """What to do to each of the output's frames, as sleap-io's objects."""
        if self.detector is None:
            return []
        from earmark.io import conversions

        c, folder, changes = self.config, self.detector.stage.folder, []
        if folder.kind == "centroid" and c.centroid_output != "instance":
            anchor = folder.head.get("anchor_part")
            method = folder.head.get("centroid_method", "center_of_mass")
            origin, keeps = f"anchor:{anchor}" if anchor else method, c.centroid_output == "both"
            changes.append(partial(conversions.add_centroids, origin=origin, keeps_poses=keeps))
        if "segmentation" in folder.kind and c.mask_output != "mask":
            share, keeps = c.polygon_epsilon, c.mask_output == "both"
            changes.append(partial(conversions.add_outlines, tolerance=share, keeps_masks=keeps))
        if any(head.get("class_output") == "identity" for head in folder.heads.values()):
            changes.append(partial(conversions.add_identities, names=folder.classes))
        return changes


def _has_frames(project: Project | None) -> bool:
    return project is not None and any(video.filename == "." for video in project.videos)
