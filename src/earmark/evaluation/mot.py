"""The `mot` block: CLEAR, IDF1 and HOTA, as TrackEval gives them."""

from typing import Any

import numpy as np

from earmark.detections import NO_TRACK
from earmark.errors import InputError
from earmark.evaluation.changes import Changes, predecessors
from earmark.evaluation.clear import clear
from earmark.evaluation.comparison import Comparison
from earmark.evaluation.hota import hota
from earmark.evaluation.idf1 import idf1
from earmark.evaluation.notes import match_notes
from earmark.evaluation.rule import HALFWAY
from earmark.evaluation.sequence import Sequence, Side, identity_pairs


def mot_metrics(sequence: Sequence, threshold: float) -> tuple[dict[str, Any], Changes]:
    """Videos end to end score as TrackEval's combination of sequences does."""
    s = sequence
    metrics, changes = clear(s, threshold)
    pairs = identity_pairs(s.truth.ids[s.truth.paired], s.found.ids[s.found.paired])
    return metrics | idf1(s, pairs, threshold) | hota(s, pairs), changes


def mot_block(comparison: Comparison) -> tuple[dict[str, Any], Changes]:
    """Raises `InputError` where these metrics are not defined."""
    c, threshold = comparison, comparison.rule.least_similarity
    if not c.rule.threshold:
        raise InputError("These metrics need a --match_threshold above 0 pixels.")
    s = c.sequence.with_rows(np.ones(len(c.partners), bool), ~c.is_replaced)
    _check_one_row_a_frame(c, "truth", s.truth, c.animals)
    _check_one_row_a_frame(c, "prediction", s.found, c.tracks)
    n_tracked = len(s.found.ids)
    # MOTChallenge's rule for distractors has a threshold of its own.
    s = without_dont_care(s, HALFWAY if c.is_text else threshold)
    n_dont_care = n_tracked - len(s.found.ids)

    metrics, changes = mot_metrics(s, threshold)
    if not c.videos:  # the counts are 0, and there are no ratios
        metrics = {
            k: v if isinstance(v, int) else np.add(v, np.nan).tolist() for k, v in metrics.items()
        }
    notes = match_notes(c.notes, metrics["clr_tp"], n_dont_care, c.is_text)
    notes.counted(
        "Predictions that a person corrected in the scored file count as false in the identity "
        "block, and are left out of the MOT metrics: {}.",
        int(c.is_replaced.sum()),
    )
    return metrics | {
        "n_gt_dets": len(s.truth.ids),
        "n_gt_untracked": c.tally["truth_untracked"],
        "n_pred_dets": len(s.found.ids),
        "n_pred_untracked": c.tally["found_untracked"],
        "n_dont_care": n_dont_care,
        "n_frames": len(s.frames),
        "n_frames_missing_pred": c.tally["missing_frames"],
        "n_videos": len(c.videos),
        "match_method": c.rule.method,
        "match_threshold": c.rule.threshold,
        "oks_stddev": c.rule.oks_stddev,
        "global_identity": c.config.global_identity,
        "notes": list(notes),
    }, changes


def without_dont_care(sequence: Sequence, threshold: float) -> Sequence:
    """Drop the true rows with no identity, and the predictions on those that are NO_TRACK."""
    s, is_kept = sequence, np.ones(len(sequence.found.ids), bool)
    if (s.truth.ids == NO_TRACK).any():
        matches = s.match(s.passing(threshold))
        is_kept[s.found.paired[matches]] = s.truth.ids[s.truth.paired[matches]] != NO_TRACK
    return s.with_rows(s.truth.ids >= 0, is_kept)


def first_repeat(side: Side) -> tuple[int, int] | None:
    """The first frame on which an identity has two rows, and that identity."""
    firsts = side.per_row(side.offsets[:-1])
    rows = np.flatnonzero(predecessors(side.ids) >= firsts)
    if not len(rows):
        return None
    return int(np.searchsorted(side.offsets, rows[0], side="right")) - 1, int(side.ids[rows[0]])


def _check_one_row_a_frame(c: Comparison, file: str, side: Side, names: list[str]) -> None:
    if repeat := first_repeat(side):
        video, frame = c.place(repeat[0])
        raise InputError(
            f"In the {file}, the track {names[repeat[1]]} holds two animals on frame {frame} of "
            f"{video}. Give one of them another track."
        )
