"""Scoring: whole processes beside sleap-nn, and the metrics alone beside motrics."""

import numpy as np
from measure import COLUMNS, EARMARK, call, header, process, row, side_by_side
from scenes import recording

import earmark
from earmark.evaluation import box_sequence, score_sequences
from earmark.io.scenes import save_poses


def evaluation(folder):
    truth, tracked = folder / "truth.slp", folder / "tracked.slp"
    command = ("eval-tracking", "-g", truth, "-p", tracked)
    header(*COLUMNS)
    for frames, animals in ((18_000, 4), (200, 100)):
        scene, found = tracked_recording(frames, animals)
        save_poses(truth, scene, scene.truth)
        save_poses(tracked, scene, found)
        side_by_side(f"Score {frames:,} frames of {animals}", *command)

    # The same 200 frames over and over, each time with new tracks.
    scene, found = tracked_recording(200, 4)
    save_poses(truth, scene, repeated(scene.truth, 5_000, new_tracks=False))
    save_poses(tracked, scene, found := repeated(found, 5_000, new_tracks=True))
    job = f"Score 1,000,000 frames of 4, on {len(found.track_names):,} tracks"
    row(job, process(*EARMARK, *command), "not run", "")

    header("Frames a second", "earmark", "motrics", "Speed-up")
    for frames, animals in ((18_000, 4), (1_000, 100), (20, 2_000)):
        scene, found = tracked_recording(frames, animals)
        ours, theirs = race(scene.truth, found.take(found.tracks >= 0))
        speeds = (f"{frames / seconds:,.0f}" for seconds in (ours, theirs))
        row(f"{animals:,} animals", *speeds, f"{theirs / ours:.1f}x")


def tracked_recording(frames, animals):
    """A scene, and its detections as ByteTrack tracks them."""
    scene = recording(frames, animals)
    ids = earmark.track_detections(scene.detections, earmark.TrackerConfig(tracker="bytetrack")).ids
    return scene, scene.detections.replace(tracks=ids, track_names=numbered(ids))


def repeated(d, times, new_tracks):
    rounds, rows = np.divmod(np.arange(times * len(d)), len(d))
    tracks = d.tracks[rows]
    if new_tracks:
        tracks = np.where(tracks < 0, -1, tracks + rounds * len(d.track_names))
    frame_idx = d.frame_idx[rows] + rounds * len(d.frames)
    return d.take(rows, frame_idx=frame_idx, ids=None, tracks=tracks, track_names=numbered(tracks))


def numbered(tracks):
    return [f"track_{number}" for number in range(tracks.max() + 1)]


def race(truth, found):
    """Seconds for CLEAR, IDF1 and HOTA from the same boxes, overlaps included."""
    import motrics

    def by_frame(d):
        """Lists of tuples are motrics' quickest input."""
        ids, boxes = (np.split(column, d.offsets[1:-1]) for column in (d.tracks, d.boxes))
        tuples = [list(map(tuple, frame.tolist())) for frame in boxes]
        return motrics.Frames([frame.tolist() for frame in ids], tuples)

    columns = [(d.frame_idx, d.boxes.reshape(-1, 2, 2), d.tracks) for d in (truth, found)]
    frames = by_frame(truth), by_frame(found)

    def ours():
        boxes = (earmark.Detections(t, corners, tracks=ids) for t, corners, ids in columns)
        return score_sequences(box_sequence(*boxes))

    def theirs():
        return motrics.evaluate(*frames)

    assert abs(ours()["hota"] - theirs().hota.hota) < 1e-6
    return call(ours), call(theirs)
