"""The point on a pose that a crop is centred on."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Floats
from earmark.inference.folder import Section

_WEISZFELD_STEPS, _WEISZFELD_TOLERANCE = 100, 1e-6  # sleap-nn's


def anchors(points: Floats, nodes: Sequence[str], head: Section) -> Floats:
    """(poses, 2), by the rule that `head` was trained with. Every pose has a visible point."""
    is_anchored = head.get("anchor_part") in nodes
    method = head.get("centroid_fallback" if is_anchored else "centroid_method")
    points = np.where(np.isfinite(points).all(axis=2, keepdims=True), points, np.nan)
    if method == "bbox_center":
        centres = (np.nanmin(points, axis=1) + np.nanmax(points, axis=1)) / 2
    else:
        centres = np.nanmean(points, axis=1)
    for _ in range(_WEISZFELD_STEPS if method == "geometric_median" else 0):
        distances = np.linalg.norm(points - centres[:, None], axis=2, keepdims=True)
        pulls = 1 / distances.clip(min=_WEISZFELD_TOLERANCE)
        centres, before = np.nansum(points * pulls, axis=1) / np.nansum(pulls, axis=1), centres
        if (abs(centres - before) < _WEISZFELD_TOLERANCE).all():
            break
    if not is_anchored:
        return centres
    node = points[:, nodes.index(head["anchor_part"])]
    return np.where(np.isnan(node), centres, node)
