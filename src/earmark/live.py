"""The classic tracker, a frame at a time, on sleap-io's objects."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from earmark.arrays import Pixels
from earmark.detections import NO_TRACK, Detections
from earmark.errors import UsageError
from earmark.objects import new_track, tabulate
from earmark.progress import silent
from earmark.project import MASK, POSE
from earmark.tracking.calibration import steps, usual_gap
from earmark.tracking.classic.plan import ClassicPlan
from earmark.tracking.classic.settings import Settings
from earmark.tracking.classic.tracker import ClassicTracker
from earmark.tracking.config import TrackerConfig
from earmark.tracking.names import NO_NAME
from earmark.tracking.plan import Flow, Task
from earmark.tracking.result import Tracks
from earmark.tracking.run import names_to_keep, track_video

_NOT_LIVE = (
    *("tracker", "link_tracklets", "mot_params"),
    *("tracking_clean_instance_count", "post_connect_single_breaks"),
)


class Tracker:
    """Tracks one video as its frames arrive. `apply_tracking` is far quicker for a whole one."""

    def __init__(self, config: TrackerConfig) -> None:
        if names := [name for name in config.given() if name in _NOT_LIVE]:
            raise UsageError(f"A frame-by-frame Tracker has no {names[0]}. Use apply_tracking.")
        self.config, self._plan = config, _LivePlan(config)
        self._tracks: dict[int, Any] = {NO_TRACK: None}  # sleap-io's, by the tracker's number
        self._fresh_names = (f"track_{n}" for n in itertools.count())
        self._given_names: set[str] = set()
        self._image: Pixels | None = None
        self._flow: Flow | None = None
        if config.use_flow:
            from earmark.flow import OpticalFlow  # it imports OpenCV

            self._flow = OpticalFlow(lambda: self._image, config)

    @classmethod
    def from_config(cls, **options: Any) -> Self:
        """`options` are those of `TrackerConfig`."""
        return cls(TrackerConfig(**options))

    def track(
        self, untracked_instances: Sequence[Any], frame_idx: int, image: Pixels | None = None
    ) -> list[Any]:
        """Give one frame's instances, or masks, their `track` and `tracking_score`.

        Returns them in their order, without any that were culled. Optical flow needs the `image`.
        """
        objects, self._image = list(untracked_instances), image
        if objects and self._flow and image is None:
            raise UsageError("use_flow needs each frame's picture. Pass it to track as image.")
        self._plan.advance(frame_idx)
        if not objects:
            return []
        d = self._table(objects, frame_idx)
        is_named = names_to_keep(d, self._plan) != NO_NAME
        result = track_video(Task(d, np.full(len(d), NO_NAME), silent, self._flow), self._plan)
        numbers = result.ids.tolist()
        for row in np.flatnonzero(is_named).tolist():
            self._adopt(objects[row].track, numbers[row])
        for number in sorted({number for number in numbers if number not in self._tracks}):
            self._tracks[number] = new_track(self._fresh_name())
        for row, one in enumerate(objects):
            one.track = one.track if is_named[row] else self._tracks[numbers[row]]
            one.tracking_score = float(result.scores[row])
        return list(itertools.compress(objects, ~result.is_removed))

    def _table(self, objects: list[Any], frame_idx: int) -> Detections:
        features, has_masks = self.config.features, hasattr(objects[0], "rle_counts")
        if features not in (None, "embeddings"):
            has_masks = features == "masks"
        rows = {id(one): row for row, one in enumerate(objects)}
        holders = {id(one.track): row for row, one in enumerate(objects) if one.track}
        return tabulate(
            [(frame_idx, objects)],
            MASK if has_masks or self.config.scoring_method == "mask_iou" else POSE,
            corrects=[rows.get(id(getattr(one, "from_predicted", None)), -1) for one in objects],
            tracks=[holders.get(id(one.track), NO_TRACK) for one in objects],
            track_names=[str(one.track and one.track.name) for one in objects],
        ).detections

    def _adopt(self, given: Any, number: int) -> None:
        """From now on, a person's track stands for the tracker's `number`, and for no other."""
        self._given_names.add(given.name)
        displaced = self._tracks.pop(number, None) if number != NO_TRACK else None
        for other, track in list(self._tracks.items()):
            if track is given and displaced is not None:  # the two animals were swapped
                self._tracks[other] = displaced
            elif track is given:
                del self._tracks[other]
            elif track is not None and track.name == given.name:
                track.name = self._fresh_name()
        if number != NO_TRACK:
            self._tracks[number] = given

    def _fresh_name(self) -> str:
        return next(name for name in self._fresh_names if name not in self._given_names)


class _LivePlan(ClassicPlan):
    """Each task goes on from the one before."""

    def __init__(self, config: TrackerConfig) -> None:
        super().__init__(config)
        self._tracker: ClassicTracker | None = None
        self._gaps: Counter[int] = Counter()
        self._frame_idx: int | None = None
        self._step = 0

    def advance(self, frame_idx: int) -> None:
        """Count the steps to a frame by the stride so far. A repeated or earlier one is 1."""
        gap = 0 if self._frame_idx is None else frame_idx - self._frame_idx
        self._frame_idx, elapsed = frame_idx, 1
        if gap > 0:
            self._gaps[gap] += 1
            stride, is_regular = usual_gap(*np.transpose(sorted(self._gaps.items())))
            elapsed = steps(np.array([gap]), "frames" if is_regular else "steps", stride)[0]
        self._step += elapsed

    def _tracks(self, task: Task, settings: Settings) -> Tracks:
        d = task.detections
        self._tracker = self._tracker or ClassicTracker(self.config, settings, d.n_nodes)
        return self._tracker.track(d, np.array([self._step]), flow=task.flow)
