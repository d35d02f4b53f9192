"""Models whose peaks are the answer: one animal's nodes, or each animal's centroid."""

import numpy as np
import sleap_io
from torch import Tensor

from earmark.inference.config import InferenceConfig
from earmark.inference.found import Found
from earmark.inference.models.base import PEAK_OPTIONS, Detector, arrays, with_points
from earmark.inference.stage import Stage


class SingleInstance(Detector):
    layer, reads = "SingleInstanceLayer", PEAK_OPTIONS

    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        images, factor = self.stage.fitted(frames)
        peaks = self.stage.global_peaks(self.stage(images), self.config.peak_threshold)
        points, scores = arrays(*peaks)
        samples, totals = np.arange(len(frames)), scores.sum(axis=1)
        return with_points(
            Found(samples=samples, scores=totals, points=points / factor, point_scores=scores)
        )


class Centroids(Detector):
    layer = "CentroidLayer"
    reads = (*PEAK_OPTIONS, "centroid_peak_threshold", "max_instances", "centroid_only")

    def __init__(self, stage: Stage, config: InferenceConfig) -> None:
        super().__init__(stage, config)
        if self.skeleton is None or len(self.skeleton) != 1:
            self.skeleton = sleap_io.Skeleton(["centroid"])

    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        images, factor = self.stage.fitted(frames)
        found = self.on_fitted(images)
        return found._replace(points=found.points / factor, point_scores=found.scores[:, None])

    def on_fitted(self, images: Tensor) -> Found:
        """In the pixels of `images`."""
        threshold = self.config.centroid_peak_threshold
        threshold = self.config.peak_threshold if threshold is None else threshold
        samples, _, points, scores = arrays(*self.stage.local_peaks(self.stage(images), threshold))
        found = Found(samples=samples, scores=scores, points=self.stage.unscaled(points)[:, None])
        return found.best(self.config.max_instances)
