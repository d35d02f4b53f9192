"""Simulated videos for the models in tests/models, and for the demo's."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import sleap_io as sio
from support import cli, save

from earmark.io.scenes import save_poses, save_video
from earmark.io.video import VideoFile
from earmark.simulation.scene import Scenario, simulate

FIXTURES = Path(__file__).parent / "models"
BOTTOM_UP, EMBEDDING = FIXTURES / "bottomup", FIXTURES / "embedding"
MASKS, CROP_MASKS = FIXTURES / "bottomup_segmentation", FIXTURES / "centered_instance_segmentation"
UNFITTED = ("--max_height", 128, "--max_width", 128)  # for the demo's models, on these videos
PAUSING = [40 * n for n in (*range(10), *range(10, 40, 3))]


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


def numbered_video(times, name="n.mp4"):
    """Frame n is of the grey level 4 * (n % 60), and is shown at `times[n]` milliseconds."""
    with av.open(name, "w") as file:
        stream = file.add_stream("libx264", rate=25, width=32, height=32, options={"crf": "5"})
        stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        for number, time in enumerate(times):
            picture = np.full((32, 32, 3), 4 * (number % 60), np.uint8)
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts = time
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return VideoFile(Path(name))


def two_videos():
    """v and a new w. On w, 1 and 2 are labelled, 3 is predicted, and 2 and 5 suggested."""
    film(name="w", seed=8)
    first, second = (sio.load_slp(f"{name}.slp") for name in "vw")
    frames = [first[0], second[1], second[2], second[3]]
    for frame in frames:
        kind = sio.PredictedInstance if frame.frame_idx == 3 else sio.Instance
        frame.instances, frame.masks = [kind.from_numpy(frame[0].numpy(), first.skeleton)], []
    suggestions = [sio.SuggestionFrame(second.video, number) for number in (2, 5)]
    save(sio.Labels(frames, suggestions=suggestions), "project.slp")
    return "project.slp"


def packaged(project):
    sio.load_slp(project).save("in.pkg.slp", embed="all", verbose=False)
    return "in.pkg.slp"
