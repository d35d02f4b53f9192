"""Batches: what a second worker gains on long files, and what one process saves on short ones."""

import shlex
import shutil

from measure import EARMARK, SLEAP_NN, header, process, row
from offline import HOUR
from scenes import saved

LONG_FILES, SHORT_FILES = 12, 20
SHORT = 900  # frames: half a minute


def batches(folder):
    header(f"{LONG_FILES} files of an hour, 4 animals", "One worker", "Two workers", "Speed-up")
    study = _copies(folder, "long", HOUR, LONG_FILES)
    for tracker in ("offline", "bytetrack"):
        options = ("--tracker", tracker, "--max_tracks", 4)
        process(*EARMARK, "track", "-i", study / "0.slp", "-o", folder / "warm.slp", *options)
        one, two = (_batch(folder, study, *options, "--workers", n) for n in (1, 2))
        row(f"`{tracker}`", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}x")

    header(f"{SHORT_FILES} files of {SHORT} frames, ByteTrack", "Time", "Against the batch")
    study, options = _copies(folder, "short", SHORT, SHORT_FILES), ("--tracker", "bytetrack")
    times = {
        "`earmark batch`, two workers": _batch(folder, study, *options, "--workers", 2),
        "The same again, with all finished": process(
            *EARMARK, "batch", study, "-o", folder / "out", *options
        ).seconds,
        "`earmark batch`, one worker": _batch(folder, study, *options, "--workers", 1),
        "A shell loop of `earmark track`": _loop(folder, study, *EARMARK, "track", *options),
    }
    if SLEAP_NN:
        theirs = (SLEAP_NN, "predict", "-t", *options)
        times["A shell loop of `sleap-nn predict`"] = _loop(folder, study, *theirs)
    for way, seconds in times.items():
        row(way, f"{seconds:.1f} s", f"{seconds / next(iter(times.values())):.1f}x")


def _copies(folder, name, frames, count):
    source, study = saved(folder, frames, 4), folder / name
    study.mkdir()
    for number in range(count):
        shutil.copyfile(source, study / f"{number}.slp")
    return study


def _batch(folder, study, *options):
    """The median of three runs, each into an empty folder."""
    seconds = []
    for _ in range(3):
        shutil.rmtree(folder / "out", ignore_errors=True)
        seconds.append(process(*EARMARK, "batch", study, "-o", folder / "out", *options).seconds)
    return sorted(seconds)[1]


def _loop(folder, study, *command):
    script = f'for file in "$1"/*.slp; do {shlex.join(command)} -i "$file" -o "$2"; done'
    return process("sh", "-ec", script, "sh", study, folder / "looped.slp").seconds
