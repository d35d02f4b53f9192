"""Retracking some frames of a file. The others lose their predicted poses, and keep all else."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from earmark.arrays import Bools, Ints, positions
from earmark.errors import UsageError
from earmark.io.slp.amend import drop_empty_frames
from earmark.project import Project
from earmark.selection import FrameSelection


def selected(project: Project, selection: FrameSelection) -> tuple[Project, Ints]:
    """The chosen frames of `project`, and the ids of the predictions to delete from the others."""
    if project.videos and (selection.video_index or 0) >= len(project.videos):
        last = len(project.videos) - 1
        raise UsageError(f"{project.path} has the videos 0 to {last}. Lower --video_index.")
    videos, gone = [], []
    for index, video in enumerate(project.videos):
        poses, masks = video.detections, video.masks
        frames = poses.frames[_is_chosen(selection, index, poses.frames)]
        own, linked = (np.flatnonzero(np.isin(d.frame_idx, frames)) for d in (poses, masks))
        is_spared = poses.is_user | np.isin(poses.ids, poses.corrects)
        gone.append(np.setdiff1d(poses.ids[~is_spared], poses.ids[own]))
        videos.append(
            video._replace(
                detections=poses.take(own, frames=frames),
                masks=masks.take(linked, frames=frames),
                mask_poses=positions(video.mask_poses[linked], own),
            )
        )
    if not any(len(video.detections.frames) for video in videos):
        raise UsageError(f"{project.path} has none of the frames that were chosen. Choose others.")
    return replace(project, videos=videos), np.concatenate(gone)


def drop_other_frames(path: Path, selection: FrameSelection) -> None:
    drop_empty_frames(path, lambda rows: _is_chosen(selection, rows["video"], rows["frame_idx"]))


def _is_chosen(selection: FrameSelection, video: Ints | int, frames: Ints) -> Bools:
    is_chosen = np.full(len(frames), selection.frames is None)
    for first, last in selection.ranges():
        is_chosen |= (frames >= first) & (frames <= last)
    return is_chosen & (selection.video_index is None or video == selection.video_index)
