"""The demo's files and the commands that work on them."""

from pathlib import Path

from earmark.demo.scenario import SEED, WITH_HIDING
from earmark.errors import UsageError
from earmark.io.safe import check_writable, replacing
from earmark.io.scenes import save_poses, save_video
from earmark.simulation.scene import simulate

MODELS = Path(__file__).parent / "models"

_FILES = ("beetles.mp4", "truth.slp", "tracked.slp", "metrics.json", "review")


def free_folder(wanted: Path | None) -> Path:
    """A folder in which the demo replaces nothing."""
    if wanted is not None:
        if taken := [wanted / name for name in _FILES if (wanted / name).exists()]:
            raise UsageError(f"{taken[0]} exists. Name another folder with -o.")
        return wanted
    folder, number = Path("earmark-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"earmark-demo-{number}")
    return folder


def prepare(folder: Path) -> list[list[str]]:
    """Write the video and its true poses. Returns the commands that track, score and review it."""
    video, truth, tracked, metrics, review = (folder / name for name in _FILES)
    check_writable(video)
    scene = simulate(WITH_HIDING, SEED)
    with replacing(video) as draft:
        save_video(draft, scene, SEED)
    with replacing(truth) as draft:
        save_poses(draft, scene, scene.truth, video.absolute())
    models = ("-m", MODELS / "centroid", "-m", MODELS / "centered_instance")
    tracking = ("-t", "--tracker", "offline", "--max_tracks", WITH_HIDING.animals)
    commands = [
        ["predict", "-i", video, *models, *tracking, "-o", tracked],
        ["eval-tracking", "-g", truth, "-p", tracked, "-s", metrics],
        ["review", tracked, "-o", review],
    ]
    return [[str(word) for word in command] for command in commands]
