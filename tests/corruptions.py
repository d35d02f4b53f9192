"""Runs commands on damaged copies of earmark's own files, under caps on memory and time.

    python tests/corruptions.py 1000        the seeds 0 to 999
    python tests/corruptions.py 417 418     just one

Each must end in a result or in a short error. Any other end is printed, and the exit code is 1.
"""

import functools
import multiprocessing
import os
import random
import resource
import shutil
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import chdir
from pathlib import Path

# Each thread reserves address space, so the cap would otherwise depend on the number of cores.
os.environ |= {"OMP_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

import damage
import sleap_io as sio
from click.testing import CliRunner
from support import cli, load, rough_scene, save, save_scene

from earmark.cli.main import main
from earmark.io.slp.read import read_slp
from earmark.tracking.mot.params import APPEARANCE_TRACKERS
from earmark.tracking.registry import TRACKERS

MEMORY_BYTES, CPU_SECONDS, LONGEST_ERROR = 4 * 2**30, 30, 1000
RESULT, REFUSAL = 0, 10  # a case's exit codes

OFFLINE = ("--tracker", "offline", "--max_tracks", 3)
TRACK = "track -i {} -o out.slp --max_tracks 3 --tracker "
RETRACK = [TRACK + name for name in TRACKERS if name not in APPEARANCE_TRACKERS]
SCORE = ["eval-tracking -g {} -p tracked.slp", "eval-tracking -g truth.slp -p {} -s out.json"]
AUDIT = ["audit {} --review review.csv --fps 30 --event_log out.csv"]
ON_LABELS = [
    *(TRACK + name for name in TRACKERS),
    *SCORE,
    *AUDIT,
    "track -i {} -o out.slp --features masks",
    "track -i {} -o out.slp --features masks --tracker bytetrack",
    "track -i {} -o out.slp --features embeddings",
    "track -i {} -o out.slp --frames 2-8 --max_instances 2 --no_empty_frames",
    "track -i {} -o out.parquet",
    "track -i {} -o out.txt",
    "eval-tracking -g {} -p tracked.slp --carrier mask",
    "review {} -o out --clips 0 --suggestions out.slp",
    "review {} -o out --clips 0 --max_tracks 3",
    "fix {} answers.csv -o out.slp",
    "export {} -o out.h5 -o out.csv -o out.txt --fill_gaps 2",
    "compare -i {} -g truth.slp --config options.yaml",
]
ON_TABLES = [damage.of_values, damage.of_structure]
ON_TEXT = [damage.of_bytes, damage.of_text, damage.of_text]

# A file, the ways to damage it, and the commands to try. Each takes its turn.
CASES = [
    *(
        ("tracked.slp", [way], ON_LABELS)
        for way in (damage.of_bytes, damage.of_headers, damage.of_json, *ON_TABLES * 2)
    ),
    ("tidy.csv", ON_TEXT, RETRACK + AUDIT),
    ("tidy.parquet", [damage.of_bytes, damage.of_parquet], RETRACK + AUDIT),
    ("boxes.txt", ON_TEXT, RETRACK + ["eval-tracking -g {} -p boxes.txt"] * 5),
    ("yolo/clip_2.txt", ON_TEXT, [f"{command} --image_size 640,480" for command in RETRACK]),
    ("review.csv", ON_TEXT, ["audit tracked.slp --review {} -s out.json"]),
    ("answers.csv", ON_TEXT, ["fix tracked.slp {} -o out.slp"]),
    ("options.yaml", ON_TEXT, ["track -i tracked.slp -o out.slp --config {}"]),
    ("classic.yaml", ON_TEXT, ["track -i tracked.slp -o out.slp --config {}"]),
]

TEXTS = {
    "review.csv": "run_name;frame_start;frame_end;fish_ids;error_type;what_went_wrong\n"
    "a;2;5;1,2;crossing;swapped\na;7;9;2;occlusion_recovery;\n",
    "answers.csv": "frame,tracks,answer\n6,track_0 & track_1,swap\n9,ann & track_0,keep\n",
    "options.yaml": "tracker: botsort\nmax_tracks: 3\ntrack_buffer: 20\nmin_hits: 2\nframes: 0-9\n"
    "mot_param:\n  body_size: 40\n  box_padding: 0.2\n  gallery_size: 5\n",
    "classic.yaml": "tracking_window_size: 4\noks_stddev: 0.1\nmax_instances: 3\nfps: 30\n"
    "output_format: [slp, csv]\nfilter_min_centroid_distance: 2\n"
    "post_connect_single_breaks: true\n",
} | {
    f"yolo/clip_{t}.txt": f"0 0.2{t} 0.3 0.1 0.1 0.9\n0 0.7 0.6{t} 0.1 0.2 0.8\n" for t in (1, 2, 3)
}


def make_originals():
    """tracked.slp has poses, masks, vectors, doubts, and a person's name, correction and answer."""
    save_scene(rough_scene(0, frames=12, masks=True, hiding=0, vector_length=8), Path())
    project = load("in.slp")
    for frame, track in ((project[1], sio.Track("ann")), (project[4], None)):
        old = frame.instances[0]
        new = sio.Instance.from_numpy(old.numpy() + 1, old.skeleton, track, from_predicted=old)
        frame.instances.append(new)
    project.update()
    save(project, save_embedding_vectors=True)
    for output in ("tracked.slp", "tidy.csv", "tidy.parquet", "boxes.txt"):
        cli("track", "-i", "in.slp", "-o", output, "--max_tracks", 3)
    Path("yolo").mkdir()
    for name, text in TEXTS.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("first.csv").write_text("frame,tracks,answer\n3,track_0 & track_1,keep\n")
    cli("fix", "tracked.slp", "first.csv", "-o", "fixed.slp")
    cli("track", "-i", "fixed.slp", "-o", "tracked.slp", "--overwrite", *OFFLINE)


def clear_outputs():
    for path in Path().glob("out*"):
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


@functools.cache
def rehearse(command):
    """The command works on the sound file. That also keeps compiling out of the time cap."""
    cli(*command.split())
    clear_outputs()


def attempt(command):
    """Ends its process, as the caps need one of their own."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    warnings.simplefilter("error", RuntimeWarning)  # NumPy's, which show a line of source
    done = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert not list(Path().glob(".earmark-*")), "a draft was left"
    if done.exit_code:
        error = done.output[done.output.index("Error: ") :]
        assert len(error) < LONGEST_ERROR, error[:LONGEST_ERROR]
        assert "computer" not in error, "only the cap stopped it"
        assert not any(map(Path.is_file, (*Path().glob("out*"), *Path().glob("out/*")))), (
            f"there is an output despite {error}"
        )
        sys.exit(REFUSAL)
    if Path("out.slp").exists():
        read_slp(Path("out.slp"), with_vectors=False)  # damage that no step read passes through


def run_case(seed):
    rng, (name, ways, commands) = random.Random(seed), CASES[seed % len(CASES)]
    way, command, source = rng.choice(ways), rng.choice(commands), Path(name).parts[0]
    rehearse(command.format(source))
    shutil.rmtree("damaged", ignore_errors=True)
    Path("damaged").mkdir()
    (shutil.copytree if source != name else shutil.copy)(source, f"damaged/{source}")
    way(Path("damaged", name), rng)
    command = command.format(f"damaged/{source}")
    process = multiprocessing.get_context("fork").Process(target=attempt, args=(command,))
    process.start()
    process.join()
    clear_outputs()
    if process.exitcode not in (RESULT, REFUSAL):
        print(f"Seed {seed}, {way.__name__}, exit {process.exitcode}: {command}", flush=True)
    return {RESULT: "results", REFUSAL: "short errors"}.get(process.exitcode, "faults")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_originals()
        ends = Counter(map(run_case, range(*map(int, sys.argv[1:]))))
    print(", ".join(f"{ends[end]} {end}" for end in ("results", "short errors", "faults")))
    sys.exit(ends["faults"] > 0)
