"""Optical flow: OpenCV's pyramidal Lucas-Kanade, on pyramids that are built once a frame."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np

from earmark.arrays import Floats, Ints, Pixels, Singles
from earmark.errors import InputError, UsageError
from earmark.geometry.poses import visible_nodes
from earmark.io.pictures import checked_pictures
from earmark.project import Project
from earmark.tracking.config import TrackerConfig
from earmark.tracking.plan import Flow

Pyramid: TypeAlias = Sequence[Any]  # a picture, then ever smaller halves of it

_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)  # as in sleap-nn


def video_flows(project: Project, videos: Sequence[Any], config: TrackerConfig) -> Iterator[Flow]:
    """One for each of the project's videos, which sleap-io knows as `videos`.

    All are checked at once. Each is opened when it is needed, and let go after that.
    """
    waiting = [
        checked_pictures(video, np.unique(own.detections.frame_idx).tolist())
        for own, video in zip(project.videos, videos, strict=True)
    ]
    return (OpticalFlow(waiting.pop(0).__next__, config) for _ in videos)


class OpticalFlow:
    """The `Flow` of one video. `next_picture` gives that of each frame that holds a pose."""

    def __init__(self, next_picture: Callable[[], Any], config: TrackerConfig) -> None:
        self._next_picture, self._scale = next_picture, config.of_img_scale
        self._window, self._levels = (config.of_window_size,) * 2, config.of_max_levels
        self._pyramids: dict[int, Pyramid] = {}

    def follow(self, poses: Floats, origins: Ints, step: int) -> Floats:
        now, is_visible = self._pyramid(self._next_picture()), visible_nodes(poses)
        edges = np.append(0, is_visible.sum(axis=1).cumsum())
        times, firsts = np.unique(origins, return_index=True)
        earlier = {time: self._pyramids[time] for time in times.tolist()}
        if any(then[0].shape != now[0].shape for then in earlier.values()):
            raise InputError("The pictures differ in size, so they have no optical flow.")
        self._pyramids = earlier | {step: now}

        points = poses[is_visible].astype(np.float32) * self._scale
        parts = itertools.starmap(slice, itertools.pairwise([*edges[firsts], len(points)]))
        sources = [
            (then, p) for then, p in zip(earlier.values(), parts, strict=True) if len(points[p])
        ]
        moved = np.full_like(poses, np.nan)
        moved[is_visible] = self._track(sources, now, points) / self._scale
        return moved

    def _pyramid(self, picture: Pixels) -> Pyramid:
        image: Any = np.array(picture, np.uint8, order="C")
        if self._scale * min(image.shape[:2]) < 1:
            raise UsageError("--of_img_scale leaves less than a pixel of the picture. Raise it.")
        if self._scale != 1:
            image = cv2.resize(image, None, None, self._scale, self._scale)
        return cv2.buildOpticalFlowPyramid(image, self._window, self._levels, None, False)[1]

    def _track(
        self, sources: list[tuple[Pyramid, slice]], now: Pyramid, points: Singles
    ) -> Singles:
        """From the coarsest level down, as OpenCV does. From Python it takes no ready pyramid."""
        guesses: Any = points / 2 ** len(now)
        found = np.zeros((len(points), 1), np.uint8)
        for level in reversed(range(len(now))):
            starts, guesses = points / 2**level, 2 * guesses
            # Only the last level's error can lose a point. The others are spared measuring it.
            flags = cv2.OPTFLOW_USE_INITIAL_FLOW | (level > 0) * cv2.OPTFLOW_LK_GET_MIN_EIGENVALS
            for then, part in sources:
                guesses[part], found[part], _ = cv2.calcOpticalFlowPyrLK(
                    *(then[level], now[level], starts[part], guesses[part]),
                    winSize=self._window,
                    maxLevel=0,
                    criteria=_CRITERIA,
                    flags=flags,
                )
        return np.where(found, guesses, np.nan)
