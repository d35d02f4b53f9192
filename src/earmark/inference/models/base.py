"""What every kind of detector has in common."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from earmark.inference.config import InferenceConfig
from earmark.inference.found import Found
from earmark.inference.stage import Stage

PEAK_OPTIONS = ("peak_threshold", "integral_refinement", "integral_patch_size")

# Bounds the memory for a frame on which a poor model finds thousands of animals.
CROPS_AT_ONCE = 64


class Detector(ABC):
    """Finds poses or masks. Several threads may call it at once."""

    layer: ClassVar[str]  # sleap-nn's name for it in an output's provenance
    reads: tuple[str, ...]  # its options, apart from the overrides that all read

    def __init__(self, stage: Stage, config: InferenceConfig) -> None:
        self.stage, self.config = stage, config
        self.skeleton: Any = stage.folder.skeleton  # a model of masks may have none

    @abstractmethod
    def __call__(self, frames: Tensor, labelled: Found | None) -> Found:
        """`frames` is uint8, (batch, channels, height, width). Only top-down uses `labelled`."""


def arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.cpu().numpy() for tensor in tensors]


def with_points(found: Found) -> Found:
    """Without the poses that have no point."""
    return found.take(np.isfinite(found.points).all(axis=2).any(axis=1))
