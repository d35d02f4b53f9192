"""The identity block: sleap-nn's own metrics, over one assignment on each frame."""

import math
from typing import Any

import numpy as np

from earmark.detections import NO_TRACK
from earmark.evaluation.changes import Changes, find_changes, predecessors, previous_matches
from earmark.evaluation.clear import coverage
from earmark.evaluation.comparison import Comparison
from earmark.evaluation.idf1 import most_together
from earmark.evaluation.notes import match_notes
from earmark.evaluation.sequence import identity_pairs


def identity_block(comparison: Comparison) -> dict[str, Any]:
    """A ratio with nothing to divide by is NaN."""
    c, s = comparison, comparison.sequence
    is_scored = s.truth.ids >= 0
    animals, partners = s.truth.ids[is_scored], c.partners[is_scored]
    pairs = identity_pairs(animals[partners >= 0], partners[partners >= 0])
    counts, dominant = np.bincount(pairs.which), np.zeros(len(c.tracks), np.int64)
    np.maximum.at(dominant, pairs.tracks, counts)
    tp = most_together(pairs, counts) if c.animals and c.tracks else math.nan

    n_truth, n_matched = len(animals), len(pairs.which)
    n_dont_care = int((c.partners[s.truth.ids == NO_TRACK] >= 0).sum())
    n_found = len(s.found.ids) - n_dont_care
    changes, covered = identity_changes(c), coverage(animals, partners)
    is_mostly = covered >= c.config.mt_threshold
    is_lost = ~is_mostly & (covered < c.config.ml_threshold)
    notes = match_notes(c.notes, n_matched, n_dont_care, c.is_text)
    notes.counted(
        "The truth holds a model's predictions, which are taken as true: {}.",
        c.tally["truth_predicted"],
    )
    return {
        "id_switches": int(changes.is_switch.sum()),
        "idf1": _ratio(2 * tp, n_found + n_truth),
        "idp": _ratio(tp, n_found),
        "idr": _ratio(tp, n_truth),
        "idf1_matched": _ratio(tp, n_matched),
        "mostly_tracked": int(is_mostly.sum()),
        "partly_tracked": int((~is_mostly & ~is_lost).sum()),
        "mostly_lost": int(is_lost.sum()),
        "fragmentations": int(changes.is_fragmentation.sum()),
        "mean_gt_coverage": _ratio(covered.sum(), len(covered)),
        "mean_track_purity": _ratio(dominant.sum(), n_matched),
        "n_gt_dets": n_truth,
        "n_gt_untracked": c.tally["truth_untracked"],
        "n_pred_dets": len(s.found.ids) + c.tally["found_untracked"],
        "n_matched": n_matched,
        "n_dont_care": n_dont_care,
        "n_frames_compared": len(s.frames),
        "n_frames_missing_pred": c.tally["missing_frames"],
        "n_videos_compared": len(c.videos),
        "n_gt_tracks": len(c.animals),
        "n_pred_tracks": len(c.tracks),
        "n_pred_untracked": c.tally["found_untracked"],
        "match_method": c.rule.method,
        "match_threshold": c.rule.threshold,
        "global_identity": c.config.global_identity,
        "notes": list(notes),
    }


def identity_changes(comparison: Comparison) -> Changes:
    """An animal's time passes only on the frames where the truth has it."""
    truth, partners = comparison.sequence.truth, comparison.partners
    previous = previous_matches(truth, partners)
    return find_changes(truth, partners, previous, previous != predecessors(truth.ids))


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
