"""The whole-video tracker, as the rest of earmark sees it."""

import logging

import numpy as np

from earmark.arrays import Ints, records
from earmark.detections import NO_TRACK
from earmark.errors import UsageError
from earmark.tracking.calibration import calibrate
from earmark.tracking.config import TrackerConfig
from earmark.tracking.offline.doubts import DOUBT, confidence, list_doubts
from earmark.tracking.offline.learning import describe
from earmark.tracking.offline.solving import solve
from earmark.tracking.plan import Plan, Solution, Task
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

# A video plainly has a count if this share of its frames show it, and no more than this exceed it.
_MOSTLY, _HARDLY = 0.6, 0.05


class OfflinePlan(Plan):
    reads_vectors = reads_classes = True

    def __init__(self, config: TrackerConfig) -> None:
        super().__init__(config)
        if config.features not in (None, "keypoints", "masks"):
            raise UsageError(
                f"--features {config.features} is for the classic tracker. "
                "offline takes keypoints, masks."
            )
        self.max_tracks = config.max_tracks

    def track(self, task: Task) -> Solution:
        everything, n_frames = task.detections, len(task.detections.frames)
        is_seen = everything.n_visible > 0
        d, given = everything if is_seen.all() else everything.take(is_seen), task.given[is_seen]
        tracks = Tracks(np.full(len(everything), NO_TRACK), np.zeros(len(everything)))
        calibration, doubts, count = calibrate(d), records(0, DOUBT), None
        if len(d):
            video = describe(d, given, self.max_tracks, calibration)
            chains, verdicts = solve(
                video, lambda share: task.progress("Tracking", int(share * n_frames), n_frames)
            )
            ids = tracks.ids[is_seen] = chains.numbers()
            sureness = confidence(video.rows, chains, verdicts)
            tracks.scores[is_seen] = np.where(chains.before >= 0, sureness, chains.is_kept)
            doubts = list_doubts(video, chains, sureness, verdicts)
            count = None if self.max_tracks else plain_count(video.frames[ids != NO_TRACK])
        if count and tracks.ids.max() >= count:
            log.info(
                "Most frames show %d animals, but there are %d tracks. If no others ever come, "
                "add --max_tracks %d.",
                *(count, tracks.ids.max() + 1, count),
            )
        task.progress("Tracking", n_frames, n_frames)
        record = {"calibration": calibration.as_dict(), "plain_count": count}
        return Solution(tracks, record, doubts=doubts)


def plain_count(frames: Ints) -> int | None:
    """The number of animals, if the `frames` of the tracked rows leave no doubt of it."""
    counts = np.bincount(frames, minlength=1)
    usual = int(np.bincount(counts).argmax())
    is_plain = (counts == usual).mean() >= _MOSTLY and (counts > usual).mean() <= _HARDLY
    return usual if usual and is_plain else None
