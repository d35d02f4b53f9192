"""sleap-io's `Labels` in memory: reading them as a `Project`, and giving them new tracks."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import sleap_io

from earmark.arrays import Ints
from earmark.objects import tabulate
from earmark.project import MASK, POSE, Project, Video
from earmark.tracking.project import TrackedProject

_HOLDERS = {POSE: "instances", MASK: "masks"}  # a frame's attribute for each carrier
_OTHER_HOLDERS = ("rois", "bboxes", "centroids")


def project_of(labels: sleap_io.Labels) -> Project:
    """What `read_slp` would give for `labels`. Ids count through the frames as they are listed."""
    listed = {carrier: _listed(labels, carrier) for carrier in _HOLDERS}
    ids = {carrier: _numbered(objects) for carrier, objects in listed.items()}
    tracks = _tracks(labels)
    track_ids, names = _numbered(tracks), [str(track.name) for track in tracks]
    frames_of: dict[Any, list[Any]] = {video: [] for video in labels.videos}
    for frame in labels.labeled_frames:
        frames_of.setdefault(frame.video, []).append(frame)

    videos = []
    for video, frames in frames_of.items():
        frames.sort(key=lambda frame: frame.frame_idx)
        tables = {}
        for carrier, holder in _HOLDERS.items():
            objects = [one for frame in frames for one in getattr(frame, holder)]
            tables[carrier] = tabulate(
                [(frame.frame_idx, getattr(frame, holder)) for frame in frames],
                carrier,
                ids=_found(objects, ids[carrier]),
                corrects=_found(
                    [getattr(o, "from_predicted", None) for o in objects], ids[carrier]
                ),
                tracks=_found([one.track for one in objects], track_ids),
                track_scores=np.array([one.tracking_score for one in objects], float),
                track_names=names,
            )
        poses, masks = tables[POSE], tables[MASK]
        links = _found([mask.instance for mask in masks.objects], _numbered(poses.objects))
        videos.append(
            Video(*_source(video), poses.node_names, poses.detections, masks.detections, links)
        )
    return Project(Path("labels"), videos, names, dict(labels.provenance))


def give_tracks(labels: sleap_io.Labels, tracked: TrackedProject) -> dict[str, Any]:
    """Does what `store_tracks` does to a file. `tracked` is of `project_of(labels)`."""
    old, changes = _tracks(labels), list(tracked.changes())
    pool = defaultdict(sleap_io.Track, enumerate(old)) | {-1: None}
    listed = {carrier: _listed(labels, carrier) for carrier in _HOLDERS}
    for change in changes:
        carrier, columns = change.carrier, (change.table.ids, change.tracks, change.scores)
        for index, place, score in zip(*(column.tolist() for column in columns), strict=True):
            one = listed[carrier][index]
            one.track, one.tracking_score = pool[place], score
    _delete(labels, {listed[POSE][index] for index in tracked.removed()})
    in_use = _numbered(_in_use(labels))
    used = np.array(sorted(p for p, track in pool.items() if id(track) in in_use), np.int64)
    labels.tracks = [pool[place] for place in used]
    for place, name in zip(used, tracked.track_names(used), strict=True):
        if place >= len(old):
            pool[place].name = name
    labels.reindex()
    return tracked.record(used)


def _delete(labels: sleap_io.Labels, gone: set[Any]) -> None:
    """Take predictions out, and unlink whatever refers to them."""
    if not gone:
        return
    frames = labels.labeled_frames
    for frame in frames:
        frame.instances = [one for one in frame.instances if one not in gone]
        for one in frame.instances:
            if one.from_predicted in gone:
                one.from_predicted = None
    linked = [
        one for f in frames for name in ("masks", *_OTHER_HOLDERS) for one in getattr(f, name)
    ]
    linked += [one for f in frames for image in f.label_images for one in image.objects.values()]
    for one in (*linked, *labels.static_rois):
        if one.instance in gone:
            one.instance, one._instance_idx = None, -1  # sleap-io falls back on the latter
    for moment in (one for session in labels.sessions for one in session.frame_groups.values()):
        for views in (group.instance_by_camera for group in moment.instance_groups):
            for camera in [camera for camera, one in views.items() if one in gone]:
                del views[camera]


def _listed(labels: sleap_io.Labels, carrier: str) -> list[Any]:
    return [one for frame in labels.labeled_frames for one in getattr(frame, _HOLDERS[carrier])]


def _tracks(labels: sleap_io.Labels) -> list[Any]:
    """The listed tracks, and after them any that are in use without being listed."""
    return list({id(track): track for track in (*labels.tracks, *_in_use(labels))}.values())


def _in_use(labels: sleap_io.Labels) -> list[Any]:
    frames = labels.labeled_frames
    holders = (*_HOLDERS.values(), *_OTHER_HOLDERS)
    found = [one.track for frame in frames for name in holders for one in getattr(frame, name)]
    found += [roi.track for roi in labels.static_rois]
    found += [o.track for f in frames for image in f.label_images for o in image.objects.values()]
    found += [one for event in labels.events for one in (event.subject, event.target)]
    return [one for one in {id(t): t for t in found}.values() if isinstance(one, sleap_io.Track)]


def _numbered(objects: list[Any]) -> dict[int, int]:
    return {id(one): index for index, one in enumerate(objects)}


def _found(objects: list[Any], numbers: dict[int, int]) -> Ints:
    return np.array([numbers.get(id(one), -1) for one in objects], np.int64)


def _source(video: sleap_io.Video) -> tuple[str, str, str]:
    """A video's filename, dataset and source."""
    dataset = getattr(video.backend, "dataset", None) or video.backend_metadata.get("dataset")
    return str(video.filename), str(dataset or ""), str((video.source_video or video).filename)
