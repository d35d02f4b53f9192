"""Train the demo's top-down model, and put it in the package.

    python recipes/demo_model/train.py /path/to/venv/bin/sleap-nn

Needs sleap-nn 0.3.5 in an environment of its own. The labels are the simulator's true poses.
"""

import dataclasses
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from earmark.demo.scenario import SCENARIO, SEED
from earmark.io.scenes import save_poses, save_video
from earmark.simulation.scene import simulate

HERE = Path(__file__).resolve().parent
MODELS = HERE.parents[1] / "src" / "earmark" / "demo" / "models"

SPLITS = {"train": (SEED + 1, 4000), "val": (SEED + 2, 400)}  # seed, frames
EVERY = 10  # neighbouring frames teach nothing new
BOUNCES = 0.7  # fewer than in the demo, so that the model sees beetles touch
KEPT = ("epoch", "global_step", "pytorch-lightning_version", "state_dict")


def main(sleap_nn: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for split, (seed, frames) in SPLITS.items():
            scene = simulate(dataclasses.replace(SCENARIO, frames=frames, bounces=BOUNCES), seed)
            truth = scene.truth
            labels = truth.take(truth.frame_idx % EVERY == 0, is_user=True, frames=(), ids=None)
            save_video(folder / f"{split}.mp4", scene, seed)
            save_poses(folder / f"{split}.slp", scene, labels, Path(f"{split}.mp4"))
        for stage in ("centroid", "centered_instance"):
            shutil.copy(HERE / f"{stage}.yaml", folder)
            subprocess.run([sleap_nn, "train", "--config", f"{stage}.yaml"], cwd=folder, check=True)
            install(folder / "models" / stage, MODELS / stage)


def install(trained: Path, bundled: Path) -> None:
    """Copy a model folder, less the optimiser's state, which is two thirds of its size."""
    bundled.mkdir(parents=True, exist_ok=True)
    shutil.copy(trained / "training_config.yaml", bundled)
    checkpoint = torch.load(trained / "best.ckpt", weights_only=True)
    torch.save({key: checkpoint[key] for key in KEPT}, bundled / "best.ckpt")


if __name__ == "__main__":
    main(sys.argv[1])
