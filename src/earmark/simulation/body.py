"""The made-up animal, a beetle seen from above: its skeleton and its outline.

Lengths are in body lengths, from the middle of the body, with x towards the head.
"""

import numpy as np

from earmark.arrays import Floats
from earmark.geometry.masks import UNPLACED, Masks

HALF_LENGTH, HALF_WIDTH = 0.5, 0.17

_SPINE = {"thorax": (0.0, 0.0), "head": (0.42, 0.0), "tail": (-0.45, 0.0)}
_LEG_REACH = 0.33


def body_plan(nodes: int) -> tuple[list[str], list[tuple[int, int]], Floats]:
    """Node names, edges and (nodes, 2) positions: the spine, then as many legs as it takes."""
    spine = ["head", "tail"] if nodes == 2 else list(_SPINE)[:nodes]
    plan = {name: _SPINE[name] for name in spine}
    legs = nodes - len(spine)
    for leg in range(legs):
        pair, is_right = divmod(leg, 2)
        along = 0.3 - 0.6 * (pair + 0.25) / ((legs + 1) // 2)
        name = f"{'right' if is_right else 'left'}_leg{pair + 1}"
        plan[name] = (along, _LEG_REACH if is_right else -_LEG_REACH)
    return list(plan), [(0, node) for node in range(1, nodes)], np.array(list(plan.values()))


def placed(plan: Floats, x: Floats, y: Floats, heading: Floats) -> Floats:
    """(animals, nodes, 2): `plan`, turned to each heading and moved to each position."""
    nodes = (plan[:, 0] + 1j * plan[:, 1]) * np.exp(1j * heading)[:, None] + (x + 1j * y)[:, None]
    return nodes.view(np.float64).reshape(len(x), len(plan), 2)


def outline_masks(x: Floats, y: Floats, heading: Floats, body: float, side: int) -> Masks:
    """Each body's ellipse as a mask of `side` by `side` pixels, `body` pixels long."""
    reach = int(HALF_LENGTH * body) + 1
    line = np.round(y * body).astype(int)[:, None] + np.arange(-reach, reach + 1)
    dy, cos, sin = line / body - y[:, None], np.cos(heading)[:, None], np.sin(heading)[:, None]
    # Along one line of pixels the ellipse is a·dx² + 2b·dx + c <= 0.
    a = (cos / HALF_LENGTH) ** 2 + (sin / HALF_WIDTH) ** 2
    b = dy * cos * sin * (HALF_LENGTH**-2 - HALF_WIDTH**-2)
    c = (dy * sin / HALF_LENGTH) ** 2 + (dy * cos / HALF_WIDTH) ** 2 - 1
    root = np.sqrt(np.maximum(b * b - a * c, 0))
    ends = np.ceil((x[:, None, None] + np.stack([-b - root, -b + root], -1) / a[..., None]) * body)
    ends = ends.clip(0, side).astype(int)
    filled = (ends[..., 0] < ends[..., 1]) & (line >= 0) & (line < side)

    stops = np.cumsum(2 * filled.sum(axis=1) + 1)
    starts = stops - (2 * filled.sum(axis=1) + 1)
    changes = (ends + (line * side)[..., None])[filled].ravel()
    changes = np.insert(changes, stops - np.arange(len(x)) - 1, side * side)
    runs = np.diff(changes, prepend=0)
    runs[starts] = changes[starts]
    shapes, placements = np.full((len(x), 2), side), np.tile(UNPLACED, (len(x), 1))
    return Masks(shapes, np.stack([starts, stops], -1), runs.astype(np.uint32), placements)
