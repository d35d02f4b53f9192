"""The recordings that the benchmarks share."""

import os

import h5py

from earmark.io.scenes import save_poses
from earmark.io.slp.tables import MASK_OWNER
from earmark.simulation.scene import Scenario, simulate

DATA = os.environ.get("EARMARK_DATA")
SEED = int(os.environ.get("EARMARK_SEED", 100))
FAULTS = {"hiding": 0.01, "misses": 0.01, "missing_nodes": 0.03, "merges": 0.3}


def recording(frames, animals, **more):
    return simulate(Scenario(frames=frames, animals=animals, nodes=13, **FAULTS | more), SEED)


def saved(folder, frames, animals, **more):
    """The path of a recording's detections. Vectors and masks are compressed, as by sleap-io."""
    scene, path = recording(frames, animals, **more), folder / "in.slp"
    save_poses(path, scene, scene.detections)
    with h5py.File(path, "r+") as file:
        if "masks" in file and "embeddings" in file:  # the vectors then belong to the masks
            file["embeddings/owner_type"][:] = MASK_OWNER
        for name in ("embeddings/vectors", "mask_rle"):
            if name in file:
                file.create_dataset(name, data=file.pop(name)[()], compression=1)
    return path
