"""A run's outputs: checked before the work, and given the forms that were asked for after it."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from earmark.errors import UsageError
from earmark.io import destination
from earmark.io.safe import check_writable, replacing
from earmark.io.slp.amend import drop_empty_frames, store_vectors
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
        if "analysis_h5" in files.formats:
            if "segmentation" in kind or (kind == "centroid" and c.centroid_output == "centroid"):
                raise UsageError("An analysis file holds only poses. Use --output_format slp.")
            check_writable(destination.analysis_path(files.output))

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
        source = self.model_run.input if self.model_run else project
        has_frames = source is not None and any(video.filename == "." for video in source.videos)
        if has_frames and not self.detector:
            embeds = False
            if c.embed == "false":
                log.warning("--embed false has no effect: the output keeps all that the input has.")
        else:
            embeds = c.embed == "true" or (c.embed == "auto" and has_frames)
        changes = self._changes()
        if not (embeds or changes or "analysis_h5" in files.formats):
            return
        from earmark.io import conversions  # it imports sleap-io

        if embeds or changes:
            conversions.rewrite(draft, changes, embeds and "slp" in files.formats)
        if "analysis_h5" in files.formats:
            written = conversions.write_analysis(draft, files.output)
            if "slp" not in files.formats and written:
                self.main_output = written.pop()
            for path in written:
                log.info("Wrote %s", path)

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
