"""Made-up reviews, and working their page."""

from pathlib import Path

import cv2
import numpy as np
import sleap_io as sio
from support import labels, predicted, save

from earmark.io.cells import inert
from earmark.io.slp.read import read_slp
from earmark.io.timeline import stored_timelines
from earmark.progress import silent
from earmark.reviewing.findings import Doubt, Review
from earmark.reviewing.page import write_page

SKY, ORANGE = (0x56, 0xB4, 0xE9), (0xE6, 0x9F, 0x00)


def walkers(frames=120, track_names=("a", "b"), source=None, path="in.slp"):
    """Two animals that walk abreast, the first above the second."""
    tracks = [sio.Track(name) for name in track_names]
    rows = [
        [predicted(60 + t % 120, 60 + 50 * n, track) for n, track in enumerate(tracks)]
        for t in range(frames)
    ]
    save(project := labels(rows, source), path)
    return project


def doubt(frame, tracks=(0, 1), reach=3, rank=1, words="a & b", video=0):
    cells = (str(rank), "a.mp4", str(frame), inert(words), "crossing", "0.75")
    return Doubt(video, frame, frame - reach, frame + reach, tracks, "crossing", 0.75, cells)


def write(doubts, path="in.slp", clips=0, video_path=None, fingerprint="f1"):
    project = read_slp(Path(path))
    review = Review(project, stored_timelines(project, None), doubts, fingerprint)
    return write_page(Path("review"), review, clips, video_path, silent)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def stage(page):
    encoded = np.frombuffer(page.locator("#stage").screenshot(), np.uint8)
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def height_of(colour, page):
    return np.median(np.nonzero((stage(page) == colour).all(axis=-1))[0])
