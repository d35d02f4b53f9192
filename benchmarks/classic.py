"""The classic tracker beside sleap-nn's."""

from pathlib import Path

import sleap_io
from measure import COLUMNS, header, side_by_side
from scenes import DATA, saved


def classic(folder):
    source, output = saved(folder, 18_000, 4), ("-o", folder / "out.slp")
    retrack = ("predict", "-i", source, "-t", *output)
    header(*COLUMNS)
    side_by_side("Classic, 18,000 frames of 4", *retrack)
    kalman = ("--use_kalman", "--tracking_target_instance_count", 4)
    side_by_side("The same in Kalman mode", *retrack, *kalman)
    if DATA:
        flies = _with_video(folder, Path(DATA))
        job = "Optical flow, 1,100 frames of 2"
        side_by_side(job, "predict", "-i", flies, "-t", "--use_flow", *output)


def _with_video(folder, data):
    """A copy of the two flies' predictions that says where their video is."""
    labels = sleap_io.load_slp(str(data / "labs/centered_pair.predictions.slp"), open_videos=False)
    labels.video.replace_filename(data.absolute() / "videos/centered_pair_small.mp4")
    sleap_io.save_slp(labels, str(folder / "flies.slp"), verbose=False)
    return folder / "flies.slp"
