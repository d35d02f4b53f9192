"""Embedding models: a vector for how each detected animal looks."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from earmark.arrays import Bools
from earmark.errors import InputError
from earmark.geometry.masks import Masks
from earmark.inference import preprocess
from earmark.inference.found import Found, pixels_of
from earmark.inference.models.base import CROPS_AT_ONCE
from earmark.inference.stage import Stage

_MID_GREY, _SPREAD_GUARD = 127.5, 1e-5  # sleap-nn's


class Embedder:
    """Several threads may call it at once."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.folder = stage, stage.folder
        if not self.folder.crop_size:
            raise InputError(f"{self.folder.config} has no crop_size.")
        self.step = 1 - 1 / self.folder.crop_size  # in training, a crop spans one pixel less
        self.burns_in = bool(self.folder.steps.get("burn_in"))

    def prefers_masks(self, n_poses: int, n_masks: int) -> bool:
        """Which to embed, of a file that may hold both."""
        if not (n_poses and n_masks):
            return n_masks > 0
        mode = self.folder.head.get("detection_mode")
        return mode == "mask" if mode else self.burns_in or n_masks >= n_poses

    def __call__(self, frames: Tensor, found: Found) -> np.ndarray:
        """A vector for each row of `found`: masks, or poses reduced to their anchors."""
        f, size = self.folder, self.folder.crop_size
        recoloured = preprocess.with_channels(frames, f.ensure_rgb, not f.ensure_rgb)
        images, factor = preprocess.fitted(recoloured, f.max_height, f.max_width)
        masks, vectors = found.masks, []
        for rows in torch.split(torch.arange(len(found.samples)), CROPS_AT_ONCE):
            if len(masks.shapes):
                drawn = [self._drawn(masks, int(row), frames.shape[2:]) for row in rows]
                centres = np.array([centre for centre, _ in drawn])
                shapes = torch.stack([shape for _, shape in drawn])
            else:
                centres = found.points[rows.numpy(), 0] * factor
                shapes = torch.ones(1, 1, size, size)
            samples = torch.from_numpy(found.samples)[rows].to(images.device)
            places = torch.from_numpy(centres).float().to(images.device)
            crops = preprocess.resampled_crops(images, samples, places, size, self.step).round()
            standard = self._standardised(crops, shapes.to(images.device))
            vectors.append(self.stage.network(standard)["embedding"])
        return torch.cat(vectors).cpu().numpy()

    def _drawn(self, masks: Masks, row: int, frame: torch.Size) -> tuple[np.ndarray, Tensor]:
        """A mask's centre on the fitted frame, and the pixels of its crop that count."""
        f, size = self.folder, self.folder.crop_size
        whole = torch.from_numpy(_on_frame(masks, row, frame))[None, None]
        fitted, _ = preprocess.fitted(whole.float(), f.max_height, f.max_width)
        inside, crop = (fitted[0, 0] > 0.5).nonzero().flip(1).numpy(), torch.ones(1, size, size)
        if not len(inside):  # it is off the frame, and gets no vector
            return np.zeros(2), crop * np.nan
        is_boxed = f.steps.get("crop_centering") == "bbox"
        centre = (inside.min(axis=0) + inside.max(axis=0)) / 2 if is_boxed else inside.mean(axis=0)
        if self.burns_in:
            first, place = torch.zeros(1, dtype=torch.long), torch.from_numpy(centre).float()
            (crop,) = preprocess.resampled_crops(fitted, first, place[None], size, self.step)
        return centre, crop.round()

    def _standardised(self, crops: Tensor, counted: Tensor) -> Tensor:
        area = counted.sum(dim=(2, 3), keepdim=True).clamp(min=1)
        mean = (crops * counted).sum(dim=(2, 3), keepdim=True) / area
        variance = ((crops - mean) ** 2 * counted).sum(dim=(2, 3), keepdim=True) / area
        background = _MID_GREY if self.folder.steps.get("background_fill") == "grey" else mean
        filled = crops * counted + background * (1 - counted)
        return (filled - mean) / (variance.sqrt() + _SPREAD_GUARD).clamp(min=1)


def _on_frame(masks: Masks, row: int, frame: Sequence[int]) -> Bools:
    """The mask on a `frame` of that height and width, enlarged as sleap-io does."""
    pixels, placement = np.pad(pixels_of(masks, row), ((0, 1), (0, 1))), masks.placements[row]
    lines = []
    for side, cells, scale, offset in zip(
        frame, masks.shapes[row], placement[1::-1], placement[:1:-1], strict=True
    ):
        extent, places = max(int(cells / scale), 1), np.arange(side) - round(offset)
        lines.append(np.where((places >= 0) & (places < extent), places * cells // extent, -1))
    return pixels[lines[0]].take(lines[1], axis=1)
