"""One model, loaded and checked, with the options' overrides applied."""

import dataclasses
import logging
from typing import Any

import torch
from torch import Tensor

from earmark.errors import InputError
from earmark.inference import preprocess, sleap1
from earmark.inference.checkpoint import read_weights
from earmark.inference.config import InferenceConfig
from earmark.inference.folder import ModelFolder
from earmark.inference.networks.layers import Weights
from earmark.inference.networks.network import REFINEMENT, Network
from earmark.inference.peaks import Peaks, Refinement, global_peaks, local_peaks

log = logging.getLogger(__name__)


class Stage:
    """Several threads may call it at once."""

    def __init__(self, folder: ModelFolder, config: InferenceConfig, device: torch.device) -> None:
        self.folder = folder = _overridden(folder, config)
        self.patch = config.integral_patch_size if config.integral_refinement != "none" else None
        if folder.ensure_rgb and folder.ensure_grayscale:
            raise InputError(f"{folder.config} has both ensure_rgb and ensure_grayscale set.")
        weights = Weights(_weights(folder, config), device)
        try:
            self.network = Network(folder, weights, config.allow_download)
            self.max_stride = folder.backbone.size("max_stride", self.network.encoder.stride)
            self._try_out(device)
        except InputError:
            raise
        except (LookupError, RuntimeError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:300]
            raise InputError(
                f"{folder.weights} does not fit the configuration beside it: {cause}. "
                "Take both files from one training run."
            ) from error

    @torch.inference_mode()
    def _try_out(self, device: torch.device) -> None:
        """Run on a blank image, so that a misfit shows before any work."""
        side, folder = 2 * self.network.encoder.stride, self.folder
        outputs = self.network(torch.zeros(1, 1, side, side, device=device))
        nodes = 1 if folder.kind == "centroid" or not folder.skeleton else len(folder.skeleton)
        for key, head in folder.heads.items():
            listed = len(head.get("classes", ())) or 2 * len(head.get("edges", ()))
            noun, count = ("nodes", nodes) if key == "confmaps" else (key, listed)
            if count and (made := outputs[key].shape[1]) != count:
                raise ValueError(f"it finds {made} {noun}, not {count}")

    def __call__(self, images: Tensor) -> dict[str, Tensor]:
        """Each head's output for uint8 `images`, which have been fitted or cropped."""
        scaled = preprocess.network_input(images, self.folder.scale, self.max_stride)
        return self.network(scaled / 255)

    def fitted(self, frames: Tensor) -> tuple[Tensor, float]:
        """`frames` with this model's channels and size, and the factor by which they grew."""
        f = self.folder
        recoloured = preprocess.with_channels(frames, f.ensure_rgb, f.ensure_grayscale)
        return preprocess.fitted(recoloured, f.max_height, f.max_width)

    def local_peaks(self, outputs: dict[str, Tensor], threshold: float) -> Peaks:
        """In the network's input pixels."""
        peaks = local_peaks(outputs["confmaps"], threshold, self._refinement(outputs))
        peaks = peaks._replace(points=peaks.points * self.network.strides["confmaps"])
        return peaks.take(peaks.points.isfinite().all(dim=1))

    def global_peaks(self, outputs: dict[str, Tensor], threshold: float) -> tuple[Tensor, Tensor]:
        """Points in the pixels of the images that this was called with, and their scores."""
        points, scores = global_peaks(outputs["confmaps"], threshold, self._refinement(outputs))
        return self.unscaled(points * self.network.strides["confmaps"]), scores

    def unscaled(self, points: Any) -> Any:
        """From the network's input pixels to those of the images that this was called with."""
        scale = self.folder.scale
        return points / scale + (0.5 if self.folder.is_keras and scale != 1 else 0.0)

    def _refinement(self, outputs: dict[str, Tensor]) -> Refinement:
        return self.patch and outputs.get(REFINEMENT, self.patch)


def _overridden(folder: ModelFolder, c: InferenceConfig) -> ModelFolder:
    if folder.kind == "embedding":  # its crops must stay as they were in training
        return folder
    changes: dict[str, Any] = {
        "max_height": c.max_height,
        "max_width": c.max_width,
        "scale": c.input_scale,
        "crop_size": c.crop_size,
        "ensure_rgb": False if c.ensure_grayscale else c.ensure_rgb,
        "ensure_grayscale": False if c.ensure_rgb else c.ensure_grayscale,
    }
    return dataclasses.replace(folder, **{k: v for k, v in changes.items() if v is not None})


def _weights(folder: ModelFolder, c: InferenceConfig) -> dict[str, Tensor]:
    weights = (sleap1.read_weights if folder.is_keras else read_weights)(folder.weights)
    backbone = ".backbone" if c.head_ckpt_path else ""  # given alone, it replaces the heads too
    for path, part in ((c.backbone_ckpt_path, backbone), (c.head_ckpt_path, ".head_layers")):
        if path is None or folder.kind == "embedding":
            continue
        new = {k: v for k, v in read_weights(path).items() if part in k and k in weights}
        if misfits := [key for key in new if new[key].shape != weights[key].shape]:
            raise InputError(f"{path} does not fit {folder.path}: {misfits[0]} has another shape.")
        if not new:
            log.warning("%s has no weights for %s, which keeps its own.", path, folder.path)
        weights |= new
    return weights
