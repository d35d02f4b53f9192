"""Models that are loaded once, and run on many videos."""

import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

import sleap_io

from earmark.errors import UsageError
from earmark.gathering import StrPath, gather
from earmark.inference.config import InferenceConfig
from earmark.job import PredictJob
from earmark.memory import apply_tracking
from earmark.pipeline import run
from earmark.progress import Progress, silent
from earmark.summary import Summary
from earmark.tracking.config import TrackerConfig


class Predictor:
    """Options are the flags of `earmark predict`. Those given here hold for every call."""

    def __init__(self, model_paths: StrPath | Iterable[StrPath], **options: Any) -> None:
        from earmark.inference.models.ensemble import Ensemble  # `retrack` needs no torch

        paths = model_paths if isinstance(model_paths, str | os.PathLike) else list(model_paths)
        self._options = gather(PredictJob.tables, options | {"model_paths": paths})
        if not self._options["model_paths"]:
            raise UsageError("A Predictor needs a model. To retrack, call Predictor.retrack.")
        config = InferenceConfig.of(self._options)
        self._models = Ensemble(self._options["model_paths"], config)

    @classmethod
    def from_model_paths(cls, model_paths: StrPath | Iterable[StrPath], **options: Any) -> Self:
        """sleap-nn's name for the constructor."""
        return cls(model_paths, **options)

    def predict(
        self,
        source: StrPath | sleap_io.Labels | sleap_io.Video,
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> sleap_io.Labels:
        """The results in memory. For a long video, `predict_to_file` is quicker and can resume."""
        if {"embed", "output_format"} & (self._options | options).keys():
            raise UsageError("embed and output_format are for files. Call predict_to_file.")
        if self._models.embedder and "save_embeddings" not in self._options:
            options = {"save_embeddings": "slp"} | options
        with tempfile.TemporaryDirectory() as folder:
            if isinstance(source, sleap_io.Video):
                source, options = sleap_io.Labels(videos=[source]), {"video_index": 0} | options
            if isinstance(source, sleap_io.Labels):
                labels, source = source, Path(folder, "input.slp")
                sleap_io.save_slp(labels, str(source), False, False, verbose=False)
            output = Path(folder, "output.slp")
            self.predict_to_file(source, output, progress=progress, **options)
            found = sleap_io.load_slp(str(output))
            for video in found.videos:
                if video.filename == output.as_posix():  # frames that were copied from the source
                    video.replace_filename(str(source))
            return found

    def predict_to_file(
        self,
        source: StrPath,
        output_path: StrPath | None = None,
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> Summary:
        given = gather(
            PredictJob.tables, options | {"data_path": source, "output_path": output_path}
        )
        for name in ("model_paths", *InferenceConfig.options()):
            if name in given:
                raise UsageError(f"{name} is settled with the models. Give it to Predictor itself.")
        return run(PredictJob.from_options(self._options | given), progress, self._models)

    @staticmethod
    def retrack(
        labels: sleap_io.Labels,
        tracker_config: TrackerConfig,
        clean_empty_frames: bool = False,
        progress_callback: Callable[[int, int], None] | None = None,
    ) -> sleap_io.Labels:
        """`apply_tracking`, and then, if asked, without the frames that hold nothing."""
        labels = apply_tracking(labels, tracker_config, progress_callback)
        if clean_empty_frames:
            labels.clean(frames=True, skeletons=False, tracks=False)
        return labels
