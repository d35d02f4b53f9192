"""Top-down pose estimation: find each animal's centroid, then its nodes in a crop around that."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from earmark.arrays import Pixels
from earmark.errors import InputError, UsageError
from earmark.inference import preprocess
from earmark.inference.checkpoint import read_weights
from earmark.inference.config import InferenceConfig
from earmark.inference.device import choose_device
from earmark.inference.folder import ModelFolder, read_folder
from earmark.inference.peaks import Peaks, global_peaks, local_peaks
from earmark.inference.unet import UNet

# Bounds the memory for a frame on which a poor model finds thousands of animals.
_CROPS_AT_ONCE = 64


class Poses(NamedTuple):
    """The animals found in a batch of frames."""

    samples: np.ndarray  # each one's place in the batch
    points: np.ndarray  # (animals, nodes, 2), in the frame's pixels
    point_scores: np.ndarray
    scores: np.ndarray


class TopDownModel:
    """A loaded and checked pair of models. Several threads may call it at once."""

    def __init__(self, paths: Sequence[Path], config: InferenceConfig) -> None:
        folders = [read_folder(path) for path in paths]
        kinds = {folder.kind: folder for folder in folders}
        if len(folders) != 2 or len(kinds) != 2:
            raise UsageError(
                "Give one centroid and one centered_instance model, each with -m. "
                f"These are: {', '.join(folder.kind for folder in folders)}."
            )
        self.first, self.second = kinds["centroid"], kinds["centered_instance"]
        if self.second.crop_size is None:
            raise InputError(f"The configuration in {self.second.path} has no crop_size.")
        if self.first.ensure_rgb and self.first.ensure_grayscale:
            raise InputError(f"{self.first.path} has both ensure_rgb and ensure_grayscale set.")
        self.config, self.device = config, choose_device(config.device)
        self.crop_size, self.skeleton = self.second.crop_size, self.second.skeleton
        self.height = self.first.max_height or self.second.max_height
        self.width = self.first.max_width or self.second.max_width
        self.patch = config.integral_patch_size if config.integral_refinement != "none" else None
        self.finder = _load(self.first, 1, self.device)
        self.poser = _load(self.second, len(self.skeleton.nodes), self.device)

    @torch.inference_mode()
    def __call__(self, frames: Pixels) -> Poses:
        """`frames` is (batch, height, width, channels)."""
        images = torch.from_numpy(frames).permute(0, 3, 1, 2)
        fitted, factor = preprocess.fitted(images, self.height, self.width)
        recoloured = preprocess.with_channels(
            images, self.first.ensure_rgb, self.first.ensure_grayscale
        )
        # The crops keep the video's own channels, as in sleap-nn.
        if recoloured is images:
            samples, centroids, scores = self._centroids(fitted)
        else:
            refitted, _ = preprocess.fitted(recoloured, self.height, self.width)
            samples, centroids, scores = self._centroids(refitted)

        points = torch.empty(len(samples), len(self.skeleton.nodes), 2)
        point_scores = torch.empty(points.shape[:2])
        for start in range(0, len(samples), _CROPS_AT_ONCE):
            some = slice(start, start + _CROPS_AT_ONCE)
            points[some], point_scores[some] = self._poses(fitted, samples[some], centroids[some])
        is_seen = points.isfinite().all(dim=2).any(dim=1)
        columns = samples, points / factor, point_scores, scores
        return Poses(*(column[is_seen].numpy() for column in columns))

    def _centroids(self, images: Tensor) -> Peaks:
        """In the pixels of `images`."""
        threshold, most = self.config.centroid_peak_threshold, self.config.max_instances
        threshold = self.config.peak_threshold if threshold is None else threshold
        peaks = local_peaks(self._maps(self.finder, self.first, images), threshold, self.patch)
        samples, points, scores = (column.cpu() for column in peaks)
        kept = points.isfinite().all(dim=1).nonzero()[:, 0]
        if most is not None:
            frames = torch.split(kept, samples[kept].bincount(minlength=1).tolist())
            kept = torch.cat(
                [rows[scores[rows].topk(most)[1]] if len(rows) > most else rows for rows in frames]
            )
        points = points * self.first.layout.head_stride / self.first.scale
        return Peaks(samples[kept], points[kept], scores[kept])

    def _poses(self, images: Tensor, samples: Tensor, centroids: Tensor) -> tuple[Tensor, Tensor]:
        # Crops are cut at whole pixels but placed by their exact origin, as in sleap-nn.
        origins, half = centroids - self.crop_size / 2 + 0.5, self.crop_size // 2
        crops = preprocess.crops(images, samples, (origins + half).long() - half, self.crop_size)
        maps = self._maps(self.poser, self.second, crops)
        points, scores = global_peaks(maps, self.config.peak_threshold, self.patch)
        points = points.cpu() * self.second.layout.head_stride / self.second.scale
        return points + origins[:, None], scores.cpu()

    def _maps(self, network: UNet, folder: ModelFolder, images: Tensor) -> Tensor:
        images = preprocess.network_input(images, folder.scale, folder.layout.max_stride)
        return network(images.to(self.device))


def _load(folder: ModelFolder, n_maps: int, device: torch.device) -> UNet:
    """The folder's network, tried on a blank image so that a misfit shows before any work."""
    weights, side = read_weights(folder.weights), 2 * folder.layout.max_stride
    try:
        network = UNet(folder.layout, weights, device)
        blank = torch.zeros(1, 1, side, side, dtype=torch.uint8, device=device)
        if (made := network(blank).shape[1]) != n_maps:
            raise ValueError(f"it finds {made} nodes, not {n_maps}")
    except (LookupError, RuntimeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{folder.weights} does not fit the configuration beside it: {cause}. "
            "Take both files from one training run."
        ) from error
    return network
