"""What all MOT trackers share: calibration, state, and the way through a video."""

import dataclasses
import logging
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from earmark.arrays import Records, records
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.progress import Progress, silent
from earmark.tracking import kalman
from earmark.tracking.calibration import calibrate, confidences, steps
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.mot.state import RULES, SIMILARITIES, Batch, State, new_state
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

# Compiled code cannot be interrupted, so it comes up for air after about this many detections.
_ROWS_PER_CALL = 50_000


class BaseMOTTracker:
    """Tracks one video: `prepare`, then `track` its frames in order, then `finalize`.

    `track` takes the whole video, a stretch or a single frame, and the answer is the same.
    """

    # What a subclass supplies.
    presets: ClassVar[dict[str, dict[str, Any]]]  # its departures from MOTParams' defaults
    published_filter: ClassVar[str]
    frozen_when_lost: ClassVar[dict[str, str]] = {}  # by filter: the letters of the coordinates
    needs_vectors: ClassVar = False  # appearance is its first cue
    # Its frame loop: tracks the batch's frames from `first`, and returns where it stopped.
    run: Callable[[State, Batch, int, int], int]

    def __init__(self, params: MOTParams) -> None:
        self.params = params
        self.filter = self.published_filter if params.kalman == "auto" else params.kalman

    def prepare(self, detections: Detections) -> None:
        """Calibrate on the video, or on a sample of it, and start with no tracks."""
        p = self.params
        self.calibration = calibrate(detections, p.score_mode, p.time_base, p.body_size)
        self.similarity = "iou" if p.similarity == "auto" else p.similarity
        if detections.n_nodes == 1 and p.similarity in ("auto", "oks"):
            self.similarity = "centroid"
        self._warn()
        self._state = new_state(self._rules(), detections.n_nodes)
        self._serials = [np.zeros(0, np.int64)]
        self._similarities = [np.zeros(0)]

    def track(self, detections: Detections, progress: Progress = silent) -> None:
        """Take in the next frames."""
        d, now, c = detections, self._state.now[0], self.calibration
        if d.n_nodes != self._state.poses.shape[1]:
            raise InputError("All the detections of a video must have the same number of nodes.")
        gaps = np.diff(d.frames, prepend=now.frame_idx)
        scores = confidences(d, self.params.score_mode)
        if self.params.normalize_scores:
            scores = np.minimum(scores / c.score_normalizer, 1.0)
        batch = Batch(
            frames=d.frames,
            steps=now.step + steps(gaps, c.time_base, c.frame_step).cumsum(),
            offsets=d.offsets,
            points=d.points,
            extents=d.boxes,
            scores=scores,
            serials=np.full(len(d), NO_TRACK),
            similarities=np.zeros(len(d)),
        )
        done, total, most = 0, len(d.frames), d.largest_frame
        while done < total:
            self._state = self._state.with_room(most)
            stop = int(np.searchsorted(d.offsets, d.offsets[done] + _ROWS_PER_CALL))
            done = self.run(self._state, batch, done, min(stop, total))
            progress("Tracking", done, total)
        self._serials.append(batch.serials)
        self._similarities.append(batch.similarities)

    def finalize(self) -> Tracks:
        """The tracks of all rows so far, including those from before a track was confirmed."""
        numbers = np.append(self._state.numbers, NO_TRACK)
        ids = numbers[np.concatenate(self._serials)]
        return Tracks(ids, np.where(ids == NO_TRACK, 0.0, np.concatenate(self._similarities)))

    def record(self) -> dict[str, Any]:
        """What was settled for this video, for the provenance."""
        c = self.calibration
        return {
            "kalman": self.filter,
            "time_base": c.time_base,
            "frame_step": c.frame_step,
            "similarity": self.similarity,
            "body_size": c.body_size,
            "body_size_source": c.body_size_source,
            "score_normalizer": c.score_normalizer if self.params.normalize_scores else None,
            "calibration": dataclasses.asdict(c),
        }

    def _rules(self) -> Records:
        params = self.params.as_dict()
        values = params | {
            "appearance_threshold": 0,
            "max_tracks": 0,
            "body_size": max(self.calibration.body_size, 1.0),
            "similarity": SIMILARITIES.index(self.similarity),
            "kalman": kalman.KINDS.index(self.filter),
            "weakest_match": min(v for name, v in params.items() if name.endswith("_similarity")),
            "frozen": [axis in self.frozen_when_lost.get(self.filter, "") for axis in self.filter],
        }
        rules = records(1, RULES)
        rules[0] = tuple(values[name] for name in rules.dtype.names)
        return rules

    def _warn(self) -> None:
        p, c = self.params, self.calibration
        if not c.n_detections:
            return
        if p.similarity == "oks" and self.similarity != "oks":
            log.warning("oks needs two nodes or more, so the distance between centres is used.")
        if p.time_base == "auto" and not c.regular_stride:
            log.warning(
                "The frames are unevenly spaced, so each counts as one step of time. "
                "--mot_param time_base=frames follows the frame numbers instead."
            )
        if c.body_size_source in ("nn_distance", "default"):
            log.warning(
                "The animals' size could not be measured, so %.0f px is assumed. "
                "Give it with --mot_param body_size=PIXELS.",
                c.body_size,
            )
        least = max(p.new_track_threshold, p.track_high_threshold)
        if not p.normalize_scores and c.score_normalizer < least:
            log.warning(
                "95%% of the detections score under %g, too low to start a track. "
                "Lower the thresholds, or use --mot_param normalize_scores=true.",
                least,
            )
