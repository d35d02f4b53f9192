"""The options of `audit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from earmark.errors import UsageError
from earmark.gathering import CommandFiles, StrPath, Tables, gather
from earmark.io.table_options import TimelineOptions
from earmark.options import option


@dataclass(frozen=True, kw_only=True)
class AuditFiles(CommandFiles):
    review: Path | None = option(Path, None, "The review sheet that a person filled in.")
    new_review: Path | None = option(Path, None, "A CSV file to write an empty review sheet to.")
    run: str | None = option(str, None, "The run_name or run_id, if the sheet reviews several.")
    save_metrics: Path | None = option(
        Path, None, "A JSON file to write the report to.", flags=("--save_metrics", "-s")
    )
    mlflow_experiment: str | None = option(
        str, None, "An MLflow experiment to log the report to.", keeps_case=True
    )


@dataclass(frozen=True)
class AuditJob:
    tables: ClassVar[Tables] = (AuditFiles, TimelineOptions)

    tracked: Path
    files: AuditFiles
    timeline: TimelineOptions

    @classmethod
    def from_options(cls, tracked: StrPath, options: Mapping[str, Any]) -> Self:
        given = gather(cls.tables, options)
        files = AuditFiles.of(given)
        timeline = TimelineOptions.of(given)
        if not (files.review or files.new_review or timeline.event_log):
            raise UsageError("Nothing to do. Add --review FILE, or --new_review FILE to start one.")
        for name in ("run", "save_metrics", "mlflow_experiment", "fps"):
            if name in given and not files.review:
                raise UsageError(f"--{name} has no effect without --review. Add it.")
        outputs = [p for p in (files.new_review, files.save_metrics, timeline.event_log) if p]
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise UsageError("Two outputs have the same name. Give each its own file.")
        return cls(Path(tracked), files, timeline)
