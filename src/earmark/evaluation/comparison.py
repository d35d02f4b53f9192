"""The one pass over a truth and a prediction, which both blocks of metrics then read."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Ints, positions
from earmark.detections import NO_TRACK, Detections
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.notes import Notes
from earmark.evaluation.pairing import label, pair_videos
from earmark.evaluation.partners import most_similar, nearest
from earmark.evaluation.rows import Rows, stretches
from earmark.evaluation.rule import DISTANCE, MASK_IOU, OKS, Rule, choose_rule, matching_nodes
from earmark.evaluation.sequence import Sequence, joined
from earmark.evaluation.similarity import centres, compare
from earmark.project import UNSCORED, Video

_NOTES = {
    "missing_frames": "Frames of the truth that the prediction lacks count as misses: {}.",
    "corrected": "Predictions in the truth that a person's correction replaces are left out: {}.",
    "dropped": "Predictions in the truth are left out, as --user_labels_only asks: {}.",
    "unscored": "True boxes that are marked 0 or are of another class are left out: {}.",
    "found_untracked": "Predictions with no track are left out: {}.",
    "unlabelled": "Predictions before or after all of the truth's frames count as false: {}.",
}


class Comparison(NamedTuple):
    """The truth that is kept, beside the tracked predictions on its frames."""

    sequence: Sequence  # a true id may be NO_TRACK or UNSCORED
    partners: Ints  # for each true row, the track that the identity block matches to it, or -1
    is_replaced: Bools  # for each found row, whether a person's correction stands in for it
    videos: list[str]  # the names of the sequence's videos,
    animals: list[str]  # of its true identities,
    tracks: list[str]  # and of its found ones
    config: EvaluationConfig
    rule: Rule
    is_text: bool  # the truth is MOTChallenge text
    tally: Counter[str]
    notes: Notes

    def place(self, frame: int) -> tuple[str, int]:
        """The video and the number of one of the sequence's frames. Text counts them from 1."""
        s = self.sequence
        return self.videos[s.videos[frame]], int(s.frames[frame]) + self.is_text


def compare_projects(truth: Rows, found: Rows, config: EvaluationConfig) -> Comparison:
    notes = Notes()
    pairs = pair_videos(truth.project, found.project, notes)
    walk = _Walk(truth, found, config, choose_rule(truth, found, config, notes), notes)
    parts = [part for index, pair in enumerate(pairs) for part in walk.video(index, *pair)]
    if not parts:
        nothing = Detections([], np.zeros((0, 1, 2)))
        parts = [(*_compared(nothing, nothing, Rule(OKS, 1), 0), nothing.is_user)]
    sequences, partners, is_replaced = map(list, zip(*parts, strict=True))
    for key, text in _NOTES.items():
        notes.counted(text, walk.tally[key])
    animals, tracks = walk.animals.names(), walk.tracks.names()
    if len(set(animals)) < len(animals):
        notes.append(
            "Names recur in the truth's videos, and count as different animals. "
            "If they are the same ones, add --global_identity."
        )
    return Comparison(
        sequence=joined(sequences),
        partners=np.concatenate(partners),
        is_replaced=np.concatenate(is_replaced),
        videos=[label(video) for video, _ in pairs],
        animals=animals,
        tracks=tracks,
        config=config,
        rule=walk.rule,
        is_text=truth.project.is_text,
        tally=walk.tally,
        notes=notes,
    )


class _Identities:
    """Numbers the trajectories of one file as they are met."""

    def __init__(self, track_names: list[str]) -> None:
        self.track_names = track_names
        self.ids: dict[tuple[int, int], int] = {}

    def of(self, scope: int, names: Ints) -> Ints:
        """For places in the track names. Negative ones stay as they are."""
        ids, (used, which) = self.ids, np.unique(names, return_inverse=True)
        numbers = [n if n < 0 else ids.setdefault((scope, n), len(ids)) for n in used.tolist()]
        return np.array(numbers, np.int64)[which]

    def names(self) -> list[str]:
        return [self.track_names[name] for _, name in self.ids]


class _Walk:
    """Goes through the videos a stretch at a time, and counts what it leaves out."""

    def __init__(
        self, truth: Rows, found: Rows, config: EvaluationConfig, rule: Rule, notes: Notes
    ) -> None:
        self.truth, self.found, self.config, self.rule = truth, found, config, rule
        self.animals, self.tracks = _Identities(truth.track_names), _Identities(found.track_names)
        self.notes, self.tally = notes, Counter[str]()

    def video(self, index: int, a: Video, b: Video) -> Iterator[tuple[Sequence, Ints, Bools]]:
        truth, found = self.truth, self.found
        animals, tracks = truth.names(a, self.notes), found.names(b, self.notes)
        frames, scope = self._frames(a, b), 0 if self.config.global_identity else index
        kept = self._kept_truth(a, animals), self._kept_found(b, tracks, frames)
        is_replaced = found.is_replaced(b, tracks != NO_TRACK)
        nodes = matching_nodes(a, b, self.notes) if self.rule.method == OKS else b.node_names
        for part, (rows, columns) in stretches(frames, [truth.table(a), found.table(b)], kept):
            ours = truth.stretch(a, rows, part, self.animals.of(scope, animals[rows]), a.node_names)
            theirs = found.stretch(b, columns, part, self.tracks.of(scope, tracks[columns]), nodes)
            yield *_compared(ours, theirs, self.rule, index), is_replaced[columns]

    def _frames(self, a: Video, b: Video) -> Ints:
        """The truth's. Text lists no empty frames, so there a frame without rows is empty."""
        ours, theirs = a.detections.frames, b.detections.frames
        if not self.found.project.is_text:
            self._count(missing_frames=positions(ours, theirs) < 0)
        if not self.truth.project.is_text:
            return ours
        frame_idx = self.found.table(b).frame_idx
        self._count(unlabelled=(frame_idx < ours[0]) | (frame_idx > ours[-1]))
        return np.union1d(ours, theirs)

    def _kept_truth(self, video: Video, names: Ints) -> Bools:
        is_user = self.truth.table(video).is_user
        if self.config.user_labels_only:
            kept = is_user
            self._count(dropped=~kept)
        else:
            kept = ~self.truth.is_replaced(video, np.ones(len(names), bool))
            self._count(corrected=~kept)
        if not self.truth.project.is_text:
            self._count(truth_predicted=kept & ~is_user)
        self._count(truth_untracked=kept & (names == NO_TRACK), unscored=names == UNSCORED)
        return kept

    def _kept_found(self, video: Video, names: Ints, frames: Ints) -> Bools:
        is_compared = positions(self.found.table(video).frame_idx, frames) >= 0
        self._count(found_untracked=is_compared & (names == NO_TRACK))
        return is_compared & (names != NO_TRACK)

    def _count(self, **masks: Bools) -> None:
        self.tally.update({key: int(mask.sum()) for key, mask in masks.items()})


def _compared(
    truth: Detections, found: Detections, rule: Rule, video: int
) -> tuple[Sequence, Ints]:
    if rule.method == DISTANCE:
        truth, found = centres(truth), centres(found)
        return compare(truth, found, rule, video), nearest(truth, found, rule.threshold)
    sequence = compare(truth, found, rule, video)
    partners = most_similar(sequence, rule.threshold)
    if rule.method == MASK_IOU:  # two empty masks match in the identity block alone
        sequence = sequence.with_pairs(truth.n_visible[sequence.truth.paired] > 0)
    return sequence, partners
