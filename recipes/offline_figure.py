"""Draw the figure of docs/offline.md from the tracker's real answer. Needs matplotlib.

python recipes/offline_figure.py docs/offline.svg
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import earmark

FRAMES = 190
MERGED = 14  # pixels within which the detector sees two animals as one
GREY, COLOURS = "#999999", ("#0072b2", "#d55e00")


def recording():
    """Two animals pass head-on, and later rest together. One briefly has a reflection."""
    rng, frames = np.random.default_rng(0), np.arange(FRAMES)
    apart = np.interp(frames, [0, 60, 85, 125, 140, FRAMES], [-90, 90, 90, 0, 0, 100])
    apart = np.convolve(np.pad(apart, 4, "reflect", reflect_type="odd"), np.ones(9) / 9, "valid")
    paths, is_merged = 150 + np.stack([apart, -0.8 * apart]), abs(apart) < MERGED / 2
    one, other = np.where(is_merged, paths.mean(0), paths[0]), np.where(is_merged, np.nan, paths[1])
    reflection = np.where(abs(frames - 75) < 10, 510 - paths[0], np.nan)
    x = np.column_stack([one, other, reflection])
    frame, which = np.nonzero(np.isfinite(x))
    points = np.column_stack([x[frame, which], 0 * frame]) + rng.normal(0, 0.7, (len(frame), 2))
    return earmark.Detections(frame, points[:, None], scores=np.where(which == 2, 0.5, 0.9))


def draw(path):
    plt.rcParams |= {"svg.hashsalt": "earmark", "svg.fonttype": "none", "font.size": 10}
    d = recording()
    result = earmark.track_detections(d, earmark.TrackerConfig(tracker="offline", max_tracks=2))
    figure, (given, found) = plt.subplots(2, figsize=(8, 5.5), sharex=True, layout="constrained")
    frames, x = d.frame_idx, d.points[:, 0, 0]

    given.set_title("The detections", loc="left")
    given.plot(frames, x, ".", color=GREY, markersize=4)
    for start, stop, side, label in ((14, 28, -1, "past"), (46, 32, 1, "future")):
        tail, tip = ((frame, 150 + 3 * (frame - 30) + 36 * side) for frame in (start, stop))
        given.annotate(label, tip, tail, ha="center", arrowprops={"arrowstyle": "->"})
    given.text(38, 146, "a pass, seen as one animal")
    given.text(133, 185, "a rest together", ha="center")
    given.text(87, 267, "a reflection")

    found.set_title("The tracks, with --max_tracks 2", loc="left")
    for track, colour in enumerate((GREY, *COLOURS), -1):
        found.plot(*(v[result.ids == track] for v in (frames, x)), ".", color=colour, markersize=4)
    for first, last, *_, confidence in result.doubts.tolist():
        found.axvspan(first, last, color="#f0e442", alpha=0.3, linewidth=0)
        found.text((first + last) / 2, 225, f"doubt\n{confidence:.2f}", ha="center")
    found.text(87, 267, "untracked")
    found.set_xlabel("frame")
    for panel in (given, found):
        panel.set_ylabel("position (pixels)")
        panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    draw(sys.argv[1])
