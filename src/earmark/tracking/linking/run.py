"""The three passes of linking, in order."""

import logging
from typing import Any

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.detections import NO_TRACK, Detections
from earmark.tracking.calibration import Calibration, calibrate_for
from earmark.tracking.linking.closed import close_set
from earmark.tracking.linking.evidence import gather
from earmark.tracking.linking.gaps import link_gaps
from earmark.tracking.linking.swaps import undo_swaps
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.result import Tracks

log = logging.getLogger(__name__)

_MOST_NOTES = 50


def link_tracks(
    detections: Detections,
    tracks: Tracks,
    params: MOTParams,
    calibration: Calibration | None = None,
) -> tuple[Tracks, dict[str, Any]]:
    """Any tracker's `tracks`, mended and numbered by first appearance, and the record of that.

    Untracked rows stay so. For a tracker that has no parameters of its own, `MOTParams(name,
    link_tracklets=True)` has the defaults. The video is calibrated unless it has been.
    """
    calibration = calibration or calibrate_for(detections, params)
    ids, n_swaps, n_merges, n_forced, notes = tracks.ids, 0, 0, 0, list[str]()
    if (ids != NO_TRACK).any():
        e, overlaps = gather(detections, ids != NO_TRACK, params, calibration)
        if params.link_swap_correction and overlaps.size:
            ids, n_swaps = undo_swaps(e, ids, overlaps, notes)
        ids, n_merges = link_gaps(e, ids, notes)
        if params.max_tracks:
            ids, n_forced = close_set(e, ids, params.max_tracks)
    ids = _renumbered(ids)
    record = {
        "n_identities_before": int(np.count_nonzero(np.bincount(tracks.ids + 1)[1:])),
        "n_identities": int(ids.max(initial=NO_TRACK) + 1),
        "n_merges": n_merges,
        "n_forced_merges": n_forced,
        "n_swaps": n_swaps,
        "n_untracked": int(((ids == NO_TRACK) & (tracks.ids != NO_TRACK)).sum()),
        "notes": notes[:_MOST_NOTES],
    }
    if n_swaps or record["n_identities"] != record["n_identities_before"]:
        log.info(
            "Linking by %(cues)s: %(n_identities_before)d tracks became %(n_identities)d. Gaps "
            "joined: %(n_merges)d. Swaps undone: %(n_swaps)d. Stretches fitted to the count: "
            "%(n_forced_merges)d. Detections left out: %(n_untracked)d.",
            record
            | {"cues": "appearance" if calibration.gates.appearance_for_linking else "position"},
        )
    linked = Tracks(ids, np.where(ids == NO_TRACK, 0.0, tracks.scores))
    return linked, {"linking": record}


def cap_tracks(
    detections: Detections, tracks: Tracks, is_given: Bools, n_named: int, params: MOTParams
) -> Tracks:
    """Bring `tracks` back to `max_tracks`, after the names that a person gave have cut them.

    The first `n_named` tracks stay, with their numbers and the rows that were given.
    """
    e, _ = gather(detections, tracks.ids != NO_TRACK, params, calibrate_for(detections, params))
    e = e._replace(scores=np.where(is_given, np.inf, e.scores))
    ids, _ = close_set(e, tracks.ids, params.max_tracks or n_named, n_named)
    ids = np.unique(np.append(ids, NO_TRACK), return_inverse=True)[1][:-1] - 1
    return Tracks(ids, np.where(ids == NO_TRACK, 0.0, tracks.scores))


def _renumbered(ids: Ints) -> Ints:
    firsts = np.full(ids.max(initial=0) + 2, len(ids))
    firsts[ids[::-1]] = np.arange(len(ids))[::-1]
    return np.append(np.argsort(np.argsort(firsts[:-1])), NO_TRACK)[ids]
