"""Top-down models: find each animal's centroid, then its pose or its mask in a crop around that."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from earmark.arrays import groups
from earmark.errors import InputError
from earmark.inference import preprocess
from earmark.inference.config import InferenceConfig
from earmark.inference.found import Found, joined
from earmark.inference.models.base import CROPS_AT_ONCE, PEAK_OPTIONS, Detector, arrays, with_points
from earmark.inference.models.single import Centroids
from earmark.inference.pairing import best_pairs
from earmark.inference.stage import Stage


class _Crops(NamedTuple):
    centroids: Found
    origins: np.ndarray  # each one's exact top left, in the fitted frame's pixels
    corners: np.ndarray  # the whole pixel at which it is cut
    factor: float  # by which the frame grew in fitting


class TopDown(Detector):
    """Without a `finder`, the centroids are the `labelled` points."""

    layer = "TopDownLayer"

    def __init__(self, stage: Stage, config: InferenceConfig, finder: Centroids | None) -> None:
        super().__init__(stage, config)
        if not stage.folder.crop_size:
            raise InputError(f"{stage.folder.config} has no crop_size. Give one with --crop_size.")
        self.finder, self.size = finder, stage.folder.crop_size
        own = "centroid_peak_threshold" if finder else "anchor_part"
        self.reads = (*PEAK_OPTIONS, "max_instances", "crop_size", own)

    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        first = (self.finder or self).stage.folder
        # The crops keep the video's own channels, as in sleap-nn.
        images, factor = preprocess.fitted(frames, first.max_height, first.max_width)
        if self.finder:
            is_recoloured = first.ensure_rgb or first.ensure_grayscale
            seen = self.finder.stage.fitted(frames)[0] if is_recoloured else images
            centroids = self.finder.on_fitted(seen)
        else:
            assert labelled is not None
            ones, points = np.ones(len(labelled.samples)), labelled.points * factor
            centroids = Found(samples=labelled.samples, scores=ones, points=points)
            centroids = centroids.best(self.config.max_instances)

        parts = []
        for start in range(0, len(centroids.samples), CROPS_AT_ONCE):
            some = centroids.take(np.arange(len(centroids.samples))[start : start + CROPS_AT_ONCE])
            origins = some.points[:, 0].astype(np.float32) - self.size / 2 + 0.5
            corners = (origins + self.size // 2).astype(np.int64) - self.size // 2
            crops = _Crops(some, origins, corners, factor)
            parts.append(self._decoded(self.stage(self._cut(images, crops)), crops))
        return self._finished(joined(parts)) if parts else Found()

    def _cut(self, images: Tensor, crops: _Crops) -> Tensor:
        """sleap-nn cuts at whole pixels, yet places the result by the exact origin."""
        columns = crops.centroids.samples, crops.corners, crops.origins + (self.size - 1) / 2
        samples, corners, centres = (torch.from_numpy(a).to(images.device) for a in columns)
        if self.stage.folder.is_keras:
            return preprocess.resampled_crops(images, samples, centres, self.size, 1).byte()
        return preprocess.crops(images, samples, corners, self.size)

    def _decoded(self, outputs: dict[str, Tensor], crops: _Crops) -> Found:
        points, scores = arrays(*self.stage.global_peaks(outputs, self.config.peak_threshold))
        points = (points + crops.origins[:, None]) / crops.factor
        return crops.centroids._replace(points=points, point_scores=scores)

    def _finished(self, found: Found) -> Found:
        return with_points(found)


class TopDownIdentity(TopDown):
    """Each frame's crops share out the classes. Any that are left over get none."""

    layer = "TopDownMultiClassLayer"

    def _decoded(self, outputs: dict[str, Tensor], crops: _Crops) -> Found:
        (probabilities,) = arrays(outputs["class_vectors"])
        return super()._decoded(outputs, crops)._replace(class_scores=probabilities)

    def _finished(self, found: Found) -> Found:
        classes, scores = np.full(len(found.samples), -1), np.full(len(found.samples), np.nan)
        for rows in groups(found.samples, found.samples[-1] + 1):
            which, chosen = best_pairs(found.class_scores[rows])
            rows = rows[which]
            classes[rows], scores[rows] = chosen, found.class_scores[rows, chosen]
        return with_points(found._replace(classes=classes, class_scores=scores))


class TopDownMasks(TopDown):
    layer = "TopDownSegmentationLayer"

    def __init__(self, stage: Stage, config: InferenceConfig, finder: Centroids | None) -> None:
        super().__init__(stage, config, finder)
        self.reads = (*self.reads, "fg_threshold")

    def _decoded(self, outputs: dict[str, Tensor], crops: _Crops) -> Found:
        (centroids, _, corners, factor), (maps,) = crops, arrays(outputs["segmentation"][:, 0])
        factor = float(np.float32(factor))  # as in sleap-nn: it can decide a mask's size in pixels
        scale = factor * self.stage.folder.scale / self.stage.network.strides["segmentation"]
        return Found.of_masks(
            [
                (sample, one[mask].mean(), mask, (scale, scale, *corner / factor))
                for sample, one, corner in zip(centroids.samples, maps, corners, strict=True)
                if (mask := one > self.config.fg_threshold).any()
            ]
        )

    def _finished(self, found: Found) -> Found:
        return found
