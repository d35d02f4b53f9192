"""From a tracked file and a review sheet to a report."""

import json
import logging
from collections.abc import Sequence
from typing import Any

from earmark.arrays import groups_in_use
from earmark.auditing.job import AuditJob
from earmark.auditing.mlflow_log import log_report, require_mlflow
from earmark.errors import InputError, UsageError
from earmark.evaluation.audit import audit_events
from earmark.gathering import StrPath
from earmark.io.destination import check_events_destination, check_report_destination
from earmark.io.events import write_event_log
from earmark.io.imports import read_tracked
from earmark.io.review_sheet import read_review, write_empty_sheet
from earmark.io.safe import check_writable, replacing
from earmark.io.timeline import Timeline, stored_timelines

log = logging.getLogger(__name__)


def audit(tracked: StrPath, **options: Any) -> dict[str, Any] | None:
    """Do what `earmark audit` does. Returns the report, if there is a `review`."""
    return run(AuditJob.from_options(tracked, options))


def run(job: AuditJob) -> dict[str, Any] | None:
    files, options = job.files, job.timeline
    _check_outputs(job)
    project = read_tracked(job.tracked)
    timelines = stored_timelines(project, options.fps)
    if not any((timeline.detections.tracks >= 0).any() for timeline in timelines):
        raise InputError(f"{job.tracked} has no tracks. Track it first, with earmark track.")
    incidents = read_review(files.review, project, files.run) if files.review else None
    distances = {t.name: t.crossing_distance(options.crossing_distance) for t in timelines}
    events = [event for t in timelines for event in t.events(distances[t.name])]
    if options.event_log:
        with replacing(options.event_log) as draft:
            write_event_log(draft, events)
        log.info("Wrote %s", options.event_log)
    if files.new_review:
        with replacing(files.new_review) as draft:
            write_empty_sheet(draft, with_video=len(timelines) > 1)
        log.info("Wrote %s", files.new_review)
    if incidents is None:
        return None

    sources = {"tracked": str(job.tracked), "review": str(files.review)}
    report = sources | {"crossing_distance": distances}
    report |= audit_events(events, incidents, _animal_minutes(timelines))
    if files.save_metrics:
        with replacing(files.save_metrics) as draft:
            draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
        log.info("Wrote %s", files.save_metrics)
    if files.mlflow_experiment:
        log_report(report, files.mlflow_experiment, files.run or job.tracked.name)
    return report


def _check_outputs(job: AuditJob) -> None:
    files = job.files
    if files.mlflow_experiment:
        require_mlflow()
    if files.save_metrics:
        check_report_destination(files.save_metrics, filter(None, (job.tracked, files.review)))
    if job.timeline.event_log:
        check_events_destination(job.timeline.event_log, "--event_log")
    if files.new_review:
        if files.new_review.suffix.lower() != ".csv":
            raise UsageError(f"A review sheet is CSV, so end the name {files.new_review} in .csv.")
        check_writable(files.new_review)
        if files.new_review.exists():
            raise UsageError(f"{files.new_review} exists, and may hold a review. Name a new file.")


def _animal_minutes(timelines: Sequence[Timeline]) -> float | None:
    """Each track counts from its first frame to its last. None if a frame rate is unknown."""
    seconds = 0.0
    for _, d, fps in timelines:
        tracks = [d.frame_idx[rows] for rows in groups_in_use(d.tracks).values()]
        if tracks and not fps:
            return None
        seconds += sum(int(frames[-1] - frames[0]) + 1 for frames in tracks) / (fps or 1)
    return seconds / 60
