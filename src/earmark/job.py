"""The options of `predict` and `track`, checked together."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from earmark.errors import UsageError
from earmark.gathering import CommandFiles, Tables, gather
from earmark.inference.config import HARMLESS, InferenceConfig
from earmark.io.table_options import TABLE_FORMATS, ImportOptions, TimelineOptions
from earmark.options import option
from earmark.outputs import OutputConfig, Unneeded
from earmark.selection import FrameSelection
from earmark.tracking.config import TrackerConfig
from earmark.tracking.filters.config import FilterConfig

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class PredictFiles(CommandFiles):
    """What to read, what to do and what to write."""

    data_path: Path = option(
        Path,
        None,
        "A video, a .slp file or, with no models, YOLO labels, a table or MOTChallenge text.",
        flags=("--data_path", "-i"),
        folder=True,
        required=True,
    )
    model_paths: tuple[Path, ...] = option(
        Path,
        (),
        "A model folder. Repeat it for a top-down pair or an embedding model, in any order.",
        flags=("--model_paths", "-m"),
        many=True,
        folder=True,
    )
    output_path: Path | None = option(
        Path,
        None,
        "The file to write. Unset, the input's name with .slp or .mot.txt added.",
        flags=("--output_path", "-o", "--stream-to-file"),
    )
    output_format: tuple[str, ...] = option(
        str,
        (),
        "A labels file, SLEAP's analysis file or a tidy table, and several if repeated; or "
        "MOTChallenge text. Unset, it follows the output's name, and is otherwise slp.",
        choices=("slp", "analysis_h5", *TABLE_FORMATS, "mot"),
        many=True,
    )
    video_path: Path | None = option(
        Path,
        None,
        "For models or --use_flow: where the input's video, or the folder of its videos, is now.",
        folder=True,
    )
    tracking: bool = option(bool, False, "Track the detections.", flags=("--tracking", "-t"))
    overwrite: bool = option(
        bool, False, "Allow the output to replace the input, or a file with a person's labels."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if re.match(r"[a-z][a-z0-9]+:[/\\]", str(self.data_path)):
            raise UsageError("earmark reads no remote URLs. Download the file, and name the copy.")
        if "mot" in self.formats and len(self.formats) > 1:
            raise UsageError("--output_format mot goes with no other format. Keep one.")

    @property
    def output(self) -> Path:
        ending = ".mot.txt" if "mot" in self.output_format else ".slp"
        return self.output_path or Path(f"{self.data_path}{ending}")

    @property
    def formats(self) -> set[str]:
        by_suffix = {".txt": "mot"} | {f".{kind}": kind for kind in TABLE_FORMATS}
        return set(self.output_format or [by_suffix.get(self.output.suffix.lower(), "slp")])

    @property
    def tables(self) -> dict[str, Path]:
        """Each tidy table's path, by format: the output's if that ends so, or else beside it."""
        output, suffix = self.output, self.output.suffix.lower()
        return {
            kind: output if suffix == f".{kind}" else output.with_suffix(f".tracks.{kind}")
            for kind in TABLE_FORMATS
            if kind in self.formats
        }

    @property
    def writes_only_tables(self) -> bool:
        return self.formats <= {*TABLE_FORMATS}

    @property
    def main_output(self) -> Path:
        return next(iter(self.tables.values())) if self.writes_only_tables else self.output

    @property
    def writes_text(self) -> bool:
        return "mot" in self.formats


@dataclass(frozen=True)
class PredictJob:
    """Detect, track, or both. A stage that does not run has no options."""

    tables: ClassVar[Tables] = (
        *(PredictFiles, InferenceConfig, FrameSelection),
        *(ImportOptions, FilterConfig, TrackerConfig, OutputConfig, TimelineOptions, Unneeded),
    )

    files: PredictFiles
    inference: InferenceConfig | None
    selection: FrameSelection
    filters: FilterConfig | None
    tracking: TrackerConfig | None
    output: OutputConfig
    imports: ImportOptions
    timeline: TimelineOptions

    @property
    def retracks_a_part(self) -> bool:
        return self.inference is None and self.selection != FrameSelection()

    @classmethod
    def from_options(cls, options: Mapping[str, Any], retrack_by_default: bool = False) -> Self:
        given = gather(cls.tables, options)
        if retrack_by_default and not given.get("model_paths"):
            given.setdefault("tracking", True)
        files = PredictFiles.of(given)
        for_models, for_tracker = InferenceConfig.pick(given), TrackerConfig.pick(given)
        inference = InferenceConfig(**for_models)
        selection = FrameSelection.of(given)
        if not files.tracking and not files.model_paths:
            raise UsageError("Nothing to do. Add -m MODEL to detect animals, or -t to track them.")
        if not files.tracking and for_tracker:
            flag = TrackerConfig.label(next(iter(for_tracker)))
            raise UsageError(f"{flag} has no effect without tracking. Add -t.")
        limit = None if files.model_paths else for_models.pop("max_instances", None)
        for_videos = FrameSelection.pick(given).keys() - {"frames", "video_index"}
        for name in () if files.model_paths else (*for_models, *sorted(for_videos)):
            if name not in HARMLESS:
                raise UsageError(f"--{name} has no effect without models. Add -m, or remove it.")
            log.info("--%s is not needed: retracking runs no model.", name)
        for name in ImportOptions.pick(given) if files.model_paths else ():
            raise UsageError(f"--{name} is for another detector's output. Remove it, or -m.")
        for name in Unneeded.pick(given):
            log.info("%s is not needed. %s", Unneeded.label(name), Unneeded.options()[name].help)
        if files.video_path and not (files.model_paths or for_tracker.get("use_flow")):
            raise UsageError("--video_path is only for models and for --use_flow. Remove it.")
        counts = TrackerConfig.counts_from(inference.max_instances, for_tracker)
        tracking = TrackerConfig(**for_tracker | counts) if files.tracking else None
        if tracking:
            tracking.refuse_unread(for_tracker)
        if tracking and tracking.culls_to(limit):
            limit = None  # the cull knows better which poses to keep
        filters = FilterConfig(**FilterConfig.pick(given), max_instances=limit)
        return cls(
            files=files,
            inference=inference if files.model_paths else None,
            selection=selection,
            filters=None if filters == FilterConfig() else filters,
            tracking=tracking,
            output=OutputConfig.of(given),
            imports=ImportOptions.of(given),
            timeline=TimelineOptions.of(given),
        )
