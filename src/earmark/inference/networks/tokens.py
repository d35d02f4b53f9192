"""A plain vision transformer's tokens, as feature maps of several strides (Ranftl et al., 2021)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from earmark.inference.folder import Section
from earmark.inference.networks.layers import Layer, Weights

Steps: TypeAlias = list[Callable[[Tensor], Tensor]]

_EPSILON = 1e-6


def token_pyramid(
    model: Any, config: Section, weights: Weights
) -> tuple[Callable[[Tensor], list[Tensor]], int]:
    """What makes an image's feature maps, finest first, and the stride of the last."""
    patch, depth = model.config.patch_size, model.config.num_hidden_layers
    stride = config.size("token_stride", 2 ** round(math.log2(patch)))
    norms = [partial(_normed, layer=layer) for layer in weights.series("tap_norms.{}")]
    strides = [stride]
    if "neck.levels.0.1" in weights:
        finest = config.size("output_stride", 2)
        strides = [s for s in (stride // 4, stride // 2, stride, 2 * stride) if s >= finest]
    necks = [_neck(f"neck.levels.{i}", s / stride, weights) for i, s in enumerate(strides)]
    stages = (f"stem.stages.{level}" for level in range(3))
    details = [_detail(name, weights) for name in stages if f"{name}.0" in weights]
    spread = [round(depth * (i + 1) / len(norms)) for i in range(len(norms))]
    layers = config.get("layers") or spread
    layers = layers if isinstance(layers, list) else [layers]

    def run(x: Tensor) -> list[Tensor]:
        grid = [side // stride for side in x.shape[2:]]
        image = functional.interpolate(x, [side * patch for side in grid], mode="bilinear")
        output = model(image, output_hidden_states=True, interpolate_pos_encoding=True)
        states = output.hidden_states  # each starts with the class token and the registers
        tokens = [states[layer][:, -math.prod(grid) :].mT.unflatten(2, grid) for layer in layers]
        taps = [norm(tokens[i % len(tokens)]) for i, norm in enumerate(norms)]
        maps = {s: [_through(necks[i], taps[i % len(taps)])] for i, s in enumerate(strides)}
        for level, steps in enumerate(details):
            maps.setdefault(2 << level, []).append(x := _through(steps, x))
        return [torch.cat(maps[s], dim=1) for s in sorted(maps)]

    return run, strides[-1]


def _neck(name: str, ratio: float, weights: Weights) -> Steps:
    """From the tokens' stride to `ratio` times that."""
    if f"{name}.1" not in weights:
        return []
    steps: Steps = []
    if ratio < 1 / 2:
        first, second = (_enlarging(f"{name}.0.{i}", weights) for i in (0, 3))
        steps = [first, _norm(f"{name}.0.1", weights), functional.gelu, second]
    elif ratio != 1:
        steps = [_enlarging(f"{name}.0", weights) if ratio < 1 else _conv(f"{name}.0", weights, 2)]
    for index in (1, 3):
        steps += [_conv(f"{name}.{index}", weights), _norm(f"{name}.{index + 1}", weights)]
    return steps


def _detail(name: str, weights: Weights) -> Steps:
    steps: Steps = []
    for index, stride in ((0, 2), (3, 1)):
        steps += [_conv(f"{name}.{index}", weights, stride), _norm(f"{name}.{index + 1}", weights)]
        steps.append(functional.relu)
    return steps


def _conv(name: str, weights: Weights, stride: int = 1) -> Callable[[Tensor], Tensor]:
    weight, bias = weights.layer(name, needs_bias=False)
    return lambda x: functional.conv2d(x, weight, bias, stride, weight.shape[-1] // 2)


def _enlarging(name: str, weights: Weights) -> Callable[[Tensor], Tensor]:
    layer = weights.layer(name)
    return lambda x: functional.conv_transpose2d(x, *layer, 2)


def _norm(name: str, weights: Weights) -> Callable[[Tensor], Tensor]:
    return partial(_normed, layer=weights.layer(name))


def _normed(x: Tensor, layer: Layer) -> Tensor:
    """Across the channels."""
    last = x.permute(0, 2, 3, 1)
    normed = functional.layer_norm(last, last.shape[3:], layer.weight, layer.bias, _EPSILON)
    return normed.permute(0, 3, 1, 2)


def _through(steps: Steps, x: Tensor) -> Tensor:
    for step in steps:
        x = step(x)
    return x
