"""Two animals that walk side by side, as sleap-io objects."""

import math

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
