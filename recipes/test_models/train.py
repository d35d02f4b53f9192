"""Train the tiny models in tests/models, or just those that are named.

    python recipes/test_models/train.py /path/to/venv/bin/sleap-nn [NAME ...]

Needs sleap-nn 0.3.5 in an environment of its own. The labels are the simulator's truth.
"""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from earmark.io.scenes import save_poses, save_video
from earmark.simulation.scene import Scenario, simulate

HERE = Path(__file__).resolve().parent
MODELS = HERE.parents[1] / "tests" / "models"
SPLITS = {"train": (101, 300), "val": (102, 16)}  # seed, frames

install = runpy.run_path(str(HERE.parent / "demo_model" / "train.py"))["install"]


def main(sleap_nn: str, *names: str) -> None:
    recipes = yaml.safe_load((HERE / "models.yaml").read_text())
    shared = recipes.pop("shared")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for split, (seed, frames) in SPLITS.items():
            film(folder, split, seed, frames)
        for name in names or recipes:
            config = merged(shared, recipes[name])
            config["trainer_config"]["run_name"] = name
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
            subprocess.run([sleap_nn, "train", "--config", "config.yaml"], cwd=folder, check=True)
            install(folder / "models" / name, MODELS / name)


def film(folder: Path, name: str, seed: int, frames: int) -> None:
    """Three beetles of different shades, so quick that no two frames are alike."""
    scenario = Scenario(
        frames=frames, animals=3, body=32.0, room=2.3, speed=0.3, masks=True, shades=100.0
    )
    scene = simulate(scenario, seed)
    scene = scene._replace(truth=scene.truth.replace(is_user=True))
    save_video(folder / f"{name}.mp4", scene, seed)
    save_poses(folder / f"{name}.slp", scene, scene.truth, Path(f"{name}.mp4"))


def merged(base: dict, changes: dict) -> dict:
    shared = {key for key in base.keys() & changes.keys() if isinstance(base[key], dict)}
    return base | changes | {key: merged(base[key], changes[key]) for key in shared}


if __name__ == "__main__":
    main(*sys.argv[1:])
