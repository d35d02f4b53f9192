"""What one video's tracks look like around a doubt."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, positions
from earmark.detections import Detections
from earmark.tracking.calibration import calibrate, frame_steps
from earmark.tracking.relinking import Courses

LASTING = 8  # rows. A shorter stay on an animal is a flicker, which no swap would mend.
_CLEAR = 1.0  # body sizes between two animals that nobody would confuse
_FARTHEST = 30  # rows from a moment, within which a clear frame is looked for


class Moment(NamedTuple):
    """A doubt within one video. The fields are those of `findings.Doubt`."""

    frame: int
    first_frame: int
    last_frame: int
    tracks: tuple[int, ...]
    confidence: float


class Herd:
    """One video's animals, as the given `tracks` have them."""

    def __init__(self, d: Detections, tracks: Ints) -> None:
        self.d, self.tracks, self.courses = d, tracks, Courses(d.frame_idx, tracks)
        self.centres, self.steps = d.centres, frame_steps(d.frames)[d.frame_positions]
        self.clearance = _CLEAR * calibrate(d).body_size

    def widened(self, m: Moment) -> Moment | None:
        """From a clear frame to a clear frame, its tracks in the order in which a swap joins them.

        None if a swap would change nothing.
        """
        if not (m.tracks and (link := self.courses.swap(m.tracks, m.frame))):
            return None
        frames, ends = self.d.frame_idx, [link.tail, link.head]
        pair = tuple(dict.fromkeys(self.tracks[ends].tolist()))
        first, last = min(m.first_frame, frames[link.tail]), max(m.last_frame, frames[link.head])
        before = [self.courses.split(track, first + 1)[0][::-1] for track in pair]
        after = [self.courses.split(track, last)[1] for track in pair]
        first = frames[self.clear_rows(before)[0]].min(initial=first)
        last = frames[self.clear_rows(after)[-1]].max(initial=last)
        return Moment(m.frame, int(first), int(last), pair, float(m.confidence))

    def clear_rows(self, animals: list[Ints], farthest: int = _FARTHEST) -> list[Ints]:
        """Of each animal's rows, the first on which all are seen well apart, if there is one."""
        animals, frames, found = [rows[:farthest] for rows in animals], self.d.frame_idx, []
        for rows in animals:
            is_clear = self.d.n_visible[rows] > 0
            for others in (own for own in animals if own is not rows and len(own)):
                beside = positions(frames[rows], frames[others])
                gaps = np.hypot(*(self.centres[rows] - self.centres[others[beside]]).T)
                is_clear &= (beside >= 0) & (gaps >= self.clearance)
            found.append(rows[is_clear][:1])
        return found

    def reason(self, m: Moment) -> str:
        sides = [self.courses.split(track, m.frame) for track in m.tracks]
        if not all(len(past) and len(future) for past, future in sides):
            return "broken track"
        if any(self.steps[future[0]] - self.steps[past[-1]] > 1 for past, future in sides):
            return "gap"
        return "crossing" if len(m.tracks) == 2 else "jump"
