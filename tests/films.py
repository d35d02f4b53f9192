"""Simulated videos for the models in tests/models, and for the demo's."""

from pathlib import Path

import numpy as np
from support import cli

from earmark.io.scenes import save_poses, save_video
from earmark.simulation.scene import Scenario, simulate

FIXTURES = Path(__file__).parent / "models"
BOTTOM_UP, EMBEDDING = FIXTURES / "bottomup", FIXTURES / "embedding"
MASKS, CROP_MASKS = FIXTURES / "bottomup_segmentation", FIXTURES / "centered_instance_segmentation"
UNFITTED = ("--max_height", 128, "--max_width", 128)  # for the demo's models, on these videos


def film(frames=8, seed=7, name="v", **changes):
    """Three beetles of different shades, as `name`.mp4, and labelled in `name`.slp."""
    settings = {"animals": 3, "body": 32.0, "room": 2.3, "bounces": 1.0, "shades": 100.0}
    scene = simulate(Scenario(frames=frames, masks=True, **settings | changes), seed)
    scene = scene._replace(truth=scene.truth.replace(is_user=True))
    save_video(Path(f"{name}.mp4"), scene, seed)
    save_poses(Path(f"{name}.slp"), scene, scene.truth, Path(f"{name}.mp4").absolute())
    return scene


def run(models, *flags, source="v.mp4", output="out.slp", expect=0):
    given = [word for model in models for word in ("-m", model)]
    named = ("-o", output) if output else ()
    return cli("predict", "-i", source, *given, *named, *flags, expect=expect)


def errors(found, truth):
    """For each true pose, the mean distance to the closest pose on its frame."""
    distances = np.linalg.norm(truth.points[:, None] - found.points, axis=-1).mean(-1)
    same_frame = truth.frame_idx[:, None] == found.frame_idx
    return np.where(same_frame & ~np.isnan(distances), distances, np.inf).min(1)
