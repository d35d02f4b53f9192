"""What all MOT trackers share: calibration, state, and the way through a video."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from earmark.arrays import rises
from earmark.detections import NO_TRACK, Detections, joined
from earmark.errors import InputError, UsageError
from earmark.geometry.neighbours import check_piles
from earmark.objects import Frames, tabulate
from earmark.progress import Progress, silent
from earmark.project import MASK, POSE
from earmark.tracking.calibration import Calibration, calibrate, calibrate_for, scores_for, steps
from earmark.tracking.mot.ledger import Held, Ledger, Sheet
from earmark.tracking.mot.params import APPEARANCE_TRACKERS, MOTParams
from earmark.tracking.mot.settings import Presets, Settings, Traits
from earmark.tracking.mot.state import Batch, State, new_state
from earmark.tracking.order import left_to_right
from earmark.tracking.registry import tracker_class
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

# Compiled code cannot be interrupted, so it comes up for air after about this many detections.
_ROWS_PER_CALL = 50_000

# Without `prepare`, a tracker measures the frames that it has seen, when this many held anything.
_LESSONS = (*range(1, 16), *(2**n for n in range(4, 11)))

_NOTHING = Detections(np.zeros(0), np.zeros((0, 0, 2)))


class BaseMOTTracker:
    """Tracks one video: `prepare`, then `track` its frames in order, then `finalize`.

    A whole video, a stretch and a single frame go through the same code and get the same answer.
    Memory does not grow with the video, unless the tracks are to be linked.
    """

    # What a subclass supplies.
    presets: ClassVar[Presets]
    traits: ClassVar[Traits]
    # Its frame loop: tracks the batch's frames from `first`, and returns where it stopped.
    run: Callable[[State, Batch, int, int], int]

    def __init__(self, params: MOTParams, carrier: str = POSE, n_nodes: int | None = None) -> None:
        if not isinstance(self, tracker_class(params.tracker)):
            raise UsageError(f"{type(self).__name__} cannot take {params.tracker}'s parameters.")
        if carrier not in (POSE, MASK):
            raise UsageError(f"carrier takes {POSE} or {MASK}, not {carrier!r}.")
        self.params, self.carrier, self.n_nodes = params, carrier, n_nodes or 0
        self._reset()
        self._settle(calibrate(_NOTHING, time_base=params.time_base, body_size=params.body_size))

    def prepare(self, frames: Detections | Frames) -> None:
        """Calibrate on the video, or on a sample of it, and start with no tracks."""
        self._reset()
        self._is_prepared = True
        d = frames if isinstance(frames, Detections) else self._tabulated(frames)[0]
        self._note_shape(d)
        self._settle(calibrate_for(left_to_right(d)[0], self.params))
        self.settings.report()

    def track(self, untracked_instances: Sequence[Any], frame_idx: int, image: Any = None) -> Any:
        """Give tracks to one frame's sleap-io instances or masks, in place, and return them.

        One whose track is not yet confirmed gets it in a later call. A user's keeps the track that
        it has. `image` is not needed.
        """
        d, objects = self._tabulated([(frame_idx, untracked_instances)])
        self._take(d, silent, objects)
        return untracked_instances

    def track_detections(self, detections: Detections, progress: Progress = silent) -> Tracks:
        """Track the next frames. Later calls and `finalize` revise the answer in place."""
        return self._take(detections, progress, ())

    def finalize(self) -> None:
        """Link the tracks, if the parameters ask for it."""
        self._is_final = True
        if self._ledger.held:
            from earmark.tracking.linking.run import link_tracks  # most runs need not load it

            calibration = self.settings.calibration if self._is_prepared else None
            linked, self._linking = link_tracks(*self._ledger.whole(), self.params, calibration)
            self._ledger.rewrite(linked)

    def record(self) -> dict[str, Any]:
        """What was settled for this video, for the provenance."""
        return self.settings.record() | self._linking

    def _reset(self) -> None:
        p, traits = self.params, self.traits
        self._state = new_state(p.delta_t * traits.looks_back, p.gallery * traits.keeps_gallery)
        self._ledger, self._linking = Ledger(), dict[str, Any]()
        self._seen: deque[Detections] = deque(maxlen=2 * _LESSONS[-1])
        self._is_prepared = self._is_final = False
        self._n_filled = self._shift = 0

    def _settle(self, calibration: Calibration) -> None:
        self.settings = Settings(self.traits, self.params, calibration, self.carrier, self.n_nodes)
        self._state.rules[0] = self.settings.rules()

    def _tabulated(self, frames: Frames) -> tuple[Detections, list[Any]]:
        """With the objects to label: None in the place of a user's that has a track."""
        d, objects, _ = tabulate(frames, self.carrier)
        for row in np.flatnonzero(d.is_user):
            if objects[row].track is not None:
                self._ledger.reserved.add(objects[row].track.name)
                objects[row] = None
        return d, objects

    def _note_shape(self, d: Detections) -> None:
        if len(d):
            if self.n_nodes not in (0, d.n_nodes) and self.carrier != MASK:
                raise InputError(f"Expected {self.n_nodes} nodes, but a pose has {d.n_nodes}.")
            self.n_nodes = d.n_nodes

    def _learn(self, d: Detections) -> None:
        p = self.params
        if not self._seen and p.tracker in APPEARANCE_TRACKERS and not self.settings.uses_looks:
            log.warning("Without prepare(), appearance is disabled, unless its threshold is given.")
        self._seen.append(d)
        self._n_filled += len(d) > 0
        if len(d) and self._n_filled in _LESSONS:
            self._settle(calibrate(joined(self._seen), p.score_mode, p.time_base, p.body_size))

    def _in_time(self, d: Detections) -> Detections:
        """`d`, renumbered if need be to come after the frames before it."""
        now = self._state.now[0]
        if now["step"] and len(d.frames) and d.frames[0] + self._shift <= now["frame_idx"]:
            log.warning("Frame %d is out of order, and counts as the next one.", d.frames[0])
            self._shift = now["frame_idx"] + self.settings.calibration.frame_step - d.frames[0]
        shift = self._shift
        return d.replace(frame_idx=d.frame_idx + shift, frames=d.frames + shift) if shift else d

    def _take(self, detections: Detections, progress: Progress, objects: Sequence[Any]) -> Tracks:
        if self._is_final:
            raise UsageError("This tracker is finalized. Call prepare() to start another video.")
        self._note_shape(detections)
        d, order, back = left_to_right(self._in_time(detections))
        check_piles(d.offsets, d.boxes)
        if not self._is_prepared and self._n_filled < _LESSONS[-1]:
            self._learn(d)
        elif self.settings.n_nodes != self.n_nodes:  # it was prepared on empty frames
            self._settle(self.settings.calibration)
        batch = self._batch(d)
        done, total, most = 0, len(d.frames), d.largest_frame
        while done < total:
            stop = int(np.searchsorted(d.offsets, d.offsets[done] + _ROWS_PER_CALL))
            self._state = self._state.with_room(most)
            done = self.run(self._state, batch, done, min(stop, total))
            progress("Tracking", done, total)

        sheet = Sheet(Tracks(batch.numbers[back], batch.similarities[back]), objects)
        live = self._state.tracks[: self._state.now[0]["n_tracks"]]
        self._ledger.enter(sheet, batch.serials[back], batch.confirms[back], live["serial"])
        if self.params.links:
            self._ledger.held.append(Held(d, order, back, sheet))
        return sheet.tracks

    def _batch(self, d: Detections) -> Batch:
        now, c = self._state.now[0], self.settings.calibration
        length = d.unit_vectors.shape[1] if self.settings.uses_looks and d.has_vector.any() else 0
        self._state = self._state.with_widths(self.n_nodes, length)
        known = self._state.averages.shape[1]  # a vector of another length counts as missing
        has_vectors = 0 < length == known
        gaps = rises(d.frames, now["frame_idx"])
        return Batch(
            frames=d.frames,
            steps=now["step"] + steps(gaps, c.time_base, c.frame_step).cumsum(),
            offsets=d.offsets,
            points=d.points,
            extents=d.boxes,
            n_visible=d.n_visible,
            scores=scores_for(d, self.params, c if self._is_prepared else None),
            vectors=d.unit_vectors if has_vectors else np.zeros((len(d), known), np.float32),
            has_vector=d.has_vector if has_vectors else np.zeros(len(d), bool),
            serials=np.full(len(d), NO_TRACK),
            numbers=np.full(len(d), NO_TRACK),
            similarities=np.zeros(len(d)),
            confirms=np.zeros(len(d), bool),
        )


def build_mot_tracker(
    params: MOTParams, carrier: str = POSE, n_nodes: int | None = None
) -> BaseMOTTracker:
    """The tracker that `params` are for, ready for one video's poses or masks."""
    return tracker_class(params.tracker)(params, carrier, n_nodes)
