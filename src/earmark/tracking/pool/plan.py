"""From the tracking options, and a video's own scales, to the pool tracker."""

import logging
import math
from typing import Any

import numpy as np

from earmark.arrays import Records, records
from earmark.detections import Detections
from earmark.errors import UsageError
from earmark.tracking.calibration import Calibration, calibrate, confidences, frame_steps
from earmark.tracking.config import TrackerConfig
from earmark.tracking.plan import Contents, Plan, Solution, Task
from earmark.tracking.pool.state import RULES
from earmark.tracking.pool.tracker import track_pool

log = logging.getLogger(__name__)

_CONFIRM_FRAMES = 200  # AquaMind's: reflections last up to 3 s, at 60 fps
_CONFIRM_SHARE = 0.25  # of a video that is too short for that
# The default lengths, in body sizes, chosen with the constants in `matching`.
_MAX_DISTANCE, _CONTACT_DISTANCE = 0.75, 0.3
_REST_SPEED = 0.02  # a step. AquaMind's is 3 px, with a gate of 150.
_GATE_STRIDES = 4  # the gate is also this many of the video's longest usual steps


class PoolPlan(Plan):
    def __init__(self, config: TrackerConfig) -> None:
        super().__init__(config)
        if not config.max_tracks:
            raise UsageError("The pool tracker needs the number of animals. Add --max_tracks N.")
        if config.features not in (None, "keypoints", "masks"):
            raise UsageError(
                f"--features {config.features} is for the classic tracker. pool takes keypoints "
                "or masks, and follows their centres."
            )
        self.max_tracks = config.max_tracks
        self.reads_vectors = self.follows_vectors = (
            config.appearance_cost > 0 or config.swap_auditor
        )

    def carrier(self, contents: Contents) -> str:
        carrier = super().carrier(contents)
        if self.reads_vectors:
            flag = "--swap_auditor" if self.config.swap_auditor else "--appearance_cost"
            contents.require_vectors(carrier, flag)
        return carrier

    def track(self, task: Task) -> Solution:
        d = task.detections
        calibration, steps = calibrate(d), frame_steps(d.frames)
        rules = self._rules(d, calibration)
        scores = np.minimum(confidences(d, "auto") / calibration.score_normalizer, 1.0)
        tracks, is_suspect = track_pool(d, steps - steps[:1], scores, rules, task.progress)
        record: dict[str, Any] = {"calibration": calibration.as_dict()}
        record["pool"] = dict(zip(RULES.names or (), rules[0].tolist(), strict=True))
        if len(d) and (found := tracks.ids.max() + 1) < rules[0].n_animals:
            log.warning(
                "Only %d of the %d animals were seen on enough frames to be told from a "
                "reflection. If there are more, lower --confirm_frames.",
                *(found, rules[0].n_animals),
            )
        if self.config.swap_auditor:
            record["suspected_swaps"] = frames = d.frame_idx[is_suspect].tolist()
            log.info("Suspected swaps, by the frame after the contact: %s", frames or "none")
        return Solution(tracks, record)

    def _rules(self, d: Detections, measured: Calibration) -> Records:
        c, rules, body = self.config, records(1, RULES), measured.body_size
        n_filled = int(np.count_nonzero(np.diff(d.offsets)))
        confirm = math.ceil((c.confirm_frames or _CONFIRM_FRAMES) / measured.frame_step)
        if c.confirm_frames is None:
            confirm = min(confirm, math.ceil(_CONFIRM_SHARE * n_filled))
        rules.n_animals, rules.confirm_steps = c.max_tracks, confirm
        rules.calibration_steps = math.ceil(c.calibration_frames / measured.frame_step)
        stride = measured.step_p99 or 0.0
        rules.max_distance = c.max_distance or max(_MAX_DISTANCE * body, _GATE_STRIDES * stride)
        rules.contact_distance = c.contact_distance or _CONTACT_DISTANCE * body
        rules.rest_speed = _REST_SPEED * body
        rules.direction_weight, rules.appearance_cost = c.direction_weight, c.appearance_cost
        rules.merge_fix, rules.crossing_check = c.merge_fix, c.crossing_check
        rules.swap_auditor = c.swap_auditor
        return rules
