"""What tells animals apart: the features of posture or appearance that last along a track."""

import numpy as np

from earmark.arrays import Bools, Singles
from earmark.tracking.offline.bodies import Plane
from earmark.tracking.offline.chains import Chains

_LAG = 8  # detections over which a feature must last
_SAMPLE = 20_000  # pairs of detections that are compared
_PAIRS_PER_DIRECTION = 20  # with fewer, some direction would seem to last by chance
_MOST_DIRECTIONS = 64
_RIDGE = 0.02  # of the mean variance: no feature is steadier than this
_LASTING = 1.2  # the least ratio of a feature's whole variance to that along a track
_CLIP = 0.005  # the share of values at each extreme that may be wild


def lasting_features(features: Singles, is_known: Bools, chains: Chains, most: int) -> list[Plane]:
    """Slow feature analysis (Wiskott and Sejnowski, 2002), two features to a complex number.

    Each has a variance of about 1 along a track, and is 0 where `features` is not known.
    """
    rows = chains.in_order()
    rows = rows[is_known[rows]]
    numbers = chains.numbers()[rows]
    pairs = np.flatnonzero(numbers[:-_LAG] == numbers[_LAG:])
    pairs = pairs[:: len(pairs) // _SAMPLE + 1]
    width = min(len(pairs) // _PAIRS_PER_DIRECTION, features.shape[1], _MOST_DIRECTIONS)
    if width < 2:
        return []

    sample = features[rows[np.stack([pairs, pairs + _LAG])]].astype(float)
    low, high = np.quantile(sample[0], [_CLIP, 1 - _CLIP], axis=0)
    early, late = sample.clip(low, high)
    mean, change = early.mean(0), early - late
    variances, directions = np.linalg.eigh(np.cov(early.T))
    variances, directions = variances[-width:], directions[:, -width:]
    change = change @ directions
    within = change.T @ change / (2 * len(change))
    within += (_RIDGE * variances.mean() + 1e-12) * np.eye(width)
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    ratios, slowest = np.linalg.eigh(whiten * variances @ whiten.T)

    by_chance = (1 + np.sqrt(width / len(pairs))) ** 2  # the edge of Marchenko and Pastur's law
    count = min(most, width // 2, int((ratios > _LASTING * by_chance).sum() + 1) // 2)
    weights = directions @ whiten.T @ slowest[:, ::-1][:, : 2 * count]
    clipped = features.clip(low.astype(np.float32), high.astype(np.float32))
    values = (clipped @ weights.astype(np.float32) - mean @ weights) * is_known[:, None]
    return list(values.view(np.complex128).T)
