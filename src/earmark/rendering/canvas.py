"""One output frame, drawn on in the video's own coordinates."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Floats, Pixels

Colour: TypeAlias = tuple[int, int, int]

GREY = (160, 160, 160)
DARKEST = (0, 114, 178)  # the one that needs white letters
# Okabe and Ito's, which colour-blind people can tell apart, in the review page's order.
_COLOURS = (
    *((86, 180, 233), (230, 159, 0), (0, 158, 115), (204, 121, 167)),
    *((240, 228, 66), DARKEST, (213, 94, 0)),
)
_SHIFT = 4  # bits of a pixel that OpenCV is given
_FARTHEST = 2**15  # pixels. OpenCV counts in 32 bits, and clips a line to the picture itself.
_PIXELS_PER_PEN = 500


def track_colour(track: int) -> Colour:
    """By its place in the file's list, so it is the same whichever frames are drawn."""
    return GREY if track < 0 else _COLOURS[track % len(_COLOURS)]


def as_rgb(picture: NDArray[Any]) -> Pixels:
    """A copy in 8 bits. Deeper pictures are stretched, as cameras seldom use their whole range."""
    picture = np.atleast_3d(picture)
    if picture.dtype != np.uint8:
        picture = np.nan_to_num(picture.astype(np.float32)).clip(0)
        picture = (picture * (255 / (picture.max() or 1))).astype(np.uint8)
    if picture.shape[2] >= 3:
        return np.array(picture[..., :3], order="C")
    return np.asarray(cv2.cvtColor(picture[..., 0], cv2.COLOR_GRAY2RGB), np.uint8)


class Canvas:
    """`picture` at `scale`, shrunk further if it would not fit, on black of the given `size`."""

    def __init__(self, picture: Pixels, scale: float, size: tuple[int, int]) -> None:
        own = np.array(picture.shape[1::-1])
        scaled = np.round(own * min(scale, *(size[::-1] / own))).clip(1).astype(int)
        self.scales = scaled / own
        if (scaled != own).any():
            method = cv2.INTER_AREA if self.scales[0] < 1 else cv2.INTER_LINEAR
            picture = np.asarray(cv2.resize(picture, scaled.tolist(), interpolation=method))
        if picture.shape[:2] != size:
            picture = np.pad(picture, ((0, size[0] - scaled[1]), (0, size[1] - scaled[0]), (0, 0)))
        self.pixels = picture
        self.pen = max(round(min(size) / _PIXELS_PER_PEN), 1)

    def placed(self, points: Floats) -> Floats:
        """A pixel's centre has whole coordinates, before and after."""
        return (points + 0.5) * self.scales - 0.5

    def _fixed(self, points: Floats) -> NDArray[np.int32]:
        return np.rint(self.placed(points).clip(-_FARTHEST, _FARTHEST) * 2**_SHIFT).astype(np.int32)

    def lines(self, lines: Floats, colour: Colour, pens: float = 1) -> None:
        """(lines, points, 2). A line that lacks a point is left out."""
        whole, width = lines[np.isfinite(lines).all(axis=(1, 2))], max(int(pens * self.pen), 1)
        if not whole.size:
            return
        cv2.polylines(
            self.pixels, list(self._fixed(whole)), False, colour, width, cv2.LINE_AA, _SHIFT
        )

    def dots(self, points: Floats, colour: Colour, pens: float) -> None:
        radius = round(pens * self.pen * 2**_SHIFT)
        for point in self._fixed(points[np.isfinite(points).all(axis=1)]).tolist():
            cv2.circle(self.pixels, point, radius, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)
