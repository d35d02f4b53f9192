"""Exporting and rendering, beside sleap-io's commands and the cost of reading the input."""

import sys
from pathlib import Path

from measure import EARMARK, header, process, row
from scenes import recording

from earmark.io.scenes import save_poses, save_video

SIO = Path(sys.executable).with_name("sio")
READ = "import sys, pathlib, earmark.io.slp.read as r; r.read_slp(pathlib.Path(sys.argv[1]))"
RECODE = """
import sys, cv2, pathlib, earmark.io.movie as m
video = cv2.VideoCapture(sys.argv[1])
pictures = (video.read()[1] for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT))))
size = (int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(video.get(cv2.CAP_PROP_FRAME_WIDTH)))
m.write_movie(pathlib.Path(sys.argv[2]), pictures, [side + side % 2 for side in size], 30)
"""
PEER_FORMATS = {"h5": "analysis_h5", "nwb": "nwb", "csv": "csv", "parquet": None, "txt": None}


def exporting(folder):
    tracked = folder / "tracked.slp"
    header("Whole process", "earmark", "sleap-io", "Speed-up")
    for frames in (300, 108_000):
        scene, what = recording(frames, 4), f"{frames:,} frames of 4"
        save_poses(tracked, scene, scene.truth)
        row(f"Only read {what}", process(sys.executable, "-c", READ, tracked, repeats=3), "", "")
        for suffix, peer in PEER_FORMATS.items():
            ours = ("export", tracked, "-o", folder / f"ours.{suffix}", "--overwrite")
            theirs = peer and ("convert", tracked, "-o", folder / f"theirs.{suffix}", "--to", peer)
            if suffix == "nwb" and frames > 300:  # sleap-io would take minutes
                row("Export them as `.nwb`", process(*EARMARK, *ours, repeats=3), "not run", "")
            else:
                race(f"Export them as `.{suffix}`", ours, theirs)


def rendering(folder):
    """Of an hour's tracks too, only a clip is drawn."""
    tracked, video, output = (folder / name for name in ("tracked.slp", "in.mp4", "out.mp4"))
    scene = recording(600, 4)
    save_video(video, scene)
    header("Whole process", "earmark", "sleap-io", "Speed-up")
    recoding = process(sys.executable, "-c", RECODE, video, output, repeats=3)
    row(f"Only decode and encode 600 frames, {scene.scenario.arena} px square", recoding, "", "")
    ours = ("render", tracked, "-o", output, "--overwrite", "--frames", "0-599")
    theirs = ("render", tracked, "-o", folder / "theirs.mp4", "--start", 0, "--end", 600)
    for job, own in (("Render them", scene), ("The same, of an hour", recording(108_000, 4))):
        save_poses(tracked, own, own.truth, video)
        race(job, ours, (*theirs, "--trails", "--trail-length", 30))


def race(job, our_arguments, their_arguments):
    ours = process(*EARMARK, *our_arguments, repeats=3)
    if not their_arguments:
        return row(job, ours, "has none", "")
    theirs = process(SIO, *their_arguments)
    return row(job, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x")
