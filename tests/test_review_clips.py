"""The clips behind the review page."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import sleap_io as sio
from page_support import ORANGE, SKY, doubt, height_of, press, stage, walkers, write
from playwright.sync_api import expect
from support import labels, predicted, save

from earmark.io.slp.read import read_slp
from earmark.io.timeline import stored_timelines
from earmark.io.video import write_video
from earmark.reviewing.shots import Camera

PLACES, DARKEST = np.array([1, 9, 81]), np.array([16, 24, 32])


def test_a_long_doubt_has_a_short_clip_with_both_ends_and_the_cut_at_full_rate(here):
    walkers(5000)
    (timeline,) = stored_timelines(read_slp(Path("in.slp")), None)
    frames = Camera(timeline).shoot(doubt(2500, reach=2000)).frames.tolist()
    assert 40 <= len(frames) <= 60
    assert {*range(490, 505), 2499, 2500, *range(4495, 4510)} <= set(frames)


def numbered(frame):
    """A picture whose colour spells its number in base 9."""
    return np.full((192, 256, 3), DARKEST + 26 * (frame // PLACES % 9), np.uint8)


def number_on(tile):
    return int(np.round((tile[len(tile) // 2, tile.shape[1] // 2] - DARKEST) / 26) @ PLACES)


def clip_frames():
    """For each doubt, the numbers on its sheet's tiles."""
    data = re.search(
        r'type="application/json">(.*)</', Path("review/index.html").read_text("utf-8")
    )
    found = []
    for one in json.loads(data[1])["doubts"]:
        found.append([])
        if sheet := one["sheet"]:
            picture = cv2.imread(f"review/{sheet['name']}", cv2.IMREAD_COLOR_RGB)
            rows = np.split(picture, -(-len(sheet["pictures"]) // sheet["columns"]))
            tiles = [tile for row in rows for tile in np.split(row, sheet["columns"], axis=1)]
            found[-1] = [number_on(tile) for tile in tiles[: len(sheet["pictures"])]]
    return found


def filmed(frames=120):
    write_video(Path("a.mp4"), map(numbered, range(frames)), 30)
    walkers(frames)


def test_clips_show_their_own_frames_and_decode_no_others(here, monkeypatch):
    filmed(600)
    decoded, opener = [], cv2.VideoCapture

    class Counting:
        def __init__(self, path, backend=cv2.CAP_ANY, settings=()):
            self.capture, self.decodes = opener(path, backend, settings), not settings

        def __getattr__(self, name):
            decoded.extend([name] * (self.decodes and name in ("grab", "read")))
            return getattr(self.capture, name)

    monkeypatch.setattr(cv2, "VideoCapture", Counting)
    assert write([doubt(540), doubt(300), doubt(310), doubt(60)], clips=3) == 3
    assert clip_frames() == [*(list(range(f - 22, f + 23)) for f in (540, 300, 310)), []]
    shown = 45 + 55
    assert shown <= len(decoded) <= shown + 5  # opening the video reads its first frame


@pytest.mark.parametrize("is_embedded", [False, True])
def test_clips_come_from_images_and_embedded_frames(here, is_embedded):
    images = [f"{frame}.png" for frame in range(120)]
    for frame, image in enumerate(images):
        cv2.imwrite(image, numbered(frame)[..., ::-1])
    project, held = walkers(source=sio.Video.from_filename(images)), list(range(38, 83))
    if is_embedded:
        held = [frame for frame in held if frame % 10]
        save(project, "in.slp", embed=[(project.video, frame) for frame in held])
        for image in images:
            Path(image).unlink()
    assert write([doubt(60)], clips=1) == 1
    assert clip_frames() == [held]


def test_the_page_shows_each_frames_own_picture_and_survives_losing_it(visit):
    filmed()
    write([doubt(60)], clips=1)
    page = visit()
    press(page, "h", "c")
    for frame in (60, 61, 62):
        expect(page.locator("#frame")).to_contain_text(f"Frame {frame}")
        assert number_on(stage(page)) == frame
        press(page, "ArrowRight")
    shutil.rmtree("review/clips")
    expect(visit().locator("#note")).to_contain_text("the clips folder is missing")


def test_the_marks_lie_on_the_animals(visit):
    picture = np.zeros((600, 800, 3), np.uint8)
    picture[405:416, 595:606] = (255, 0, 0)
    write_video(Path("a.mp4"), [picture] * 4, 30)
    track, head = sio.Track("a"), sio.Skeleton(["head"])
    places = [(80, 95), (580, 405), (580, 405), (700, 500)]
    save(labels([[predicted(x, y, track, head)] for x, y in places]))
    write([doubt(2, (0,))], clips=1)
    page = visit()
    press(page, "c")
    marked = stage(page)
    press(page, "h")
    spot = np.argwhere(stage(page).astype(int) @ (1, -1, -1) > 100).mean(axis=0)
    y, x = spot.round().astype(int)
    assert (marked[y - 2 : y + 3, x - 2 : x + 3] == SKY).all()


@pytest.mark.parametrize("fault", ["missing", "damaged", "another size", "short"])
def test_without_its_video_a_doubt_shows_paths(visit, caplog, fault):
    write_video(Path("a.mp4"), map(numbered, range(120)), 30)
    walkers(source=sio.Video.from_filename("a.mp4"))
    Path("moved").mkdir()
    Path("a.mp4").rename("moved/a.mp4")
    if fault == "damaged":
        Path("a.mp4").write_text("no video")
    elif fault == "another size":
        write_video(Path("a.mp4"), [numbered(0)[:96]] * 120, 30)
    elif fault == "short":
        write_video(Path("a.mp4"), [numbered(0)] * 5, 30)
    assert write([doubt(60), doubt(30)], clips=2) == 0
    assert caplog.text.count("--video_path") == 1
    page = visit()
    expect(page.locator("#note")).to_have_text("Paths only")
    assert height_of(SKY, page) < height_of(ORANGE, page)
    assert write([doubt(60), doubt(30)], clips=2, video_path=Path("moved")) == 2


def test_a_new_review_removes_only_the_old_clips(here):
    filmed()
    write([doubt(60), doubt(30)], clips=2)
    theirs = [
        Path("review", name) for name in ("answers.csv", "clips/1.jpg", "clips/earmark-a.jpg")
    ]
    for path in theirs:
        path.write_text("mine")
    write([doubt(90)], clips=1)
    assert clip_frames() == [list(range(68, 113))]
    assert len(list(Path("review/clips").iterdir())) == 3
    assert [path.read_text() for path in theirs] == ["mine"] * 3


def test_without_clips_no_video_library_is_imported(here):
    walkers()
    command = [sys.executable, "-X", "importtime", "-m", "earmark", "review", "in.slp"]
    said = subprocess.run([*command, "--clips", "0"], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in said.stderr.splitlines()}
    assert "earmark.reviewing.page" in imported
    assert not imported & {"cv2", "sleap_io"}
