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


def fitted(images: Tensor, height: int, width: int) -> tuple[Tensor, float]:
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
    x, y = (corners[..., None] + torch.arange(size, device=images.device)).unbind(dim=1)
    height, width = images.shape[2:]
    is_inside = ((y >= 0) & (y < height))[:, :, None] & ((x >= 0) & (x < width))[:, None]
    return _pixels(images, samples, x, y) * is_inside[:, None]


def resampled_crops(
    images: Tensor, samples: Tensor, centres: Tensor, size: int, step: float
) -> Tensor:
    """Squares exactly around `centres`, interpolated every `step` pixels, in floating point.

    They fade to 0 across the frame's edge.
    """
    along = (torch.arange(size, device=images.device) + 0.5) * step - size / 2
    places = centres[..., None] + along
    (x, y), (right, down) = places.floor().long().unbind(1), (places % 1).unbind(1)
    near = [_pixels(images, samples, x + i, y + j).float() for j in (0, 1) for i in (0, 1)]
    upper, lower = (torch.lerp(a, b, right[:, None, None]) for a, b in (near[:2], near[2:]))
    limits = places.new_tensor([images.shape[3], images.shape[2]])[:, None]
    inside = (torch.minimum(places + 0.5, limits - places - 0.5) / step + 0.5).clamp(0, 1)
    cover = inside[:, 1, None, :, None] * inside[:, 0, None, None]
    return torch.lerp(upper, lower, down[:, None, :, None]) * cover


def _pixels(images: Tensor, samples: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """For each sample, the grid of its columns `x` and rows `y`. Edge pixels go on outwards."""
    height, width = images.shape[2:]
    rows, columns = y.clamp(0, height - 1)[:, :, None], x.clamp(0, width - 1)[:, None]
    return images.permute(0, 2, 3, 1)[samples[:, None, None], rows, columns].permute(0, 3, 1, 2)


def _resized(images: Tensor, height: int, width: int) -> Tensor:
    size = max(height, 1), max(width, 1)
    if images.is_cpu or images.is_floating_point():
        return functional.interpolate(images, size, mode="bilinear", antialias=True)
    return resized_in_floats(images, size)


def resized_in_floats(images: Tensor, size: tuple[int, int]) -> Tensor:
    """For GPUs, which resize no integers: across, then down, rounding each time as the CPU does."""
    for step in ((images.shape[2], size[1]), size):
        images = functional.interpolate(images.float(), step, mode="bilinear", antialias=True)
        images = images.add_(0.5).floor_()
    return images.to(torch.uint8)


def _padded(images: Tensor, height: int, width: int) -> Tensor:
    below, right = height - images.shape[2], width - images.shape[3]
    return functional.pad(images, (0, right, 0, below)) if below or right else images
