"""From the tracking options to the classic tracker, with the tidying before and after it."""

import logging
from typing import Any

import numpy as np

from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError, UsageError
from earmark.project import MASK, POSE
from earmark.tracking.calibration import calibrate_for, frame_steps
from earmark.tracking.classic.settings import Settings
from earmark.tracking.classic.tracker import ClassicTracker
from earmark.tracking.config import TrackerConfig
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.plan import Contents, Plan, Solution, Task
from earmark.tracking.result import Tracks
from earmark.tracking.suppression import culled

log = logging.getLogger(__name__)

_LINKING_PARAMS = {"time_base", "body_size"}
_FEW_VECTORS = 0.9  # of the detections: with no more than this, the user is warned


class ClassicPlan(Plan):
    def __init__(self, config: TrackerConfig) -> None:
        super().__init__(config)
        Settings.of(config)  # for its refusals, which are repeated as more becomes known
        overrides = config.mot_params or {}
        if overrides and not (config.link_tracklets and overrides.keys() <= _LINKING_PARAMS):
            raise UsageError(
                "With the classic tracker, --mot_param sets only time_base and body_size, for "
                "--link_tracklets. Remove it, or choose another --tracker."
            )
        self._linking = MOTParams(
            config.tracker, link_tracklets=True, max_tracks=config.max_tracks, **overrides
        )
        self.max_tracks, self.body_size = config.max_tracks, self._linking.body_size
        self.follows_vectors = config.features == "embeddings"
        self._scores_vectors = self.follows_vectors or config.appearance_weight > 0
        self.reads_vectors = self._scores_vectors or config.link_tracklets
        self._said: set[str] = set()

    def record(self) -> dict[str, Any]:
        return {"link_tracklets": self.config.link_tracklets}

    def carrier(self, contents: Contents) -> str:
        carrier, c = super().carrier(contents), self.config
        if c.scoring_method == "mask_iou":
            if not contents.masks:
                raise InputError(
                    "There are no masks to track. Leave out --scoring_method mask_iou."
                )
            carrier = MASK
        Settings.of(c, on_masks=carrier == MASK)
        if self._scores_vectors:
            flag = "--features embeddings" if self.follows_vectors else "--appearance_weight"
            contents.require_vectors(carrier, flag)
        other = POSE if carrier == MASK else MASK
        if c.link_tracklets and contents.vectors(other) and not contents.vectors(carrier):
            log.warning("The vectors are on the %ss, so linking goes by position alone.", other)
        return carrier

    def track(self, task: Task) -> Solution:
        c, d = self.config, task.detections
        if c.use_flow and task.flow is None:
            raise UsageError("use_flow needs the video. Use predict or apply_tracking.")
        settings = Settings.of(c, d.n_nodes, on_masks=d.masks is not None)
        if not len(d):
            return Solution(Tracks(np.zeros(0, np.int64), np.zeros(0)), settings._asdict())
        self._warn(settings, d)

        target = c.tracking_target_instance_count or 0
        rows = np.arange(len(d))  # those that stay
        if c.tracking_pre_cull_to_target:
            rows = rows[~culled(d, target, c.tracking_pre_cull_iou_threshold)]
            d = d.take(rows)
        tracks = self._tracks(task._replace(detections=d, given=task.given[rows]), settings)
        record, pieces = settings._asdict(), np.full(len(task.detections), NO_TRACK)
        pieces[rows] = tracks.ids
        if c.link_tracklets:
            from earmark.tracking.linking.run import link_tracks  # most runs need not load it

            calibration = calibrate_for(d, self._linking)
            tracks, linking = link_tracks(d, tracks, self._linking, calibration)
            record |= {"calibration": calibration.as_dict()} | linking
        ids, scores = tracks
        if count := c.tracking_clean_instance_count:
            stays = ~culled(d, count, c.tracking_clean_iou_threshold, ids == NO_TRACK)
            d, rows, ids, scores = d.take(stays), rows[stays], ids[stays], scores[stays]
        if count or c.post_connect_single_breaks:
            from earmark.tracking.classic.breaks import connected

            ids = connected(d, ids, count or target)

        total = len(task.detections)
        tracks, removed = Tracks(np.full(total, NO_TRACK), np.zeros(total)), np.ones(total, bool)
        tracks.ids[rows], tracks.scores[rows], removed[rows] = ids, scores, False
        return Solution(tracks, record, removed, pieces=pieces)

    def _tracks(self, task: Task, settings: Settings) -> Tracks:
        d = task.detections
        tracker = ClassicTracker(self.config, settings, d.n_nodes)
        return tracker.track(d, frame_steps(d.frames), task.progress, task.flow)

    def _warn(self, settings: Settings, detections: Detections) -> None:
        """Once a run, however many videos it has."""
        remarks = settings.idle_options(self.config)
        if self._scores_vectors and detections.has_vector.mean() <= _FEW_VECTORS:
            remarks.append(
                "A tenth or more of the detections have no re-identification vector, so their "
                "appearance cannot be used."
            )
        for remark in remarks:
            if remark not in self._said:
                log.warning(remark)
        self._said.update(remarks)
