"""What is drawn on a frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Floats, Ints, Pixels, spans
from earmark.detections import Detections
from earmark.evaluation.encounters import fish_ids
from earmark.geometry.masks import on_image
from earmark.io.plain import CORNERS
from earmark.io.recordings import Recording
from earmark.rendering import lettering
from earmark.rendering.canvas import Canvas, as_rgb, track_colour
from earmark.rendering.headings import Paths, along_body, along_motion, axis_nodes
from earmark.rendering.job import RenderOptions
from earmark.tracking.calibration import calibrate

_TINT = 0.45  # a mask's share of its pixels' colour
_ARROW_BODIES, _ARROW_PENS = 0.25, (10, 30)  # an arrow's length, and its least and greatest
# An arrow from 0 to 1 in the complex plane, as one stroke.
_ARROW = np.array([0, 1, 0.65 + 0.22j, 1, 0.65 - 0.22j])
_NO_ARROW = np.zeros((0, 2))
_AROUND = [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]  # a box's corners, from its left, top, right and bottom
_PIXELS_PER_LETTER, _SMALLEST_LETTER = 50, 11
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


class Painter:
    """Names and trails follow `tracked`, which is either the `poses` or the `masks`."""

    def __init__(
        self,
        tracked: Recording,
        poses: Recording,
        masks: Detections,
        edges: list[tuple[int, int]],
        options: RenderOptions,
    ) -> None:
        self.tracked, self.poses, self.masks, self.options = tracked, poses, masks, options
        self.edges, d = np.array(edges, np.int64).reshape(-1, 2), tracked.detections
        self.paths, self.numbers = Paths(d), fish_ids(d.track_names)
        self.body_size = calibrate(d).body_size
        self.axis = axis_nodes(poses.nodes, options.head_node, options.tail_node)
        if self.axis:
            self.pointing, self.arrows = poses, along_body(poses.detections, *self.axis)
        else:
            self.pointing, self.arrows = tracked, along_motion(self.paths, self.body_size)

    def paint(self, frame: int, picture: NDArray[Any], size: tuple[int, int]) -> Pixels:
        picture, options, tracks = as_rgb(picture), self.options, self.tracked.detections.tracks
        self._tint(picture, frame)
        canvas = Canvas(picture, options.scale, size)
        named = [row for row in _shown(self.tracked, frame) if self.paths.has(row)]
        for row in named if options.trail else ():
            canvas.lines(self.paths.trail(row, options.trail)[None], track_colour(tracks[row]), 0.7)
        for row in _shown(self.poses, frame):
            self._pose(canvas, row)
        arrows = {}
        for row in _shown(self.pointing, frame) if options.arrows else ():
            if (track := self.pointing.detections.tracks[row]) >= 0:
                arrows[track] = self._arrow(canvas, row)
                canvas.lines(arrows[track][None], track_colour(track))
        if options.names:
            letter = max(min(size) // _PIXELS_PER_LETTER, _SMALLEST_LETTER)
            lettering.paste(canvas.pixels, lettering.tag(str(frame), "", _WHITE, letter), 0, 0)
            for row in named:
                self._name(canvas, row, arrows.get(tracks[row], _NO_ARROW), letter)
        return canvas.pixels

    def _tint(self, picture: Pixels, frame: int) -> None:
        rows = _on_frame(self.masks, frame)
        if not (self.masks.masks and len(rows)):
            return
        found, (height, width) = on_image(self.masks.masks.take(rows)), picture.shape[:2]
        pixels = picture.reshape(-1, 3)
        for place, row in enumerate(rows):
            strips = found.strips[found.offsets[place] : found.offsets[place + 1]].astype(np.int64)
            y, left, right = strips[(strips[:, 0] >= 0) & (strips[:, 0] < height)].T
            own = spans(y * width + left.clip(0, width), y * width + right.clip(0, width))
            colour = np.array(track_colour(self.masks.tracks[row]))
            pixels[own] = (1 - _TINT) * pixels[own] + _TINT * colour

    def _pose(self, canvas: Canvas, row: int) -> None:
        d = self.poses.detections
        points, colour = d.points[row], track_colour(d.tracks[row])
        lines, radius = points[self.edges], 3 if d.n_nodes == 1 else 1.6
        if self.poses.nodes == CORNERS:
            lines, points = d.boxes[row][_AROUND].reshape(1, -1, 2), points[:0]
        if d.tracks[row] < 0:  # grey alone would be lost on a grey video
            canvas.lines(lines, _BLACK, 2.5)
            canvas.dots(points, _BLACK, radius + 1)
        canvas.lines(lines, colour)
        canvas.dots(points, colour, radius)

    def _arrow(self, canvas: Canvas, row: int) -> Floats:
        """(points, 2) of its stroke, which are none if the row has no heading."""
        start, direction = (complex(*column[row]) for column in self.arrows)
        if not 0 < abs(direction) < np.inf:
            return _NO_ARROW
        least, most = (pens * canvas.pen / canvas.scales[0] for pens in _ARROW_PENS)
        length = min(max(_ARROW_BODIES * self.body_size, least), most)
        return (start + _ARROW * direction * length / abs(direction)).view(float).reshape(-1, 2)

    def _name(self, canvas: Canvas, row: int, arrow: Floats, letter: int) -> None:
        """Above the topmost node or the arrow, so that it neither hides them nor floats free."""
        d = self.tracked.detections
        track, points = int(d.tracks[row]), d.points[row]
        points = points[np.isfinite(points).all(axis=1)]
        is_box = not self.tracked.nodes or self.tracked.nodes == CORNERS
        top = min([*points, *arrow], key=lambda point: point[1])
        x, y = canvas.placed(np.array([points[:, 0].mean(), top[1]]) if is_box else top)
        name, number = d.track_names[track], f"#{self.numbers[track]}"
        plate = lettering.tag(name, number, track_colour(track), letter)
        height, width = plate.shape[:2]
        lettering.paste(canvas.pixels, plate, x - width / 2, y - height - letter / 2)


def _on_frame(d: Detections, frame: int) -> Ints:
    """Those with no track come first, and so lie underneath."""
    rows = np.arange(*d.frame_idx.searchsorted([frame, frame + 1]))
    return rows[np.argsort(d.tracks[rows], kind="stable")]


def _shown(recording: Recording, frame: int) -> list[int]:
    rows = _on_frame(recording.detections, frame)
    return rows[~recording.is_replaced[rows]].tolist()
