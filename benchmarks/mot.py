"""The MOT trackers: whole processes beside sleap-nn, and the trackers alone beside pyxtrackers."""

import numpy as np
from measure import EARMARK, SLEAP_NN, call, header, process, row
from scenes import recording, saved

import earmark
from earmark.tracking.mot.params import APPEARANCE_TRACKERS
from earmark.tracking.registry import MOT_TRACKERS


def mot(folder):
    """sleap-nn runs only the first of the three command lines, which is its quickest."""
    for frames, animals in ((18_000, 4), (1_000, 100)):
        title = f"{frames:,} frames of {animals}"
        header(
            title, "Poses", "With `--max_tracks`", "Masks, with it", "sleap-nn", "Least speed-up"
        )
        for has_vectors in (False, True):
            sources = []
            for masks in (False, True):
                path = saved(folder, frames, animals, vector_length=128 * has_vectors, masks=masks)
                sources.append(path.rename(folder / f"{masks}.slp"))
            for name in MOT_TRACKERS:
                if (name in APPEARANCE_TRACKERS) == has_vectors:
                    _one_tracker(folder, name, animals, *sources)


def _one_tracker(folder, name, animals, poses, masks):
    command = ("predict", "-t", "--tracker", name, "-o", folder / "out.slp", "-i")
    cap = ("--max_tracks", animals)
    endings = ((poses,), (poses, *cap), (masks, *cap, "--features", "masks"))
    ours = [process(*EARMARK, *command, *ending, repeats=3).seconds for ending in endings]
    cells = [f"{seconds:.2f} s" for seconds in ours]
    if not SLEAP_NN:
        return row(f"`{name}`", *cells, "not run", "")
    theirs = process(SLEAP_NN, *command, poses).seconds
    return row(f"`{name}`", *cells, f"{theirs:.1f} s", f"{theirs / max(ours):.0f}x")


def scaling(folder):
    header("With `--max_tracks 4`", "18,000 frames", "180,000 frames", "Ratio")
    for name, more in (("ocsort", {}), ("botsort", {"vector_length": 128})):
        costs = []
        for frames in (18_000, 180_000):
            source = saved(folder, frames, 4, hiding=0.1, **more)
            flags = ("-t", "--tracker", name, "--max_tracks", 4, "-o", folder / "out.slp")
            costs.append(process(*EARMARK, "predict", "-i", source, *flags, repeats=3))
        row(f"`{name}`", *costs, f"{costs[1].seconds / costs[0].seconds:.1f}")


def alone(folder):
    import pyxtrackers

    peers = {
        "sort": lambda: pyxtrackers.Sort(max_age=30),
        "bytetrack": lambda: pyxtrackers.BYTETracker(track_thresh=0.5, match_thresh=0.8),
        "ocsort": lambda: pyxtrackers.OCSort(det_thresh=0.6),
    }
    header("Frames a second", "earmark", "pyxtrackers", "Speed-up")
    for frames, animals in ((50_000, 4), (2_000, 100), (50, 2_000)):
        poses = recording(frames, animals).detections
        for name, peer in peers.items():
            ours, theirs = _race(poses, name, peer)
            speeds = (f"{frames / seconds:,.0f}" for seconds in (ours, theirs))
            row(f"`{name}`, {animals:,} animals", *speeds, f"{theirs / ours:.1f}x")


def _race(poses, name, peer):
    """Seconds for each on the same boxes. Ours include the calibration."""
    corners = poses.boxes.reshape(-1, 2, 2)
    by_frame = np.split(np.column_stack([poses.boxes, poses.scores]), poses.offsets[1:-1])

    def ours():
        boxes = earmark.Detections(poses.frame_idx, corners, scores=poses.scores)
        return earmark.track_detections(boxes, earmark.TrackerConfig(tracker=name))

    def theirs():
        tracker = peer()
        return [tracker.update(boxes) for boxes in by_frame]

    return call(ours, 3), call(theirs, 3)
