"""A model's whole network, for inference only."""

import re
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from earmark.errors import InputError
from earmark.inference.folder import HEADS, ModelFolder, Section
from earmark.inference.networks.layers import Block, Encoder, Layer, Weights, convolve
from earmark.inference.networks.unet import unet_encoder
from earmark.inference.preprocess import luminance

REFINEMENT = "refinement"  # SLEAP 1.x's head of sub-pixel offsets, beside the configured heads
_VECTOR_HEADS = ("class_vectors", "embedding")
_SIGMOID_HEADS = ("class_maps", "segmentation")
_GEM_FLOOR, _GEM_POWERS = 1e-6, (1, 6)


class _UpBlock(NamedTuple):
    enlarge: Layer | None  # a transposed convolution, or None to interpolate
    refine: Block


class Network:
    """Raises LookupError, RuntimeError or ValueError if `weights` do not fit `folder`."""

    def __init__(self, folder: ModelFolder, weights: Weights, may_download: bool = False) -> None:
        self.encoder, self.is_keras = _encoder(folder, weights, may_download), folder.is_keras
        self.map_heads: dict[str, Callable[[Tensor], Tensor]] = {}
        self.vector_heads: dict[str, Callable[[Tensor], Tensor]] = {}
        self.strides: dict[str, int] = {}
        for key, config in folder.heads.items():
            last = weights.layer(HEADS[folder.kind][key])
            if key in _VECTOR_HEADS:
                self.vector_heads[key] = _vector_head(key, config, last, weights)
            else:
                is_sigmoid = key in _SIGMOID_HEADS or config.get("use_sigmoid_activation", False)
                self.map_heads[key] = _map_head(last, is_sigmoid)
                default = 2 if "segmentation" in folder.heads else 1
                self.strides[key] = config.size("output_stride", default)
        if "OffsetRefinementHead" in weights:
            self.map_heads[REFINEMENT] = _map_head(weights.layer("OffsetRefinementHead"), False)
            self.strides[REFINEMENT] = self.strides["confmaps"]

        self.up: list[_UpBlock] = []
        interpolates = folder.backbone.get("up_interpolate", True)
        while self.encoder.stride >> len(self.up) > min(self.strides.values(), default=1 << 30):
            name = f"dec{len(self.up)}"
            enlarge = None if interpolates else weights.layer(f"{name}_trans_conv")
            self.up.append(_UpBlock(enlarge, weights.series(f"{name}_refine_conv{{}}")))
        # Training alone uses the projection, and nothing uses blocks finer than the finest head.
        if extra := [key for key in weights.unused if not re.match(r"projection\.|dec\d", key)]:
            raise ValueError(f"it has no place for {extra[0]}")

    def __call__(self, x: Tensor) -> dict[str, Tensor]:
        """Each head's output for normalised images, (batch, channels, height, width)."""
        if x.shape[1] != self.encoder.channels:
            x = luminance(x) if self.encoder.channels == 1 else x.expand(-1, 3, -1, -1)
        *skips, x = self.encoder.run(x.contiguous(memory_format=torch.channels_last))
        outputs = {key: head(x) for key, head in self.vector_heads.items()}
        for level in range(len(self.up) + 1):
            if level:
                x = self._decoded(x, skips.pop() if skips else None, self.up[level - 1])
            here = [key for key, s in self.strides.items() if s == self.encoder.stride >> level]
            outputs |= {key: self.map_heads[key](x) for key in here}
        return outputs

    def _decoded(self, x: Tensor, skip: Tensor | None, block: _UpBlock) -> Tensor:
        if block.enlarge is None:
            x = functional.interpolate(x, scale_factor=2, mode="bilinear")
        elif self.is_keras:  # of the 2n + 1 samples, Keras drops the last, and sleap-nn the first
            x = functional.conv_transpose2d(x, *block.enlarge, 2).relu_()[..., :-1, :-1]
        else:
            x = functional.conv_transpose2d(x, *block.enlarge, 2, 1, 1).relu_()
        if skip is not None:
            if x.shape[2:] != skip.shape[2:]:
                x = functional.interpolate(x, skip.shape[2:], mode="bilinear")
            x = torch.cat([skip, x], dim=1)
        return convolve(x, block.refine)


def _encoder(folder: ModelFolder, weights: Weights, may_download: bool) -> Encoder:
    if folder.family == "unet":
        return unet_encoder(folder.backbone, weights)
    extra = "pretrained" if folder.family == "pretrained" else "torchvision"
    try:
        if folder.family == "pretrained":
            from earmark.inference.networks.pretrained import pretrained_encoder

            return pretrained_encoder(folder, weights, may_download)
        from earmark.inference.networks.vision import vision_encoder

        return vision_encoder(folder.family, folder.backbone, weights)
    except ImportError as error:
        raise InputError(
            f"{folder.path} has a {folder.family} backbone, which needs {error.name or error}. "
            f"Install earmark again with its [{extra}] extra."
        ) from error


def _map_head(layer: Layer, is_sigmoid: bool) -> Callable[[Tensor], Tensor]:
    def head(x: Tensor) -> Tensor:
        x = functional.conv2d(x, *layer)
        return x.sigmoid_() if is_sigmoid else x

    return head


def _vector_head(
    key: str, config: Section, last: Layer, weights: Weights
) -> Callable[[Tensor], Tensor]:
    """Class probabilities or an embedding, from the bottleneck."""
    is_classes = key == "class_vectors"
    hidden = weights.series(f"pre_{'classification' if is_classes else key}{{}}_fc", 0)
    power = None
    if "pre_embedding_pool.p" in weights.unused:  # generalised mean (Radenovic et al., 2018)
        power = weights.tensor("pre_embedding_pool.p").clamp(*_GEM_POWERS)

    def head(x: Tensor) -> Tensor:
        if power is not None:
            x = x.clamp(min=_GEM_FLOOR).pow(power).mean(dim=(2, 3)).pow(1 / power)
        else:
            x = x.amax(dim=(2, 3)) if is_classes or config.get("pool") == "max" else x.mean((2, 3))
        for layer in hidden:
            x = functional.linear(x, *layer).relu_()
        x = functional.linear(x, *last)
        if is_classes:
            return x.softmax(dim=1)
        return functional.normalize(x) if config.get("normalize", True) else x

    return head
