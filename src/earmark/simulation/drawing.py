"""The video of a simulated scene."""

from collections.abc import Iterator

import cv2
import numpy as np

from earmark.arrays import Floats, Pixels
from earmark.simulation.body import HALF_WIDTH, body_plan, placed
from earmark.simulation.scene import Scene

_FLOOR, _LEGS, _SHELL, _HEAD = 200, 90, 110, 25  # grey levels
_GRAIN = 5.0
_SUBPIXEL_BITS = 4


def _ellipse(x: float, half_length: float, half_width: float) -> Floats:
    angle = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    return np.stack([x + half_length * np.cos(angle), half_width * np.sin(angle)], axis=-1)


_PARTS = (_ellipse(-0.08, 0.42, HALF_WIDTH), _ellipse(0.38, 0.12, 0.11))  # shell and head


def draw(scene: Scene, seed: int = 0) -> Iterator[Pixels]:
    """Yield each frame as a (height, width) grey picture. `seed` picks the floor's texture."""
    s, truth = scene.scenario, scene.truth
    grain = np.random.default_rng(seed).standard_normal((s.arena // 8, s.arena // 8))
    floor = _FLOOR + _GRAIN * cv2.resize(grain, (s.arena, s.arena), interpolation=cv2.INTER_CUBIC)
    plan = body_plan(s.nodes)[2]
    legs = plan[plan[:, 1] != 0]
    legs = np.stack([legs * (0.5, 0), legs], axis=1).reshape(-1, 2)
    shells = (_SHELL + s.shades * np.linspace(-0.5, 0.5, s.animals)).tolist()
    for frame in range(s.frames):
        picture = floor.astype(np.uint8)
        for animal in truth.tracks[truth.offsets[frame] : truth.offsets[frame + 1]]:
            place = [values[frame, [animal]] for values in scene.paths[:3]]
            lines = list(_fixed_point(placed(legs, *place)[0] * s.body).reshape(-1, 2, 2))
            cv2.polylines(picture, lines, False, _LEGS, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
            for outline, grey in zip(_PARTS, (shells[animal], _HEAD), strict=True):
                corners = _fixed_point(placed(outline, *place)[0] * s.body)
                cv2.fillConvexPoly(picture, corners, grey, cv2.LINE_AA, _SUBPIXEL_BITS)
        yield picture


def _fixed_point(points: Floats) -> np.ndarray:
    return np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
