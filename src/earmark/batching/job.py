"""The options of `batch`, and the `predict` job that they make of each input."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from earmark.batching.stamps import digest, file_digest, model_digest
from earmark.errors import UsageError
from earmark.gathering import CommandFiles, StrPath, Tables, gather
from earmark.inference.config import HARMLESS
from earmark.job import PredictFiles, PredictJob
from earmark.options import OptionTable, option, same_as

_NO_PART_IN_A_RESULT = (*HARMLESS, "data_path", "output_path")


@dataclass(frozen=True, kw_only=True)
class BatchFiles(CommandFiles):
    output_dir: Path = option(
        Path,
        None,
        "The folder for the outputs and summary.csv.",
        flags=("--output_dir", "-o"),
        folder=True,
        required=True,
    )
    model_paths: tuple[Path, ...] = same_as(PredictFiles, "model_paths")
    output_format: tuple[str, ...] = same_as(PredictFiles, "output_format")
    video_path: Path | None = same_as(PredictFiles, "video_path")
    tracking: bool = same_as(PredictFiles, "tracking")
    overwrite: bool = option(
        bool, False, "Replace outputs that someone has edited, or that this batch did not write."
    )
    workers: int | None = option(
        int,
        None,
        "Files to work on at once. Unset, one a core for tracking, or one a GPU for models.",
        low=1,
        high=1024,
    )
    scheduler: str | None = option(
        str, None, "The address of a Dask scheduler, whose workers do the files.", keeps_case=True
    )


@dataclass(frozen=True)
class BatchJob:
    tables: ClassVar[Tables] = (BatchFiles, *PredictJob.tables[1:])

    inputs: tuple[str, ...]  # as typed
    files: BatchFiles
    template: PredictJob  # with absolute paths, and no true input or output yet

    @classmethod
    def from_options(cls, inputs: StrPath | Iterable[StrPath], options: Mapping[str, Any]) -> Self:
        several = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        typed = tuple(os.fspath(one) for one in several)
        if not typed or not all(typed):
            raise UsageError("INPUT is empty. Name a folder, a pattern, files or a list of them.")
        given = gather(cls.tables, options)
        files = BatchFiles.of(given)
        if files.workers and files.scheduler is not None:
            raise UsageError("With --scheduler, the cluster sets the workers. Remove --workers.")
        if given.get("gui"):
            raise UsageError("--gui is for one file at a time. Remove it.")
        if (log := given.get("event_log")) and log != Path(log.name):
            raise UsageError(
                "In a batch, --event_log ends each output's name. Give it no folder, as in "
                "--event_log events.csv."
            )
        own = {"config", "overwrite", *BatchFiles.options().keys() - PredictFiles.options().keys()}
        shared = {name: _absolute(value) for name, value in given.items() if name not in own}
        shared |= {"data_path": "input", "event_log": log}
        return cls(typed, files, PredictJob.from_options(shared, retrack_by_default=True))

    def for_input(self, source: Path, stem: Path) -> PredictJob:
        """The job whose outputs are `stem` with their endings."""
        job, log = self.template, self.template.timeline.event_log
        output = Path(f"{stem}{'.mot.txt' if job.files.writes_text else '.slp'}")
        return replace(
            job,
            files=replace(job.files, data_path=source, output_path=output),
            timeline=replace(job.timeline, event_log=log and Path(f"{stem}.{log}")),
        )

    def signature(self) -> str:
        """The same for two batches only if their options and models would give the same result."""
        tables = [table for table in vars(self.template).values() if isinstance(table, OptionTable)]
        settings = {
            name: value
            for table in tables
            for name, declared in table.options().items()
            if (value := getattr(table, name)) != declared.default
            and name not in _NO_PART_IN_A_RESULT
        }
        if parameters := settings.get("mot_params"):  # text from a flag, numbers from Python
            settings["mot_params"] = {key: str(value).lower() for key, value in parameters.items()}
        # Models count by their contents: moving or copying them must not cost days of work.
        settings["model_paths"] = sorted(map(model_digest, self.template.files.model_paths))
        for name in settings.keys() & {"backbone_ckpt_path", "head_ckpt_path"}:
            settings[name] = file_digest(settings[name])
        return digest(json.dumps(settings, sort_keys=True, default=str))


def _absolute(value: Any) -> Any:
    """Workers on a cluster start in folders of their own."""
    if isinstance(value, tuple):
        return tuple(map(_absolute, value))
    return value.absolute() if isinstance(value, Path) else value
