"""Two animals that walk side by side, or that meet."""

import math

import numpy as np
import sleap_io as sio
from support import predicted

A, B = sio.Track("a"), sio.Track("b")


def walking(count=10, swap_at=math.inf):
    return [
        [
            predicted(t, y, track)
            for y, track in zip((0, 300), (A, B)[:: 1 if t < swap_at else -1], strict=True)
        ]
        for t in range(count)
    ]


def meetings(*lengths):
    """Two animals that walk together, rest on one spot for each of `lengths`, and walk back."""
    away = np.linspace(0, 120, 41)[1:]
    x = np.concatenate([np.r_[away[::-1], np.zeros(n), away, np.full(10, 120)] for n in lengths])
    return x + 0j, 1j * x
