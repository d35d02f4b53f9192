"""Straight lines across a track's short gaps."""

import numpy as np

from earmark.arrays import spans
from earmark.detections import NO_TRACK, Detections
from earmark.io.recordings import Recording


def with_gaps_filled(recording: Recording, longest: int) -> Recording:
    """A new row has the nodes that are seen on both sides of its gap, and scores 0.

    Masks come out as their boxes.
    """
    d = recording.detections
    rows = np.flatnonzero(recording.is_tracked & (d.n_visible > 0))
    rows = rows[np.argsort(d.tracks[rows], kind="stable")]
    lengths = np.diff(d.frame_idx[rows]) - 1
    gaps = np.flatnonzero((np.diff(d.tracks[rows]) == 0) & (lengths > 0) & (lengths <= longest))
    is_shared = np.isfinite((d.points[rows[gaps]] + d.points[rows[gaps + 1]]).sum(axis=2))
    gaps = gaps[is_shared.any(axis=1)]

    steps = 1 + spans(np.zeros_like(gaps), lengths[gaps])
    gaps = np.repeat(gaps, lengths[gaps])
    before, after = d.points[rows[gaps]], d.points[rows[gaps + 1]]
    points = before + (after - before) * (steps / (lengths[gaps] + 1))[:, None, None]
    new = {
        "frame_idx": d.frame_idx[rows[gaps]] + steps,
        "points": points,
        "scores": np.zeros(len(gaps)),
        "point_scores": np.where(np.isnan(points[..., 0]), np.nan, 0.0),
        "is_user": np.zeros(len(gaps), bool),
        "tracks": d.tracks[rows[gaps]],
        "track_scores": np.full(len(gaps), np.nan),
    }
    order = np.argsort(np.append(d.frame_idx, new["frame_idx"]), kind="stable")
    columns = {name: np.concatenate([getattr(d, name), new[name]])[order] for name in new}
    both = Detections(**columns, frames=d.frames, track_names=d.track_names)  # type: ignore[arg-type]
    is_filled, slots = order >= len(d), both.track_slots()
    # A pose with nothing visible is part of a gap, and gives way.
    both.tracks[~is_filled & np.isin(slots, slots[is_filled])] = NO_TRACK
    is_replaced = np.append(recording.is_replaced, new["is_user"])[order]
    return recording._replace(detections=both, is_replaced=is_replaced, is_filled=is_filled)
