"""Peaks of confidence maps, which are (batch, channels, height, width). Points are (x, y) cells."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Peaks(NamedTuple):
    """In order of sample, row and column."""

    samples: Tensor
    points: Tensor
    scores: Tensor


def global_peaks(maps: Tensor, threshold: float, patch: int | None) -> tuple[Tensor, Tensor]:
    """Each map's highest point and its score, or NaN and 0 where that is under `threshold`."""
    flat = maps.flatten(0, 1)
    scores, x = flat.amax(dim=1).max(dim=1)
    cells = torch.stack([x, flat.amax(dim=2).argmax(dim=1)], dim=1)
    every = torch.arange(len(flat), device=maps.device)
    points = _refined(flat, every, cells, patch) if patch else cells.float()
    is_found = scores >= threshold
    points, scores = points.where(is_found[:, None], math.nan), scores.where(is_found, 0)
    return points.view(*maps.shape[:2], 2), scores.view(maps.shape[:2])


def local_peaks(maps: Tensor, threshold: float, patch: int | None) -> Peaks:
    """The cells of one-channel maps that are above `threshold` and above all around them.

    Equal cells that fit in a 2 by 2 block make one peak between them. A wider plateau makes none.
    """
    flat = maps[:, 0]
    is_highest = (flat > threshold) & (flat == functional.max_pool2d(flat, 3, 1, 1))
    samples, y, x = is_highest.nonzero(as_tuple=True)
    cells, scores = torch.stack([x, y], dim=1), flat[samples, y, x]

    around = _patches(flat, samples, cells, 5, -math.inf)
    plateau = functional.pad(around[:, 1:4, 1:4] == scores[:, None, None], (1, 1, 1, 1))
    rim = functional.max_pool2d(plateau[:, None].float(), 3, 1, 1)[:, 0].bool() & ~plateau
    is_peak = ~(rim & (around >= scores[:, None, None])).any(dim=(1, 2))
    is_peak &= (plateau.any(dim=1).sum(dim=1) <= 2) & (plateau.any(dim=2).sum(dim=1) <= 2)
    is_peak &= ~plateau.flatten(1)[:, :12].any(dim=1)  # a plateau's first cell speaks for it

    samples, scores = samples[is_peak], scores[is_peak]
    points = cells[is_peak] + _centre_of_mass(plateau[is_peak].float())
    if patch:
        points = _refined(flat, samples, points.floor().long(), patch)
    return Peaks(samples, points, scores)


def _refined(maps: Tensor, which: Tensor, cells: Tensor, size: int) -> Tensor:
    """Integral refinement. Negative values count, as in sleap-nn, so a weak peak can move far."""
    return cells + _centre_of_mass(_patches(maps, which, cells, size, 0.0))


def _centre_of_mass(patches: Tensor) -> Tensor:
    """(x, y) from the middle of each square patch."""
    size = patches.shape[-1]
    offsets = torch.arange(size, device=patches.device) - (size - 1) / 2
    moments = [(patches * along).sum(dim=(1, 2)) for along in (offsets, offsets[:, None])]
    return torch.stack(moments, dim=1) / patches.sum(dim=(1, 2))[:, None]


def _patches(maps: Tensor, which: Tensor, cells: Tensor, size: int, outside: float) -> Tensor:
    """The square of `maps[which]` around each of `cells`, without padding the whole maps."""
    height, width = maps.shape[1:]
    offsets = torch.arange(size, device=maps.device) - size // 2
    x, y = cells[:, 0, None, None] + offsets, cells[:, 1, None, None] + offsets[:, None]
    values = maps[which[:, None, None], y.clamp(0, height - 1), x.clamp(0, width - 1)]
    return values.where((x >= 0) & (x < width) & (y >= 0) & (y < height), outside)
