"""The ways in that no other part times: beside sleap-nn, or else beside just reading the input."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import sleap_io
from exporting import READ
from measure import EARMARK, SLEAP_NN, header, process, row
from scenes import recording, saved

import earmark
from earmark.io.scenes import save_poses
from earmark.io.slp.create import Places, write_header, write_rows

ANIMALS = 3
CLIPS, CLIP = 1_000, 12  # videos in one file, and the frames of each
SHORT, LONG = 1_000, 20_000  # frames: in memory, and in files that sleap-nn does not read
BYTETRACK, OFFLINE = ("--tracker", "bytetrack"), ("--tracker", "offline", "--max_tracks", ANIMALS)
READ_BYTES = "import sys, pathlib; [p.read_bytes() for p in pathlib.Path(sys.argv[1]).iterdir()]"
READ_TEXT = "import sys, numpy; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1)"


def entries(folder):
    header("Job", "earmark", "Peer", "The peer is")
    _short_videos(folder)
    _masks_and_vectors(folder)
    _other_inputs(folder)
    _in_memory(folder)


def _short_videos(folder):
    source, truth, tracked = (folder / f"{name}.slp" for name in ("clips", "truth", "tracked"))
    scene, track = recording(CLIPS * CLIP, ANIMALS), ("predict", "-t", "-i", source, "-o", tracked)
    _save_clips(source, scene, scene.detections)
    _save_clips(truth, scene, scene.truth)
    _beside_sleap_nn(f"{CLIPS:,} videos of {CLIP} frames in one file, `classic`", *track)
    _beside_reading("The same, `pool`", source, *track, "--tracker", "pool", *OFFLINE[2:])
    _beside_reading("The same, `offline`", source, *track, *OFFLINE)
    _beside_sleap_nn("The same, `bytetrack`", *track, *BYTETRACK)
    earmark.predict(source, output_path=tracked, tracking=True, tracker="bytetrack")  # not theirs
    _beside_sleap_nn("Score them", "eval-tracking", "-g", truth, "-p", tracked)
    export = ("export", tracked, "-o", folder / "clips" / "out.h5")
    _beside_reading("Export them, an analysis file each", tracked, *export, repeats=1)


def _masks_and_vectors(folder):
    track = ("predict", "-t", "-i", folder / "in.slp", "-o", folder / "out.slp")
    saved(folder, SHORT, ANIMALS, masks=True)
    _beside_sleap_nn(f"{SHORT:,} frames of masks, `classic`", *track, "--features", "masks")
    source = saved(folder, LONG, ANIMALS, vector_length=128)
    _beside_reading(f"{LONG:,} frames with vectors, `offline`", source, *track, *OFFLINE)


def _other_inputs(folder):
    scene, table, yolo = recording(LONG, ANIMALS), folder / "in.csv", folder / "yolo"
    d = scene.detections.take(scene.detections.n_visible > 0)
    columns = np.column_stack([d.frame_idx, d.boxes, d.scores])
    np.savetxt(table, columns, "%g", ",", header="frame,x1,y1,x2,y2,score", comments="")
    yolo.mkdir()
    shares = np.column_stack([d.centres, d.boxes[:, 2:] - d.boxes[:, :2]]) / scene.scenario.arena
    boxes = np.column_stack([np.zeros(len(d)), shares, d.scores])
    for frame, own in zip(d.frames, np.split(boxes, d.offsets[1:-1]), strict=True):
        np.savetxt(yolo / f"tank_{frame}.txt", own, "%g")

    track = ("track", *BYTETRACK, "-o", folder / "out.parquet", "--overwrite", "-i")
    size = ("--image_size", f"{scene.scenario.arena},{scene.scenario.arena}")
    _beside_reading(f"A CSV table of {LONG:,} frames", table, *track, table, reader=READ_TEXT)
    _beside_reading("The same, as YOLO labels", yolo, *track, yolo, *size, reader=READ_BYTES)

    scene, source, truth = recording(SHORT, ANIMALS), folder / "in.slp", folder / "truth.slp"
    save_poses(source, scene, scene.detections)
    save_poses(truth, scene, scene.truth)
    job = f"`compare` every tracker on {SHORT:,} frames"
    _beside_reading(job, source, "compare", "-i", source, "-g", truth)


def _in_memory(folder):
    scene = recording(SHORT, ANIMALS)
    saved(folder, SHORT, ANIMALS, masks=True).rename(folder / "masks.slp")
    save_poses(poses := folder / "poses.slp", scene, scene.detections)
    save_poses(folder / "truth.slp", scene, scene.truth)
    _save_clips(folder / "clips.slp", scene, scene.detections)
    earmark.predict(poses, output_path=folder / "tracked.slp", tracking=True, tracker="bytetrack")

    ours = _calls(sys.executable, "earmark", folder)
    theirs = _calls(Path(SLEAP_NN).with_name("python"), "sleap_nn", folder) if SLEAP_NN else {}
    for job in ours:
        row(job, ours[job], theirs.get(job, "not run"), "sleap-nn")


def _calls(python, package, folder):
    command = [python, Path(__file__).with_name("calls.py"), package, folder]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    times = json.loads(output.splitlines()[-1])
    return {job: f"{1000 * seconds / SHORT:.3f} ms a frame" for job, seconds in times.items()}


def _save_clips(path, scene, poses):
    """Cut a recording into short videos, all in one labels file."""
    places = Places(*np.divmod(poses.frames, CLIP))
    videos = [sleap_io.Video(f"{n}.mp4", open_backend=False) for n in np.unique(places.videos)]
    write_header(path, videos, sleap_io.Skeleton(scene.node_names), poses.track_names)
    write_rows(path, places, poses, None)


def _beside_sleap_nn(job, *arguments):
    ours = process(*EARMARK, *arguments, repeats=3)
    row(job, ours, process(SLEAP_NN, *arguments) if SLEAP_NN else "not run", "sleap-nn")


def _beside_reading(job, source, *arguments, reader=READ, repeats=3):
    ours = process(*EARMARK, *arguments, repeats=repeats)
    row(job, ours, process(sys.executable, "-c", reader, source), "Only reading the input")
