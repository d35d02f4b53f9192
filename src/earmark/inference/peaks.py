"""Peaks of confidence maps, which are (batch, channels, height, width). Points are (x, y) cells."""

import math
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

# The side of the patch for integral refinement, a model's own maps of offsets, or None for neither.
Refinement: TypeAlias = int | Tensor | None


class Peaks(NamedTuple):
    """In order of sample, row, column and channel."""

    samples: Tensor
    channels: Tensor
    points: Tensor
    scores: Tensor

    def take(self, is_kept: Tensor) -> "Peaks":
        rows = is_kept.nonzero()[:, 0]
        return Peaks(*(column[rows] for column in self))


def global_peaks(maps: Tensor, threshold: float, refinement: Refinement) -> tuple[Tensor, Tensor]:
    """Each map's highest point and its score, or NaN and 0 where that is under `threshold`."""
    maps = maps.contiguous()
    scores, x = maps.amax(dim=2).max(dim=2)
    cells = torch.stack([x, maps.amax(dim=3).argmax(dim=2)], dim=2)
    every = torch.arange(scores.numel(), device=maps.device)
    rough = Peaks(every // maps.shape[1], every % maps.shape[1], cells.view(-1, 2).float(), scores)
    points, is_found = _refined(maps, rough, refinement).view(cells.shape), scores >= threshold
    return points.where(is_found[..., None], math.nan), scores.where(is_found, 0)


def local_peaks(maps: Tensor, threshold: float, refinement: Refinement) -> Peaks:
    """The cells that are above `threshold` and above all around them.

    Equal cells that fit in a 2 by 2 block make one peak between them. A wider plateau makes none.
    """
    samples, y, x, channels = (maps > threshold).permute(0, 2, 3, 1).nonzero(as_tuple=True)
    peaks = Peaks(samples, channels, torch.stack([x, y], dim=1), maps[samples, channels, y, x])
    peaks = peaks.take(_patches(maps, peaks, 3, -math.inf).amax(dim=(1, 2)) == peaks.scores)

    around, height = _patches(maps, peaks, 5, -math.inf), peaks.scores[:, None, None]
    plateau = functional.pad(around[:, 1:4, 1:4] == height, (1, 1, 1, 1))
    rim = functional.max_pool2d(plateau[:, None].float(), 3, 1, 1)[:, 0].bool() & ~plateau
    is_peak = ~(rim & (around >= height)).any(dim=(1, 2))
    is_peak &= (plateau.any(dim=1).sum(dim=1) <= 2) & (plateau.any(dim=2).sum(dim=1) <= 2)
    is_peak &= ~plateau.flatten(1)[:, :12].any(dim=1)  # a plateau's first cell speaks for it

    peaks = peaks._replace(points=peaks.points + _centre_of_mass(plateau.float())).take(is_peak)
    return peaks._replace(points=_refined(maps, peaks, refinement))


def _refined(maps: Tensor, peaks: Peaks, refinement: Refinement) -> Tensor:
    """Negative values count in a patch, as in sleap-nn, so a weak peak can move far."""
    if refinement is None:
        return peaks.points
    cells = peaks.points.floor().long()
    if isinstance(refinement, Tensor):
        pairs = torch.unflatten(refinement, 1, (-1, 2))
        return cells + pairs[peaks.samples, peaks.channels, :, cells[:, 1], cells[:, 0]]
    return cells + _centre_of_mass(_patches(maps, peaks._replace(points=cells), refinement, 0.0))


def _centre_of_mass(patches: Tensor) -> Tensor:
    """(x, y) from the middle of each square patch."""
    size = patches.shape[-1]
    offsets = torch.arange(size, device=patches.device) - (size - 1) / 2
    moments = [(patches * along).sum(dim=(1, 2)) for along in (offsets, offsets[:, None])]
    return torch.stack(moments, dim=1) / patches.sum(dim=(1, 2))[:, None]


def _patches(maps: Tensor, peaks: Peaks, size: int, outside: float) -> Tensor:
    """The square around each peak's cell, without padding the whole maps."""
    (height, width), (samples, channels, cells, _) = maps.shape[2:], peaks
    offsets = torch.arange(size, device=maps.device) - size // 2
    x, y = cells[:, 0, None, None] + offsets, cells[:, 1, None, None] + offsets[:, None]
    which = samples[:, None, None], channels[:, None, None]
    values = maps[*which, y.clamp(0, height - 1), x.clamp(0, width - 1)]
    return values.where((x >= 0) & (x < width) & (y >= 0) & (y < height), outside)
