"""Which video of the prediction is which of the truth."""

import re
from collections import defaultdict
from collections.abc import Hashable

from earmark.arrays import positions
from earmark.evaluation.notes import Notes
from earmark.project import Project, Video


def pair_videos(truth: Project, found: Project, notes: Notes) -> list[tuple[Video, Video]]:
    """The pairs that share a frame, in order of the truth's paths."""
    ours, theirs = ([v for v in p.videos if len(v.detections.frames)] for p in (truth, found))
    ours.sort(key=label)
    partners = _by_path(ours, theirs)
    if not partners and len(ours) == len(theirs) == 1:
        partners = {0: 0}
        if not (truth.is_text or found.is_text):
            notes.warn(
                f"The truth is of {label(ours[0])} and the prediction of {label(theirs[0])}. "
                "They are scored as one video. If they are not, the scores mean nothing."
            )
    elif n_moved := sum(ours[a].source != theirs[b].source for a, b in partners.items()):
        notes.append(f"Videos whose folders differ are paired by file name: {n_moved:,}.")

    pairs = []
    for index, video in enumerate(ours):
        other = theirs[partners[index]] if index in partners else None
        if other and (positions(video.detections.frames, other.detections.frames) >= 0).any():
            pairs.append((video, other))
        else:
            notes.append(f"{label(video)} is not scored: the prediction lacks it.")
    return pairs


def label(video: Video) -> str:
    """What reports call a video."""
    return f"{video.source}:{dataset}" if (dataset := _dataset(video)) else video.source


def _dataset(video: Video) -> str:
    """Where in its source the video is. Embedded frames are known by their source alone."""
    return video.dataset if video.source == video.filename else ""


def _by_path(ours: list[Video], theirs: list[Video]) -> dict[int, int]:
    """By the whole path, and else by the longest end of it that is unique in each file."""
    paths = [[re.split(r"[/\\]", video.source) for video in side] for side in (ours, theirs)]
    longest = max((len(path) for side in paths for path in side), default=0)
    partners: dict[int, int] = {}
    for length in range(longest, 0, -1):
        holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, videos in enumerate((ours, theirs)):
            for index, (video, path) in enumerate(zip(videos, paths[side], strict=True)):
                holders[*path[-length:], _dataset(video)][side].append(index)
        for a, b in holders.values():
            # A video that both files list several times pairs in order.
            if len(a) == len(b) and (len(a) == 1 or length == longest):
                partners.update(zip(a, b, strict=True))
    return partners
