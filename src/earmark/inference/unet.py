"""sleap-nn's UNet with one confidence-map head, for inference only.

The layout says which layers there are. Their widths and kernel sizes come from the weights.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from earmark.inference.preprocess import luminance


class UNetLayout(NamedTuple):
    head: str
    head_stride: int
    sigmoid: bool
    max_stride: int
    stem_stride: int  # 1 for no stem
    convs_per_block: int
    middle_block: bool
    up_interpolate: bool


class _Layer(NamedTuple):
    weight: Tensor
    bias: Tensor


class _UpBlock(NamedTuple):
    enlarge: _Layer | None  # a transposed convolution, or None to interpolate
    refine: list[_Layer]


class UNet:
    """Raises ValueError or KeyError if `weights` do not fit `layout`."""

    def __init__(self, layout: UNetLayout, weights: dict[str, Tensor], device: torch.device):
        self.layout, unused = layout, dict(weights)

        def layer(key: str) -> _Layer:
            # With channels last, oneDNN and cuDNN need no reordering between layers.
            weight = unused.pop(f"model.{key}.weight").to(device, memory_format=torch.channels_last)
            return _Layer(weight, unused.pop(f"model.{key}.bias").to(device))

        def convs(key: str, count: int = layout.convs_per_block) -> list[_Layer]:
            return [layer(f"backbone.{key}_conv{i}") for i in range(count)]

        n_stem = layout.stem_stride.bit_length() - 1
        n_down = layout.max_stride.bit_length() - 1 - n_stem
        self.stem = [convs(f"stem.stem_stack.{b}.blocks.stem{b}") for b in range(n_stem)]
        self.down = [
            convs(f"encoders.0.encoder_stack.{b}.blocks.stack0_enc{b}") for b in range(n_down)
        ]
        self.middle = []
        if layout.middle_block:
            expand = f"middle_blocks.0.blocks.stack0_enc{n_down + 1}_middle_expand"
            contract = f"middle_blocks.1.blocks.stack0_enc{n_down + 2}_middle_contract"
            self.middle = convs(expand, layout.convs_per_block - 1) + convs(contract, 1)

        self.up: list[_UpBlock] = []
        stride = layout.max_stride * (2 if n_stem else 1)
        while stride > layout.head_stride:
            j = len(self.up)
            key = f"decoders.0.decoder_stack.{j}.blocks.stack0_dec{j}_s{stride}_to_s{stride // 2}"
            enlarge = None if layout.up_interpolate else layer(f"backbone.{key}_trans_conv")
            self.up.append(_UpBlock(enlarge, convs(f"{key}_refine", 1 + (j < n_down + n_stem))))
            stride //= 2
        self.head = layer(f"head_layers.0.{layout.head}.0")

        finer = [f".decoder_stack.{j}." for j in range(len(self.up), 32)]  # the head is below these
        if extra := [key for key in unused if not any(part in key for part in finer)]:
            raise ValueError(f"it has no place for {extra[0]}")
        self.in_channels = (self.stem + self.down)[0][0].weight.shape[1]

    def __call__(self, images: Tensor) -> Tensor:
        """Confidence maps of uint8 `images`. Both are (batch, channels, height, width)."""
        x = images / 255
        if x.shape[1] != self.in_channels:
            x = luminance(x) if self.in_channels == 1 else x.expand(-1, 3, -1, -1)
        x, skips = x.contiguous(memory_format=torch.channels_last), []
        for block in self.stem:
            x = functional.max_pool2d(_convolve(x, block), 2)
        for block in ([[]] if self.stem else []) + self.down:
            skips.append(_convolve(x, block))
            x = functional.max_pool2d(skips[-1], 2)
        x = _convolve(x, self.middle)
        for enlarge, refine in self.up:
            if enlarge is None:
                x = functional.interpolate(x, scale_factor=2, mode="bilinear")
            else:
                x = functional.conv_transpose2d(x, *enlarge, 2, 1, 1).relu_()
            if skips:
                if x.shape[2:] != skips[-1].shape[2:]:
                    x = functional.interpolate(x, skips[-1].shape[2:], mode="bilinear")
                x = torch.cat([skips.pop(), x], dim=1)
            x = _convolve(x, refine)
        x = functional.conv2d(x, *self.head)
        return x.sigmoid_() if self.layout.sigmoid else x


def _convolve(x: Tensor, layers: list[_Layer]) -> Tensor:
    for weight, bias in layers:
        size = weight.shape[-1]
        if size % 2 == 0:
            x = functional.pad(x, (0, 1, 0, 1))
        x = functional.conv2d(x, weight, bias, padding=(size - 1) // 2).relu_()
    return x
