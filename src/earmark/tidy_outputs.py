"""A run's tidy tables and event log: checked before the work, and written after it."""

import logging
from pathlib import Path

from earmark.errors import UsageError
from earmark.io.destination import check_events_destination, check_free
from earmark.io.events import write_event_log
from earmark.io.recordings import recordings
from earmark.io.safe import replacing
from earmark.io.tidy import write_tidy
from earmark.io.timeline import stored_timelines, tracked_timelines
from earmark.job import PredictJob
from earmark.project import Project
from earmark.tracking.project import TrackedProject

log = logging.getLogger(__name__)


def check_tidy_outputs(job: PredictJob) -> None:
    tables, options = job.files.tables, job.timeline
    if options.fps and not tables:
        raise UsageError("--fps is for a table's timestamps. Add --output_format parquet or csv.")
    if options.crossing_distance and not options.event_log:
        raise UsageError("--crossing_distance has no effect without --event_log. Add it.")
    for path in tables.values():  # a table does not show whether a person has corrected it
        check_free(path, job.files.overwrite)
    if options.event_log:
        if not job.tracking:
            raise UsageError("--event_log has no effect without tracking. Add -t.")
        if options.event_log.resolve() in map(Path.resolve, (job.files.output, *tables.values())):
            raise UsageError(f"{options.event_log} is another output's name. Rename --event_log.")
        check_events_destination(options.event_log, "--event_log")


def write_tidy_outputs(job: PredictJob, project: Project, tracked: TrackedProject | None) -> None:
    tables, options = job.files.tables, job.timeline
    if not (tables or options.event_log):
        return
    fps = options.fps
    timelines = list(tracked_timelines(tracked, fps)) if tracked else stored_timelines(project, fps)
    videos = recordings(project, timelines) if tables else []
    for kind, path in tables.items():
        with replacing(path) as draft:
            write_tidy(draft, kind, project, videos, bool(tracked and tracked.plan.max_tracks))
        if path != job.files.main_output:
            log.info("Wrote %s", path)
    if options.event_log:
        events = [event for one in timelines for event in one.events(options.crossing_distance)]
        with replacing(options.event_log) as draft:
            write_event_log(draft, events)
        log.info("Wrote %s", options.event_log)
