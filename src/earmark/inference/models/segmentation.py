"""Bottom-up segmentation: each foreground cell points at the centre of its animal."""

import math

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional

from earmark.arrays import Bools, Ints
from earmark.inference.found import Found, best_rows
from earmark.inference.models.base import Detector, arrays

_GATE_ROUNDS = 3  # sleap-nn's
_DISTANCES_AT_ONCE = 2**22


class BottomUpMasks(Detector):
    layer = "SegmentationLayer"
    reads = (
        *("peak_threshold", "max_instances", "fg_threshold", "center_nms_kernel"),
        *("distance_gate_alpha", "mask_cleanup", "mask_cleanup_radius"),
        *("min_mask_area", "full_res_masks"),
    )

    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        c, (images, factor) = self.config, self.stage.fitted(frames)
        outputs, window = self.stage(images), c.center_nms_kernel
        heights = outputs["center"][:, 0]
        is_highest = heights == functional.max_pool2d(heights, window, 1, window // 2)
        is_centre = is_highest & (heights > c.peak_threshold)
        is_animal = outputs["segmentation"][:, 0] > c.fg_threshold
        maps = arrays(heights, is_centre, is_animal, outputs["offsets"])

        height, width = frames.shape[2:]
        content = [round(side * factor * self.stage.folder.scale) for side in (height, width)]
        rows = []
        for sample, own in enumerate(zip(*maps, strict=True)):
            for score, whole in self._grouped(*own):
                cleaned = _cleaned(whole, c.mask_cleanup_radius) if c.mask_cleanup else whole
                mask = self._trimmed(cleaned, content, (height, width))
                scale_x, scale_y = mask.shape[1] / width, mask.shape[0] / height
                if mask.sum() >= math.ceil(max(1, c.min_mask_area) * scale_x * scale_y):
                    rows.append((sample, score, mask, (scale_x, scale_y, 0, 0)))
        return Found.of_masks(rows)

    @property
    def _stride(self) -> int:
        return self.stage.network.strides["segmentation"]

    def _grouped(
        self, heights: np.ndarray, is_centre: Bools, is_animal: Bools, offsets: np.ndarray
    ) -> list[tuple[float, Bools]]:
        """One frame's masks on the head's grid, with their scores."""
        cells, c = _first_of_each_part(is_centre), self.config
        if c.max_instances:
            cells = cells[best_rows(np.zeros_like(cells), heights.flat[cells], c.max_instances)]
        y, x = is_animal.nonzero()
        if not len(cells) or not len(y):
            return []
        centres = np.column_stack(np.divmod(cells, heights.shape[1])[::-1]) * self._stride
        aims = np.column_stack([x, y]) * self._stride + offsets[:, y, x].T
        pieces = np.array_split(aims, len(aims) * len(cells) // _DISTANCES_AT_ONCE + 1)
        owners = np.concatenate([((a[:, None] - centres) ** 2).sum(2).argmin(1) for a in pieces])

        is_kept = np.ones(len(owners), bool)
        if c.distance_gate_alpha is not None:
            misses = np.linalg.norm(aims - centres[owners], axis=1)
            for _ in range(_GATE_ROUNDS):
                radii = self._stride * np.sqrt(np.bincount(owners, is_kept) / math.pi)
                is_kept = misses <= c.distance_gate_alpha * radii[owners]
        labels = np.full(heights.shape, -1)
        labels[y[is_kept], x[is_kept]] = owners[is_kept]
        return [(heights.item(cells[i]), labels == i) for i in np.unique(owners[is_kept]).tolist()]

    def _trimmed(self, mask: Bools, content: list[int], frame: tuple[int, int]) -> Bools:
        """Without the padding around the `content` pixels that the frame fills."""
        if not self.config.full_res_masks:
            rows, columns = (math.ceil(side / self._stride) for side in content)
            return mask[:rows, :columns]
        pairs = zip(content, frame, mask.shape, strict=True)
        lines = [
            (np.arange(n) * seen // n // self._stride).clip(max=cells - 1)
            for seen, n, cells in pairs
        ]
        return mask[lines[0]][:, lines[1]]


def _parts(pixels: Bools) -> np.ndarray:
    """A number for each 4-connected part, and 0 for the background."""
    return cv2.connectedComponents(pixels.astype(np.uint8), connectivity=4)[1]


def _first_of_each_part(pixels: Bools) -> Ints:
    """As places in the flattened grid, in order."""
    cells = np.flatnonzero(pixels)
    return np.sort(cells[np.unique(_parts(pixels).flat[cells], return_index=True)[1]])


def _cleaned(mask: Bools, radius: int) -> Bools:
    if radius:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
        opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, disc)
        mask = cv2.morphologyEx(opened, cv2.MORPH_CLOSE, disc) > 0
    if not mask.any():
        return mask
    parts = _parts(mask)
    around = _parts(np.pad(parts != np.bincount(parts[mask]).argmax(), 1, constant_values=True))
    return around[1:-1, 1:-1] != around[0, 0]
