"""The classic tracker's way through a video, in plain, Kalman or optical-flow mode."""

import logging
import math

import numpy as np

from earmark.arrays import Ints, Records, records
from earmark.detections import Detections
from earmark.errors import InputError, UsageError
from earmark.geometry.neighbours import check_piles
from earmark.progress import Progress, silent
from earmark.tracking.classic import association, kalman, prediction
from earmark.tracking.classic.fitting import fit_waiting
from earmark.tracking.classic.settings import Settings
from earmark.tracking.classic.state import (
    FEATURES,
    REDUCTIONS,
    RULES,
    SCORES,
    Frames,
    Table,
    new_state,
)
from earmark.tracking.classic.table import carried_over, move, new_table, remembered
from earmark.tracking.config import TrackerConfig
from earmark.tracking.plan import Flow
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

# Compiled code cannot be interrupted, so it comes up for air after about this many detections.
_ROWS_PER_CALL = 10_000

# Optical flow keeps the picture of a remembered pose for this many steps, or for the window's
# length. It is the MOT trackers' patience with a lost track. An older pose stays where it was seen.
_OLDEST_PICTURE = 30


class ClassicTracker:
    """Tracks one video. `track` takes all its frames, a stretch or one: the answer is the same."""

    def __init__(self, config: TrackerConfig, settings: Settings, n_nodes: int) -> None:
        self._window, self._n_nodes = settings.window_size, n_nodes
        self._state = new_state(_rules(config, settings), n_nodes)
        self._table: Table | None = None
        self._filters: kalman.Filters | None = None
        self._memory = self._window
        if config.use_kalman:
            nodes, filters_nodes = _followed(config, n_nodes), self._state.rules[0].filters_nodes
            self._filters = kalman.new_filters(nodes, n_nodes, filters_nodes)
            self._memory = max(self._window, config.kf_init_frame_count)

    def track(
        self,
        detections: Detections,
        steps: Ints,
        progress: Progress = silent,
        flow: Flow | None = None,
    ) -> Tracks:
        """Track the next frames, whose times are `steps`."""
        d = detections
        if d.n_nodes != self._n_nodes:
            raise InputError("All the detections of a video must have the same number of nodes.")
        check_piles(d.offsets, d.boxes)
        table = new_table(self._state, d, steps)
        if self._table is not None:
            kept = remembered(self._state, self._table, self._memory)
            table = carried_over(self._state, self._table, kept, table)
        self._table, first = table, len(table.rows) - len(d)

        frames, done, total = Frames(steps, first + d.offsets), 0, len(steps)
        most = d.largest_frame
        while done < total:
            stop = min(int(np.searchsorted(d.offsets, d.offsets[done] + _ROWS_PER_CALL)), total)
            if flow:
                stop = done + 1
                if d.offsets[done] < d.offsets[stop]:
                    self._follow(flow, table, int(steps[done]))
            while done < stop:
                done = self._run(table, frames, done, stop, most)
            progress("Tracking", done, total)
        return Tracks(table.rows.number[first:].copy(), table.rows.score[first:].copy())

    def _run(self, table: Table, frames: Frames, first: int, stop: int, most: int) -> int:
        """As far as compiled code gets by itself. No frame has more than `most` detections."""
        self._state = state = self._state.with_room(most)
        if self._filters is None:
            return association.run(state, table, frames, first, stop)
        self._filters = self._filters.with_room(len(state.tracks))
        done = prediction.run(state, table, frames, first, stop, self._filters)
        fit_waiting(state, table, self._filters)
        return done

    def _follow(self, flow: Flow, table: Table, step: int) -> None:
        """Move the remembered poses, each from its own frame, to this one."""
        rows = remembered(self._state, table, self._window)
        oldest = self._window
        if not self._state.rules[0].is_fixed_window:
            oldest = max(oldest, _OLDEST_PICTURE)
        poses, origins = table.points[rows], table.rows["step"][rows]
        recent = slice(np.searchsorted(origins, step - oldest), None)
        poses[recent] = flow.follow(poses[recent], origins[recent], step)
        move(self._state, table, rows, poses)


def _rules(config: TrackerConfig, settings: Settings) -> Records:
    s, is_blended = settings, config.appearance_weight > 0
    values = config.as_dict() | {
        "features": FEATURES.index(s.features),
        "scoring_method": SCORES.index(s.scoring_method),
        "scoring_reduction": REDUCTIONS.index(config.scoring_reduction),
        "window_size": s.window_size,
        "oks_stddev": s.oks_stddev,
        "max_tracks": s.max_tracks or math.inf,
        "is_fixed_window": s.candidates_method == "fixed_window",
        "is_greedy": config.track_matching_method == "greedy",
        "is_distance": s.scoring_method == "euclidean_dist" and not is_blended,
        "is_overlap": s.scoring_method in ("oks", "iou", "mask_iou") and not is_blended,
        "filters_nodes": config.kf_track_features == "keypoints",
    }
    rules = records(1, RULES)
    rules[0] = tuple(values[name] for name in rules.dtype.names)
    return rules


def _followed(config: TrackerConfig, n_nodes: int) -> Ints:
    """The nodes that a Kalman filter follows."""
    wanted = set(config.kf_node_indices or range(n_nodes))
    nodes = sorted(node for node in wanted if node < n_nodes)
    if len(nodes) < len(wanted):
        problem = f"--kf_node_indices has {max(wanted)}, but the nodes are 0 to {n_nodes - 1}."
        if not nodes:
            raise UsageError(f"{problem} Name some of those.")
        log.warning("%s The filter follows those that exist.", problem)
    return np.array(nodes, np.int64)
