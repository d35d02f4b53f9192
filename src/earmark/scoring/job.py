"""The options of `eval-tracking` and `compare`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from earmark.evaluation.config import EvaluationConfig
from earmark.gathering import CommandFiles, Tables, gather
from earmark.options import OptionTable, option, same_as
from earmark.tracking.config import TrackerConfig


@dataclass(frozen=True, kw_only=True)
class ReportFiles(OptionTable):
    """What to score against, and what to write."""

    ground_truth_path: Path = option(
        Path,
        None,
        "The true tracks: a .slp file, or MOTChallenge text.",
        flags=("--ground_truth_path", "-g"),
        required=True,
    )
    save_metrics: Path | None = option(
        Path, None, "A JSON file to write the scores to.", flags=("--save_metrics", "-s")
    )
    events: Path | None = option(
        Path, None, "A CSV file to write each switch and fragmentation to."
    )


@dataclass(frozen=True, kw_only=True)
class ScoringFiles(ReportFiles, CommandFiles):
    predicted_path: tuple[Path, ...] = option(
        Path,
        (),
        "The tracked file to score. Repeat it to compare several.",
        flags=("--predicted_path", "-p"),
        required=True,
        many=True,
    )


@dataclass(frozen=True, kw_only=True)
class CompareFiles(ReportFiles):
    title = "Files and trackers"

    data_path: Path = option(
        Path,
        None,
        "The detections to track: a .slp file, or MOTChallenge text.",
        flags=("--data_path", "-i"),
        required=True,
    )
    configs: tuple[Path, ...] = option(
        Path,
        (),
        "A YAML file of tracking options to try. Repeatable. Unset, every tracker is tried.",
        flags=("--config",),
        many=True,
    )
    max_tracks: int | None = same_as(TrackerConfig, "max_tracks")


Files = TypeVar("Files", bound=ReportFiles)


@dataclass(frozen=True)
class _Job(Generic[Files]):
    tables: ClassVar[Tables]  # the types of its two fields

    files: Files
    evaluation: EvaluationConfig

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        given = gather(cls.tables, options)
        filled: list[Any] = [table.of(given) for table in cls.tables]
        return cls(*filled)


class ScoringJob(_Job[ScoringFiles]):
    tables = (ScoringFiles, EvaluationConfig)


class CompareJob(_Job[CompareFiles]):
    tables = (CompareFiles, EvaluationConfig)
