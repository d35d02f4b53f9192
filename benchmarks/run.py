"""Measure earmark beside its peers, and print the manual's tables.

    python benchmarks/run.py [PART ...]

The parts are the functions in `PARTS`. EARMARK_SLEAP_NN names sleap-nn's executable, and
EARMARK_DATA the outside data (see docs/development.md). What needs a missing one is left out.
EARMARK_SEED picks other scenes.
"""

import sys
import tempfile
from pathlib import Path

from batches import batches
from classic import classic
from entries import entries
from evaluation import evaluation
from exporting import exporting, rendering
from identity import identity
from inference import inference
from measure import COLUMNS, EARMARK, header, process, row, side_by_side
from mot import alone, mot, scaling
from offline import hours, offline
from pool import pool
from proofreading import proofreading, review
from scenes import saved

BYTETRACK = ("-t", "--tracker", "bytetrack")


def startup(folder):
    retrack = ("predict", "-i", saved(folder, 40, 4), *BYTETRACK, "-o", folder / "out.slp")
    header(*COLUMNS)
    side_by_side("`--help`", "--help")
    side_by_side("Retrack 40 frames", *retrack)
    first = process(*EARMARK, *retrack, NUMBA_CACHE_DIR=str(folder / "empty"))
    row("The same, as the first run after installing", first, "", "")


PARTS = (
    startup,
    classic,
    mot,
    scaling,
    alone,
    offline,
    hours,
    proofreading,
    review,
    identity,
    pool,
    inference,
    evaluation,
    batches,
    exporting,
    rendering,
    entries,
)

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
