"""The way through for sleap-io's `Labels` in memory."""

from collections.abc import Callable, Iterable
from datetime import datetime

import sleap_io

from earmark import provenance
from earmark.io.labels import give_tracks, project_of
from earmark.tracking.config import TrackerConfig
from earmark.tracking.plan import Flow
from earmark.tracking.project import track_project


def apply_tracking(
    labels: sleap_io.Labels,
    config: TrackerConfig,
    progress_callback: Callable[[int, int], None] | None = None,
) -> sleap_io.Labels:
    """Track `labels` in place, and return them. Lazy labels come back as a new, loaded object.

    `progress_callback` is called with the frames done and the frames in all.
    """

    def progress(stage: str, done: int, total: int) -> None:
        if progress_callback:
            progress_callback(done, total)

    labels, started = labels.materialize() if labels.is_lazy else labels, datetime.now()
    project = project_of(labels)
    flows: Iterable[Flow] = ()
    if config.use_flow:
        from earmark.flow import video_flows  # it imports OpenCV

        videos = dict.fromkeys([*labels.videos, *(frame.video for frame in labels)])
        flows = video_flows(project, list(videos), config)
    tracked = track_project(project, config.plan(), progress, flows)
    record = provenance.lineage_record(project) | provenance.tracking_record(tracked, started)
    labels.provenance.update(record | give_tracks(labels, tracked))
    return labels
