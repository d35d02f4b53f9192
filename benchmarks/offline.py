"""The whole-video tracker's speed, and each kind of tracker on long recordings."""

from measure import EARMARK, SLEAP_NN, header, process, row
from scenes import saved

HOUR = 108_000  # frames


def hours(folder):
    header("With `--max_tracks 4`", "An hour", "Ten hours", "Ratio of time", "Ratio of memory")
    sources = [saved(folder, n * HOUR, 4).rename(folder / f"{n}.slp") for n in (1, 10)]
    for tracker in ("classic", "bytetrack", "ocsort", "pool", "offline"):
        flags = ("-o", folder / "out.slp", "--tracker", tracker, "--max_tracks", 4)
        one = process(*EARMARK, "track", "-i", sources[0], *flags, repeats=3)
        ten = process(*EARMARK, "track", "-i", sources[1], *flags)
        row(f"`{tracker}`", one, ten, *(f"{b / a:.1f}" for a, b in zip(one, ten, strict=True)))


def offline(folder):
    header("Whole process", "earmark's offline", "sleap-nn's ByteTrack", "Speed-up")
    for job, frames, animals, repeats in (
        ("An hour of 4 animals", HOUR, 4, 3),
        ("10,000 frames of 100 animals", 10_000, 100, 1),
    ):
        source = saved(folder, frames, animals)
        retrack = ("predict", "-i", source, "-o", folder / "out.slp", "-t", "--tracker")
        ours = process(*EARMARK, *retrack, "offline", "--max_tracks", animals, repeats=repeats)
        if SLEAP_NN and frames == HOUR:
            theirs = process(SLEAP_NN, *retrack, "bytetrack")
            row(job, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}x")
        else:
            row(job, ours, "not run", "")
    source = saved(folder, 40, 4)
    retrack = ("predict", "-i", source, "-o", folder / "out.slp", "-t", "--tracker", "offline")
    row("40 frames", process(*EARMARK, *retrack, repeats=3), "not run", "")
    first = process(*EARMARK, *retrack, NUMBA_CACHE_DIR=str(folder / "empty"))
    row("The same, as the first run after installing", first, "not run", "")
