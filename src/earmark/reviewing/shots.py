"""What a doubt's clip shows: which frames, which part of the picture, and which animals."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, spans
from earmark.io.timeline import Timeline
from earmark.reviewing.findings import Doubt
from earmark.tracking.calibration import frame_steps

ASPECT = np.array([4, 3])  # of every crop

# In pictures. Of a long doubt, both ends play at full rate and the middle is skimmed.
_SHORTEST, _LEAD, _END, _SKIMMED = 44, 14, 8, 14

# In body lengths.
_MARGIN, _LEAST_HEIGHT = 0.4, 2.4

_MOST_OTHERS = 8  # animals on a picture, besides those in doubt


class Shot(NamedTuple):
    frames: Ints  # one for each picture, in order
    crop: Floats  # left, top, width and height, in pixels. It may reach beyond the video's edges.
    rows: Ints  # (pictures, the doubt's tracks): their detections, or -1
    others: Ints  # the rows of other detections in the crop


class Camera:
    """Frames the doubts of one video."""

    def __init__(self, timeline: Timeline) -> None:
        self._d = d = timeline.detections
        self._times = frame_steps(d.frames).astype(float)
        self._frames = d.frames.astype(float)
        self._centres = d.centres
        self._is_placed = np.isfinite(self._centres.sum(axis=1))
        self._body = timeline.crossing_distance(None)
        self._arena = self._surroundings(d.boxes[self._is_placed])

    def shoot(self, doubt: Doubt) -> Shot:
        d, frames = self._d, self._frames_of(doubt)
        starts, stops = (np.searchsorted(d.frame_idx, frames, side) for side in ("left", "right"))
        rows, pictures = spans(starts, stops), np.repeat(np.arange(len(frames)), stops - starts)
        tracks, is_other = d.tracks[rows], self._is_placed[rows]
        own = np.full((len(frames), len(doubt.tracks)), -1)
        for place, track in enumerate(doubt.tracks):
            is_own = is_other & (tracks == track)
            own[pictures[is_own], place] = rows[is_own]
            is_other &= ~is_own
        crop = self._crop(own[own >= 0])
        within = self._centres[rows] - crop[:2]
        is_other &= ((within >= 0) & (within <= crop[2:])).all(axis=1)
        return Shot(frames, crop, own, self._nearest(rows[is_other], pictures[is_other], own))

    def _frames_of(self, doubt: Doubt) -> Ints:
        """At the stride that was tracked, which also steps through frames that hold nothing."""
        moments = (doubt.first_frame, doubt.frame, doubt.last_frame)
        first, cut, last = sorted(np.ceil(np.interp(moments, self._frames, self._times)))
        lead = max(_LEAD, (_SHORTEST - (last - first)) // 2)
        if last - first < 2 * _END + _SKIMMED:
            times = np.arange(first - lead, last + lead + 1)
        else:
            opening = np.arange(first - lead, first + _END)
            closing = np.arange(last - _END + 1, last + lead + 1)
            skimmed = np.linspace(first + _END, last - _END, _SKIMMED).round()
            times = np.concatenate([opening, skimmed, (cut - 1, cut), closing])
        return np.unique(np.interp(times, self._times, self._frames).round().astype(np.int64))

    def _surroundings(self, boxes: Floats) -> tuple[Floats, Floats]:
        """The top left and the bottom right corner of all `boxes`, with a margin."""
        boxes, margin = boxes if len(boxes) else np.zeros((1, 4)), _MARGIN * self._body
        return boxes[:, :2].min(axis=0) - margin, boxes[:, 2:].max(axis=0) + margin

    def _crop(self, rows: Ints) -> Floats:
        """Around `rows`, and moved off the ground on which no animal is ever seen."""
        low, high = self._surroundings(self._d.boxes[rows]) if len(rows) else self._arena
        unit = max(((high - low) / ASPECT).max(), _LEAST_HEIGHT * self._body / ASPECT[1])
        size = ASPECT * np.ceil(unit)
        first, last = self._arena[0], self._arena[1] - size
        corner = np.minimum(np.maximum((low + high - size) / 2, first), last)
        return np.append(np.where(first < last, corner, (first + last) / 2).round(), size)

    def _nearest(self, rows: Ints, pictures: Ints, own: Ints) -> Ints:
        """Of a crowd, those closest to the animals in doubt, so that the page stays small."""
        if len(rows) <= _MOST_OTHERS * len(own):
            return rows
        places, distances = self._centres[rows] @ (1, 1j), np.full(len(rows), np.inf)
        for track in own.T:
            if len(seen := np.flatnonzero(track >= 0)):
                path = np.interp(pictures, seen, self._centres[track[seen]] @ (1, 1j))
                distances = np.minimum(distances, abs(places - path))
        ranks = np.arange(len(rows)) - np.searchsorted(pictures, pictures)
        return np.sort(rows[np.lexsort((distances, pictures))[ranks < _MOST_OTHERS]])
