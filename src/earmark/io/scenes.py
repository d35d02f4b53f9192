"""Simulated scenes as files."""

from pathlib import Path

import sleap_io

from earmark.detections import Detections
from earmark.io.slp.create import create_slp
from earmark.io.video import video_reference, write_video
from earmark.simulation.drawing import draw
from earmark.simulation.scene import Scene

_FPS = 30.0


def save_video(path: Path, scene: Scene, seed: int = 0) -> None:
    write_video(path, draw(scene, seed), _FPS)


def save_poses(path: Path, scene: Scene, poses: Detections, video: Path = Path("sim.mp4")) -> None:
    """Write `scene.truth` or `scene.detections` as a labels file that refers to `video`."""
    s = scene.scenario
    outlines = scene.true_masks if poses is scene.truth else scene.masks
    create_slp(
        path,
        poses,
        sleap_io.Skeleton(nodes=list(scene.node_names), edges=list(scene.edges), name="beetle"),
        video_reference(video, (s.frames, s.arena, s.arena, 1), _FPS),
        outlines.masks.take(poses.ids) if outlines and outlines.masks else None,
    )
