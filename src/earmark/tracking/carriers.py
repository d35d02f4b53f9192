"""Tracking a video by its masks, with each pose following the mask that is linked to it."""

import logging

import numpy as np

from earmark.arrays import Ints, positions
from earmark.detections import NO_TRACK
from earmark.geometry.matching import best_matching
from earmark.geometry.neighbours import overlaps
from earmark.project import Video
from earmark.tracking.corrections import replaced_predictions
from earmark.tracking.names import NO_NAME
from earmark.tracking.plan import Plan, Task
from earmark.tracking.result import Tracks
from earmark.tracking.run import TrackedVideo, check_names_fit, track_video

log = logging.getLogger(__name__)

_SAME_ANIMAL = 0.3  # the IoU of a pose's box and its mask's, at least


def track_masks(video: Video, task: Task, pose_names: Ints, plan: Plan) -> TrackedVideo:
    """A name that a person gave to a pose stays on it, and counts as given to its mask."""
    poses, masks, given = video.detections, video.masks, task.given.copy()
    check_names_fit(np.append(pose_names, given), masks, plan)
    mask_of, replaces = _own_masks(video), replaced_predictions(poses, plan.body_size)
    users, originals = np.flatnonzero(replaces >= 0), replaces[replaces >= 0]
    mask_of[users] = np.where(mask_of[users] >= 0, mask_of[users], mask_of[originals])
    is_named = pose_names != NO_NAME
    _find_masks(video, np.flatnonzero(is_named & (mask_of < 0)), mask_of)
    if n_lost := np.count_nonzero((mask_of < 0) & ~is_named):
        log.warning("Poses that no single mask is linked to are left untracked: %d.", n_lost)

    width = len(masks.track_names) + 1

    def slots(frames: Ints, names: Ints) -> Ints:
        return frames * width + names

    held = slots(poses.frame_positions, pose_names)[is_named]
    lends = np.flatnonzero(is_named)[~np.isin(held, slots(masks.frame_positions, given))]
    lends = lends[np.append(given, 0)[mask_of[lends]] == NO_NAME]
    given[mask_of[lends]] = pose_names[lends]
    result = track_video(task._replace(given=given), plan)

    ids, scores = np.append(result.ids, NO_TRACK)[mask_of], np.append(result.scores, 0.0)[mask_of]
    # No other pose may share a frame's track with a named one, or hide that a person named it.
    followed = np.append(result.names, NO_NAME)[ids]
    ids[np.isin(slots(poses.frame_positions, followed), held)] = NO_TRACK
    kept = np.append(result.names, np.setdiff1d(pose_names[is_named], result.names))
    ids[is_named] = positions(pose_names[is_named], kept)
    ids[originals] = np.where(is_named[users], NO_TRACK, ids[users])
    scores[originals] = scores[users]
    return result._replace(names=kept, followers=Tracks(ids, scores * (ids != NO_TRACK)))


def _find_masks(video: Video, rows: Ints, mask_of: Ints) -> None:
    """Give the poses `rows`, which have no link, the masks that they lie on."""
    if len(rows):
        poses, masks = video.detections.take(rows), video.masks
        own, other, ious = overlaps(poses.offsets, poses.boxes, masks.offsets, masks.boxes)
        chosen = best_matching(own, other, ious * (ious >= _SAME_ANIMAL))
        mask_of[rows[own[chosen]]] = other[chosen]


def _own_masks(video: Video) -> Ints:
    """For each pose, the one mask of its frame that is linked to it, or -1.

    A user's mask counts in the place of the prediction that it was made from.
    """
    masks, links = video.masks, video.mask_poses
    rows = np.flatnonzero((links >= 0) & ~np.isin(masks.ids, masks.corrects[links >= 0]))
    rows = rows[video.detections.frame_idx[links[rows]] == masks.frame_idx[rows]]
    mask_of = np.full(len(video.detections), -1)
    mask_of[links[rows]] = rows
    return np.where(np.bincount(links[rows], minlength=len(mask_of)) == 1, mask_of, -1)
