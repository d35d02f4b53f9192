"""Weights by layer name, and the layers that every family is built from."""

import itertools
import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

# What stands before a layer's name in a checkpoint's key, and what else differs between families.
_NOISE = re.compile(
    r"^model\.head_layers\.\d+\.|(?<=Head)\.0(?=\.)|^model\.backbone\.(?!enc\.).*\.blocks\."
    r"|^model\.backbone\.|(?<![^.])(stack0|convnext|pretrained)_|enc\d+_(?=middle)|_s\d+_to_s\d+"
)


class Layer(NamedTuple):
    weight: Tensor
    bias: Tensor | None


class Encoder(NamedTuple):
    """`run` gives the feature maps of an image, finest first: the skips, then the bottleneck."""

    run: Callable[[Tensor], list[Tensor]]
    channels: int  # of the image
    stride: int  # of the bottleneck


Block: TypeAlias = list[Layer]


class Weights:
    """Hands out each layer once, so that leftovers show. A missing one is a KeyError."""

    def __init__(self, stored: dict[str, Tensor], device: torch.device) -> None:
        self.unused = {_NOISE.sub("", key): tensor for key, tensor in stored.items()}
        self.device = device

    def __contains__(self, layer: str) -> bool:
        return f"{layer}.weight" in self.unused

    def tensor(self, key: str) -> Tensor:
        tensor = self.unused.pop(key).to(self.device)
        # With channels last, oneDNN and cuDNN need no reordering between layers.
        return tensor.to(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor

    def layer(self, name: str, needs_bias: bool = True) -> Layer:
        weight, bias = self.tensor(f"{name}.weight"), f"{name}.bias"
        return Layer(weight, self.tensor(bias) if needs_bias or bias in self.unused else None)

    def series(self, pattern: str, least: int = 1) -> Block:
        """The layers whose names are `pattern` with 0, 1 and so on in its braces."""
        names = enumerate(map(pattern.format, itertools.count()))
        wanted = itertools.takewhile(lambda named: named[0] < least or named[1] in self, names)
        return [self.layer(name) for _, name in wanted]

    def middle(self) -> Block:
        return [*self.series("middle_expand_conv{}", 0), self.layer("middle_contract_conv0")]

    def fill(self, module: torch.nn.Module, prefix: str) -> torch.nn.Module:
        """`module`, ready to run, with the weights whose keys start with `prefix`."""
        keys = [key for key in self.unused if key.startswith(prefix)]
        module.load_state_dict({key.removeprefix(prefix): self.unused.pop(key) for key in keys})
        return module.to(self.device).eval()


def convolve(x: Tensor, block: Block) -> Tensor:
    """Convolutions that keep the size, each followed by a ReLU."""
    for weight, bias in block:
        size = weight.shape[-1]
        if size % 2 == 0:
            x = functional.pad(x, (0, 1, 0, 1))
        x = functional.conv2d(x, weight, bias, padding=(size - 1) // 2).relu_()
    return x


def pooled(x: Tensor) -> Tensor:
    """The maximum of each 2 by 2 block, in a quarter of the time that torch's pooling takes."""
    rows = torch.maximum(x[:, :, :-1:2], x[:, :, 1::2])
    return torch.maximum(rows[..., :-1:2], rows[..., 1::2])
