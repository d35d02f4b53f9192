"""One file's poses or masks as they are scored: their names, corrections and coordinates."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.detections import NO_TRACK, Detections
from earmark.evaluation.notes import Notes
from earmark.geometry.neighbours import near_pairs
from earmark.project import MASK, POSE, UNSCORED, Project, Video, aligned_nodes

_SAME_MASK_PIXELS = 5.0  # sleap-io's limit between the box centres of a mask and its correction
_STRETCH_ROWS = 50_000  # about this many detections' coordinates are in memory at a time


def carrier_to_score(project: Project) -> str:
    """The one that was last tracked, or else that with more tracked detections, or the poses."""
    poses, masks = (sum((v.on(c).tracks >= 0).sum() for v in project.videos) for c in (POSE, MASK))
    return MASK if masks > poses and not (poses and project.tracked_carrier == POSE) else POSE


class Rows:
    """A project's detections on one carrier. Tracks of one name count as one."""

    def __init__(self, project: Project, carrier: str, is_found: bool = False) -> None:
        self._is_found = is_found  # it is the prediction, and not the truth
        self.project, self.carrier = project, POSE if project.is_text else carrier
        places: dict[str, int] = {}
        numbers = [places.setdefault(name, len(places)) for name in project.track_names]
        self.track_names, self._numbers = list(places), np.array([*numbers, UNSCORED, NO_TRACK])

    def table(self, video: Video) -> Detections:
        return video.on(self.carrier)

    def names(self, video: Video, notes: Notes) -> Ints:
        """Each row's place in `track_names`. One with no track takes that of its pose or masks."""
        if len(self.track_names) < len(self.project.track_names):
            used = np.union1d(video.detections.tracks, video.masks.tracks)
            if len(np.unique(self._numbers[used])) < len(used):
                notes.warn(f"Tracks of {self.project.path} that share a name count as one.")
        poses, masks = self._numbers[video.detections.tracks], self._numbers[video.masks.tracks]
        linked = np.flatnonzero(video.mask_poses >= 0)
        if self.carrier == MASK:
            linked = linked[masks[linked] == NO_TRACK]
            masks[linked] = poses[video.mask_poses[linked]]
            return masks
        if self._is_found and self.project.tracked_carrier == POSE:  # its masks' tracks are older
            return poses
        linked = linked[(masks[linked] != NO_TRACK) & (poses[video.mask_poses[linked]] == NO_TRACK)]
        owners = video.mask_poses[linked]
        poses[owners] = masks[linked]
        poses[owners[poses[owners] != masks[linked]]] = NO_TRACK  # its masks disagree
        return poses

    def is_replaced(self, video: Video, counts: Bools) -> Bools:
        """The predictions that a person corrected. Only a correction that `counts` replaces one."""
        if self.carrier == POSE:
            return _is_corrected(video.detections, counts)
        has_mask = np.isin(np.arange(len(video.detections)), video.mask_poses[counts])
        is_pose_corrected = np.append(_is_corrected(video.detections, has_mask), False)
        follows_pose = is_pose_corrected[video.mask_poses] & (video.masks.tracks == NO_TRACK)
        return follows_pose | _is_redrawn(video.masks, counts)

    def stretch(
        self, video: Video, rows: Ints, frames: Ints, tracks: Ints, nodes: list[str]
    ) -> Detections:
        """Some rows with their coordinates, which for poses are those of the given `nodes`."""
        table = self.table(video)
        if self.carrier == MASK:
            return table.take(rows, frames=frames, tracks=tracks)
        names, points = video.node_names[: table.n_nodes], table.points[rows]
        if video.read_points and len(rows):
            names, points = video.read_points(table.ids[rows])
        if names != nodes:
            every, (_, columns) = aligned_nodes([nodes, names])
            padded = np.full((len(rows), len(every), 2), np.nan)
            padded[:, columns] = points
            points = padded[:, : len(nodes)]
        return Detections(table.frame_idx[rows], points, frames=frames, tracks=tracks)


def stretches(
    frames: Ints, tables: Sequence[Detections], kept: Sequence[Bools]
) -> Iterator[tuple[Ints, list[Ints]]]:
    """Cut `frames` into runs. Yields each run with the rows that each table keeps in its span."""
    edges = np.array([np.append(np.searchsorted(d.frame_idx, frames), len(d)) for d in tables])
    starts = np.flatnonzero(np.diff(edges[:, :-1].sum(axis=0) // _STRETCH_ROWS, prepend=-1))
    for a, b in pairwise([*starts, len(frames)]):
        spans = zip(edges[:, a], edges[:, b], kept, strict=True)
        yield frames[a:b], [first + np.flatnonzero(k[first:stop]) for first, stop, k in spans]


def _is_corrected(poses: Detections, counts: Bools) -> Bools:
    """The predictions that a user instance links to, or shares a frame and a track with."""
    d, users = poses, poses.is_user & counts
    if d.is_user.all() or not users.any():
        return np.zeros(len(d), bool)
    slots = d.track_slots()
    shares_track = np.isin(slots, slots[users]) & (d.tracks != NO_TRACK)
    return (shares_track | np.isin(d.ids, d.corrects[users])) & ~d.is_user


def _is_redrawn(masks: Detections, counts: Bools) -> Bools:
    """The predicted masks that a user's mask links to, or lies on."""
    users = masks.take(masks.is_user & counts)
    reach = np.full(len(users), _SAME_MASK_PIXELS)
    centres, user_centres = (np.tile(d.points.mean(axis=1), 2) for d in (masks, users))
    user, other = near_pairs(users.offsets, user_centres, reach, masks.offsets, centres)
    is_redrawn = np.isin(masks.ids, users.corrects)
    is_redrawn[other[np.hypot(*(centres[other] - user_centres[user]).T[:2]) <= reach[user]]] = True
    return is_redrawn & ~masks.is_user
