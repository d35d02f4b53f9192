"""From the tracking options to a MOT tracker."""

import logging
from typing import Any

from earmark.errors import InputError, UsageError
from earmark.project import MASK, POSE
from earmark.tracking.config import TrackerConfig
from earmark.tracking.mot.params import APPEARANCE_TRACKERS, MOTParams
from earmark.tracking.plan import Contents, Plan, Solution, Task
from earmark.tracking.registry import tracker_class

log = logging.getLogger(__name__)

_SIMILARITIES = {"iou": "iou", "oks": "oks", "euclidean_dist": "centroid"}


class MOTPlan(Plan):
    def __init__(self, config: TrackerConfig) -> None:
        super().__init__(config)
        for name, allowed in (
            ("features", ("keypoints", "masks")),
            ("scoring_method", _SIMILARITIES),
        ):
            if getattr(config, name) not in (None, *allowed):
                raise UsageError(
                    f"--{name} {getattr(config, name)} is for the classic tracker. "
                    f"{config.tracker} takes {', '.join(allowed)}."
                )
        overrides, given = dict(config.mot_params or {}), config.given()
        for key, name in config.parameter_flags().items():
            if name in given:
                if key in overrides:
                    raise UsageError(
                        f"--{name} and --mot_param {key} set the same thing. Keep one."
                    )
                overrides[key] = _SIMILARITIES[given[name]] if key == "similarity" else given[name]
        self.params = p = MOTParams.for_tracker(config.tracker, **overrides)
        self.body_size, self.max_tracks = p.body_size, p.max_tracks
        self.reads_vectors, self.follows_vectors = p.reads_vectors, p.tracker in APPEARANCE_TRACKERS

    def record(self) -> dict[str, Any]:
        return {"params": self.params.as_dict()}

    def carrier(self, contents: Contents) -> str:
        carrier, name = super().carrier(contents), self.params.tracker
        if contents.vectors(carrier) or not self.reads_vectors:
            return carrier
        if contents.vectors(POSE if carrier == MASK else MASK):
            other = "keypoints" if carrier == MASK else "masks"
            problem = f"The {carrier}s have no re-identification vectors. --features {other} has."
            if tracker_class(name).traits.gates_motion:
                raise InputError(f"{problem} {name} cannot do without.")
            log.warning("%s Tracking goes by position alone.", problem)
        elif self.follows_vectors:
            raise InputError(
                f"{name} needs re-identification vectors from an embedding model, and no "
                "detection has one. bytetrack and ocsort do without."
            )
        return carrier

    def track(self, task: Task) -> Solution:
        d = task.detections
        tracker = tracker_class(self.params.tracker)(self.params, POSE if d.masks is None else MASK)
        tracker.prepare(d)
        tracks = tracker.track_detections(d, task.progress)
        pieces = tracks.ids.copy()
        tracker.finalize()
        return Solution(tracks, tracker.record(), pieces=pieces)
