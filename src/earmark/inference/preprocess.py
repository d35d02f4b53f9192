"""Frames as a model saw them in training. Images are (batch, channels, height, width).

They stay uint8 through every resize, as in sleap-nn: resizing in floating point moves points by a
hundredth of a pixel, and leaving out the antialiasing moves them by several.
"""

import torch
from torch import Tensor
from torch.nn import functional


def luminance(rgb: Tensor) -> Tensor:
    return 0.2989 * rgb[:, 0:1] + 0.587 * rgb[:, 1:2] + 0.114 * rgb[:, 2:3]


def with_channels(images: Tensor, rgb: bool, grey: bool) -> Tensor:
    if rgb and images.shape[1] == 1:
        return images.expand(-1, 3, -1, -1)
    if grey and images.shape[1] == 3:
        return luminance(images).to(torch.uint8)
    return images


def fitted(images: Tensor, height: int | None, width: int | None) -> tuple[Tensor, float]:
    """`images` resized to fit the training size and padded to fill it, and the factor used."""
    old_height, old_width = images.shape[2:]
    height, width = height or old_height, width or old_width
    if (height, width) == (old_height, old_width):
        return images, 1.0
    factor = min(height / old_height, width / old_width)
    resized = _resized(images, round(old_height * factor), round(old_width * factor))
    return _padded(resized, height, width), factor


def network_input(images: Tensor, scale: float, max_stride: int) -> Tensor:
    """`images` scaled, and padded to a multiple of `max_stride`."""
    if scale != 1:
        images = _resized(images, *(int(side * scale) for side in images.shape[2:]))
    return _padded(images, *(side + -side % max_stride for side in images.shape[2:]))


def crops(images: Tensor, samples: Tensor, corners: Tensor, size: int) -> Tensor:
    """Squares of `images[samples]` with their top left at `corners` (x, y). Outside is 0."""
    height, width = images.shape[2:]
    cut = images.new_zeros(len(samples), images.shape[1], size, size)
    for crop, sample, (x, y) in zip(cut, samples.tolist(), corners.tolist(), strict=True):
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + size, width), min(y + size, height)
        if left < right and top < bottom:
            inside = images[sample, :, top:bottom, left:right]
            crop[:, top - y : bottom - y, left - x : right - x] = inside
    return cut


def _resized(images: Tensor, height: int, width: int) -> Tensor:
    size = max(height, 1), max(width, 1)
    return functional.interpolate(images, size, mode="bilinear", antialias=True)


def _padded(images: Tensor, height: int, width: int) -> Tensor:
    below, right = height - images.shape[2], width - images.shape[3]
    return functional.pad(images, (0, right, 0, below)) if below or right else images
