"""From a truth and tracked files to reports: what `eval-tracking` does."""

import json
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from earmark import limits
from earmark.errors import UsageError
from earmark.evaluation.report import Scores, both_blocks, examine
from earmark.gathering import StrPath
from earmark.io.destination import check_events_destination, check_report_destination
from earmark.io.events import write_events
from earmark.io.motchallenge import is_text_file, read_motchallenge
from earmark.io.safe import check_readable, replacing
from earmark.io.slp.read import read_slp
from earmark.project import Project
from earmark.scoring.job import ReportFiles, ScoringJob

log = logging.getLogger(__name__)

Reports = dict[str, dict[str, Any]]  # by the name of the prediction


def eval_tracking(
    ground_truth_path: StrPath, predicted_path: StrPath | Sequence[StrPath], **options: Any
) -> dict[str, Any]:
    """Score a tracked file against the truth. `options` are the command's, such as `save_metrics`.

    Returns what `save_metrics` stores: the report or, for several files, a report for each path.
    """
    paths = {"ground_truth_path": ground_truth_path, "predicted_path": predicted_path}
    return _stored(score(ScoringJob.from_options(paths | options)))


def score(job: ScoringJob) -> Reports:
    files, scores = job.files, {}
    check_files(files, files.predicted_path)
    for path in dict.fromkeys(files.predicted_path):
        # Neither file is kept, so that they and the metrics never need memory at the same time.
        scores[str(path)] = both_blocks(
            *examine(read(files.ground_truth_path, is_truth=True), read(path), job.evaluation),
            with_events=bool(files.events),
        )
    return finish(files, scores)


def read(path: Path, is_truth: bool = False) -> Project:
    if is_text_file(path):
        with limits.naming(path):
            return read_motchallenge(path, is_truth)
    return read_slp(path, with_vectors=False, with_points=False)


def check_files(files: ReportFiles, others: Iterable[Path]) -> None:
    """Before any work. `others` are the inputs beside the truth."""
    sources = [files.ground_truth_path, *others]
    for source in sources:
        check_readable(source)
    if files.save_metrics:
        check_report_destination(files.save_metrics, sources)
    if files.events:
        check_events_destination(files.events)
        if files.save_metrics and files.save_metrics.resolve() == files.events.resolve():
            raise UsageError(f"-s and --events both name {files.events}. Give each its own file.")


def finish(files: ReportFiles, scores: Mapping[str, Scores], by_name: bool = False) -> Reports:
    """Write the files, and return the reports. `by_name` stores even one under its name."""
    reports = {name: _plain(one.report) for name, one in scores.items()}
    if len({(report["n_gt_dets"], report["match_method"]) for report in reports.values()}) > 1:
        log.warning("These were scored on different parts of the truth, or matched differently.")
    with ExitStack() as drafts:
        if files.save_metrics:
            text = json.dumps(reports if by_name else _stored(reports), indent=2) + "\n"
            drafts.enter_context(replacing(files.save_metrics)).write_text(text, encoding="utf-8")
        if files.events:
            events = {name: one.events for name, one in scores.items()}
            write_events(drafts.enter_context(replacing(files.events)), events)
    return reports


def _stored(reports: Reports) -> dict[str, Any]:
    return reports if len(reports) > 1 else next(iter(reports.values()))


def _plain(value: Any) -> Any:
    """With None for NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
