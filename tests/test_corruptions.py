"""Damaged files end in a result or a short error. `python tests/corruptions.py 1000` tries more."""

import struct
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import labels, predicted, retrack, save

pytestmark = pytest.mark.usefixtures("here")


def test_a_sample_of_seeded_corruptions():
    pytest.importorskip("resource")
    command = [sys.executable, Path(__file__).with_name("corruptions.py"), "42"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    results, errors, _ = (int(part.split()[0]) for part in done.stdout.split(","))
    assert min(results, errors) > 5


@pytest.mark.parametrize(
    ("mark", "distance", "value", "cause"),
    [
        (b"GCOL", 16, bytes(16), "store of text"),  # HDF5 would never return
        (b"GCOL", 8, struct.pack("<Q", 2**40), "store of text"),
        (b"\0score\0", 57, b"\x77", "unknown kind of number"),  # the exponent's bias
        (b"tracking_score\0", 56, b"\xff", "unknown kind of number"),  # the first bit's place
    ],
)
def test_damage_that_hdf5_would_not_survive_is_refused(mark, distance, value, cause):
    save(labels([[predicted(0)]]), "first.slp")
    retrack("first.slp", "--min_hits", 1, output="in.slp")
    with h5py.File("in.slp", "r+") as file:
        file["sessions_json"].resize((1,))
        file["sessions_json"][0] = "{}"
    data = bytearray(Path("in.slp").read_bytes())
    for at in [at for at in range(len(data)) if data.startswith(mark, at)]:
        data[at + distance : at + distance + len(value)] = value
    Path("in.slp").write_bytes(data)
    assert cause in retrack(expect=1)


@pytest.mark.parametrize("name", ["pred_points", "tracks_json", "embeddings/vectors", "rois"])
def test_a_table_that_claims_more_than_it_holds_is_refused(name):
    save(labels([[predicted(0)]]))
    with h5py.File("in.slp", "r+") as file:
        file.pop(name, None)
        file.create_dataset(name, (10**8, 2), np.float32)
    assert "claims far more rows" in retrack(expect=1)
