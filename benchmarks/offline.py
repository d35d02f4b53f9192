"""The whole-video tracker's speed."""

from measure import EARMARK, SLEAP_NN, header, process, row
from scenes import saved

HOUR = 108_000  # frames


def offline(folder):
    header("Whole process", "earmark's offline", "sleap-nn's ByteTrack", "Speed-up")
    for job, frames, animals, repeats in (
        ("An hour of 4 animals", HOUR, 4, 3),
        ("Ten hours of 4 animals", 10 * HOUR, 4, 1),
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
