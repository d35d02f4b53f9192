"""The `mot` block: CLEAR, IDF1 and HOTA, scored for each video and then combined."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from earmark.arrays import Bools, positions
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError, UsageError
from earmark.evaluation.clear import count_clear
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.hota import count_hota
from earmark.evaluation.idf1 import count_identity
from earmark.evaluation.sequence import EPSILON, Sequence
from earmark.evaluation.similarity import centres, compare

_HALFWAY = 0.5  # the default least OKS, and the similarity of points `match_threshold` apart
_MATCH_PIXELS = 50.0


def mot_metrics(sequences: Iterable[Sequence], threshold: float) -> dict[str, Any]:
    """Counts add up over the sequences, of which there must be one, and ratios follow from them."""
    counted = [
        (count_clear(s, threshold), count_identity(s, threshold), count_hota(s)) for s in sequences
    ]
    totals = map(_total, zip(*counted, strict=True))
    return {key: value for total in totals for key, value in total.metrics().items()}


def mot_block(
    videos: list[tuple[Detections, Detections]], config: EvaluationConfig, by_distance: bool
) -> dict[str, Any]:
    """Score each video's (truth, prediction). Their nodes must agree, unless `by_distance`."""
    given = config.match_threshold or (_MATCH_PIXELS if by_distance else _HALFWAY)
    if given > 1 and not by_distance:
        raise UsageError(
            f"These poses match by OKS, so --match_threshold is 0 to 1, not {given:g}."
        )
    threshold, radius = (_HALFWAY, given / _HALFWAY) if by_distance else (given, _MATCH_PIXELS)

    tally: Counter[str] = Counter()
    sequences = []
    for truth, found in videos:
        truth, found = _scored_rows(truth, found, tally)
        if by_distance:
            truth, found = centres(truth), centres(found)
        sequence = _without_dont_care(compare(truth, found, config.oks_stddev, radius), threshold)
        tally["n_dont_care"] += len(found) - len(sequence.found.ids)
        sequences.append(sequence)

    block = mot_metrics(sequences, threshold)
    return block | {
        "n_gt_dets": block["clr_tp"] + block["clr_fn"],
        "n_gt_untracked": tally["n_gt_untracked"],
        "n_pred_dets": block["clr_tp"] + block["clr_fp"],
        "n_pred_untracked": tally["n_pred_untracked"],
        "n_dont_care": tally["n_dont_care"],
        "n_frames": tally["n_frames"],
        "n_frames_missing_pred": tally["n_frames_missing_pred"],
        "n_videos": len(videos),
        "match_method": "distance" if by_distance else "oks",
        "match_threshold": given,
        "oks_stddev": config.oks_stddev,
        "global_identity": False,
        "notes": [note.format(tally[key]) for key, note in _NOTES.items() if tally[key]]
        + ([] if block["clr_tp"] else [_NO_MATCH]),
    }


_NOTES = {
    "n_frames_missing_pred": "Frames of the truth that the prediction lacks count as misses: {:,}.",
    "n_corrected": "Predictions in the truth that a user instance replaces are left out: {:,}.",
    "n_dont_care": "Predictions that match an untracked true animal are left out: {:,}. "
    "If those are stale predictions, add --user_labels_only.",
}
_NO_MATCH = "Nothing matched. Check the two files, or loosen --match_threshold or --oks_stddev."


def _scored_rows(
    truth: Detections, found: Detections, tally: Counter[str]
) -> tuple[Detections, Detections]:
    """Both sides on the truth's frames, with a correction and its prediction counted once."""
    is_corrected = _is_corrected(truth)
    is_compared = positions(found.frame_idx, truth.frames) >= 0
    is_tracked = found.tracks != NO_TRACK
    tally.update(
        n_frames=len(truth.frames),
        n_frames_missing_pred=int((positions(truth.frames, found.frames) < 0).sum()),
        n_corrected=int(is_corrected.sum()),
        n_gt_untracked=int(((truth.tracks == NO_TRACK) & ~is_corrected).sum()),
        n_pred_untracked=int((is_compared & ~is_tracked).sum()),
    )
    found_rows = is_compared & is_tracked & ~_is_corrected(found)
    truth, found = truth.take(~is_corrected), found.take(found_rows, frames=truth.frames)
    for name, side in (("truth", truth), ("prediction", found)):
        if len(frames := side.repeated_track_frames()):
            raise InputError(
                f"In the {name}, one track holds two animals on frame {frames[0]}, which cannot "
                "be scored. Give one of them another track."
            )
    return truth, found


def _is_corrected(detections: Detections) -> Bools:
    """The predictions that a user instance links to, or shares a frame and a track with."""
    d, slots = detections, detections.track_slots()
    shares_track = np.isin(slots, slots[d.is_user]) & (d.tracks != NO_TRACK)
    return (shares_track | np.isin(d.ids, d.corrects[d.is_user])) & ~d.is_user


def _without_dont_care(sequence: Sequence, threshold: float) -> Sequence:
    """Drop the untracked true animals and the predictions on them, like MOT17's distractors."""
    s, is_tracked = sequence, sequence.truth.ids != NO_TRACK
    if is_tracked.all():
        return s
    matches = s.match(np.where(s.similarity < threshold - EPSILON, 0, s.similarity))
    is_kept = np.ones(len(s.found.ids), bool)
    is_kept[s.found.paired[matches]] = is_tracked[s.truth.paired[matches]]
    return s.select(is_tracked, is_kept)


def _total(counts: tuple[Any, ...]) -> Any:
    """The sum, field by field, of one metric's counts."""
    return type(counts[0])(*map(sum, zip(*counts, strict=True)))
