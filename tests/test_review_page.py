"""The review page in a real browser, and the clips behind it."""

import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import sleap_io as sio
from playwright.sync_api import expect, sync_playwright
from support import cli, labels, load, names, predicted, save, video

from earmark.detections import Detections
from earmark.io.cells import inert
from earmark.io.slp.read import read_slp
from earmark.io.timeline import Timeline, stored_timelines
from earmark.io.video import write_video
from earmark.progress import silent
from earmark.project import Project
from earmark.reviewing.findings import Doubt, Review
from earmark.reviewing.page import write_page
from earmark.reviewing.shots import Camera

QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
HEADER = ["rank", "video", "frame", "tracks", "reason", "confidence", "answer", "fingerprint"]
PLACES, DARKEST = np.array([1, 9, 81]), np.array([16, 24, 32])
SKY, ORANGE = (0x56, 0xB4, 0xE9), (0xE6, 0x9F, 0x00)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, here):
    """Opens a folder's page. It may raise no error, and ask for nothing outside that folder."""
    context = browser.new_context(viewport={"width": 1366, "height": 650}, offline=True)
    errors, asked = [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
    context.on("request", lambda request: asked.append(request.url))

    def opened(folder="review"):
        page = context.new_page()
        page.goto((here / folder / "index.html").as_uri())
        return page

    yield opened
    context.close()
    assert not errors
    assert all(url.startswith(here.as_uri()) for url in asked)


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


def write_tables(tables, doubts):
    project = Project(Path("in.slp"), [], list(tables[0].track_names), {})
    timelines = [Timeline(f"v{n}.mp4", d, 30.0) for n, d in enumerate(tables)]
    write_page(Path("review"), Review(project, timelines, doubts, "f1"), 0, None, silent)


def three_doubts():
    walkers()
    write([doubt(60), doubt(30, rank=2), doubt(90, (1,), rank=3, words="b")])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    """Saves answers.csv in the working folder, and returns its rows."""
    with page.expect_download() as download:
        press(page, "Control+s")
    download.value.save_as(download.value.suggested_filename)
    press(page, "Escape")
    content = Path("answers.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True)
    assert header == HEADER
    return rows


def stage(page):
    encoded = np.frombuffer(page.locator("#stage").screenshot(), np.uint8)
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def height_of(colour, page):
    return np.median(np.nonzero((stage(page) == colour).all(axis=-1))[0])


def test_answers_are_given_changed_and_saved_from_the_keyboard(visit):
    three_doubts()
    page = visit()
    expect(page.locator("#summary dd")).to_have_text(["2", "100%", "0", "3", "0.8"])
    expect(page.locator("#swap")).to_contain_text("Exchange a and b from frame 60 on")
    press(page, "k", "s")
    expect(page.locator("#swap")).to_contain_text("another animal from frame 90 on")
    press(page, "u", "ArrowUp", "k", "z")
    expect(page.locator("#place")).to_have_text("Doubt 2 of 3")
    assert [row[6] for row in saved(page)] == ["keep", "swap", "unsure"]
    press(page, "ArrowUp", "x")
    assert saved(page) == [
        ["2", "a.mp4", "30", "a & b", "crossing", "0.75", "swap", "f1"],
        ["3", "a.mp4", "90", "b", "crossing", "0.75", "unsure", "f1"],
    ]


def test_a_key_that_is_held_down_answers_once(visit):
    three_doubts()
    page = visit()
    for _ in range(3):
        page.keyboard.down("k")
    expect(page.locator("#progress")).to_contain_text("1 of 3 answered")


def test_the_mouse_works_the_list_the_timeline_and_the_answers(visit):
    three_doubts()
    page = visit()
    page.get_by_role("option", name="crossing at 90").click()
    page.click("#swap")
    timeline = page.locator("#timeline")
    width, names_width = timeline.bounding_box()["width"], 84
    timeline.click(position={"x": names_width + (width - names_width) * 30 / 120, "y": 10})
    page.click("#keep")
    press(page, " ")  # pauses, and does not press the button again
    assert [(row[2], row[6]) for row in saved(page)] == [("30", "keep"), ("90", "swap")]


def test_the_timeline_zooms_and_moves(visit):
    three_doubts()
    page = visit()
    box = page.locator("#timeline").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + 30

    def pointed():
        page.mouse.move(x, y)
        return int(re.search(r"a · frame (\d+)", page.text_content("#pointed"))[1])

    before = pointed()
    page.mouse.wheel(0, -200)
    expect(page.locator("#whole")).to_be_visible()
    assert pointed() == before
    page.mouse.down()
    page.mouse.move(x - 300, y, steps=3)
    page.mouse.up()
    assert pointed() > before + 10
    page.click("#whole")
    assert pointed() == before


def test_a_clip_plays_steps_and_shows_the_swap(visit):
    three_doubts()
    page = visit()
    expect(page.locator("#frame")).to_contain_text("after the cut")
    press(page, "c", "ArrowLeft", "t")
    expect(page.locator("#frame")).to_have_text("Frame 59 · 1 before the cut")
    assert height_of(SKY, page) < height_of(ORANGE, page)
    press(page, *["ArrowRight"] * 20)
    assert height_of(SKY, page) > height_of(ORANGE, page)
    press(page, "t")
    assert height_of(SKY, page) < height_of(ORANGE, page)
    press(page, "s", "ArrowUp", "c", *["ArrowRight"] * 20, "+")
    assert height_of(SKY, page) > height_of(ORANGE, page)
    expect(page.locator("#speed")).to_have_text("30 fps")


def test_answers_outlive_the_tab_and_a_new_ranking_but_not_new_tracks(visit):
    three_doubts()
    page, warnings = visit(), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    press(page, "s")
    page.reload()
    assert warnings == ["beforeunload"]
    expect(page.locator("#progress")).to_have_text("1 of 3 answered · not saved")
    expect(page.locator("#place")).to_have_text("Doubt 2 of 3")
    write([doubt(30), doubt(60, rank=2)])
    other_tab = visit()
    assert [row[:3] + row[6:7] for row in saved(other_tab)] == [["2", "a.mp4", "60", "swap"]]
    expect(page.locator("#progress")).to_have_text("1 of 3 answered · saved")
    page.reload()
    assert len(warnings) == 1
    write([doubt(60)], fingerprint="f2")
    expect(visit().locator("#progress")).to_have_text("0 of 1 answered")


@pytest.mark.parametrize(
    "name", ["<script>", "</script><img src=x>", "<!--<script>", "=1+1", 'é "$data",\n魚']
)
def test_names_stay_text(visit, here, name):
    path = "it's <b>$(in).slp"
    walkers(track_names=(name, "b"), source=video(f"{name.replace('/', '')}.mp4"), path=path)
    write([doubt(60, words=name)], path)
    page = visit()
    assert page.locator(".chip").first.text_content() == name
    assert page.locator("#video option").text_content() == f"{name.replace('/', '')}.mp4"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    press(page, "k")
    assert saved(page)[0][3] == inert(name)
    assert shlex.split(page.text_content("#command"))[:3] == ["earmark", "fix", str(here / path)]


@pytest.mark.parametrize("pair", [("a", "b"), ("=1+1", '</script>,"é"')])
def test_the_command_on_the_page_mends_a_swap_from_the_saved_file(visit, pair):
    tracks = [sio.Track(name) for name in pair]
    rows = [
        [predicted(60 + t, 60 + 90 * n, tracks[n ^ (t >= 70)]) for n in (0, 1)] for t in range(120)
    ]
    save(labels(rows), "my mice.slp")
    cli("review", "my mice.slp", "-o", "review")
    page = visit()
    expect(page.locator("#when")).to_contain_text("Frame 70")
    press(page, "s")
    (row,) = saved(page)
    assert not any(cell.startswith("=") for cell in row)
    cli(*shlex.split(page.text_content("#command"))[1:])
    assert names(load("my mice.fixed.slp")) == [list(pair)] * 120


def test_thousands_of_doubts_and_fragments_at_frames_in_the_billions(visit):
    first, steps = 5_000_000_000, np.repeat(np.arange(25_010), 2)
    tracks = 2 * (steps // 10) + np.arange(len(steps)) % 2
    places = np.stack([100 + steps % 50, 100 + 30 * (tracks % 2)], axis=-1)[:, None]
    track_names = [f"t{n}" for n in range(tracks.max() + 1)]
    d = Detections(first + 3 * steps, places, tracks=tracks, track_names=track_names)
    doubts = [doubt(first + 30 * (n // 2 + 1), (n, n + 2), rank=n + 1) for n in range(5000)]
    write_tables(
        [d], [one._replace(cells=(*one.cells[:3], str(one.tracks), "", "")) for one in doubts]
    )
    assert Path("review/index.html").stat().st_size < 5000 * 4000
    page = visit()
    page.locator("#list").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    page.locator("[aria-posinset='5000']").click()
    assert page.locator("*").count() < 400
    expect(page.locator("#swap")).to_contain_text("joins t5001 to t4999")
    press(page, "c", "ArrowLeft")
    expect(page.locator("#frame")).to_have_text("Frame 5,000,074,997 · 3 before the cut")
    press(page, "s")
    assert [row[2] for row in saved(page)] == ["5000075000"]


def test_the_summary_counts_all_videos_and_the_timeline_follows_the_doubt(visit):
    frames, points = [0, 1, 2, 2, 4], np.arange(10.0).reshape(5, 1, 2)
    gappy = Detections(frames, points, tracks=[0, 0, 0, -1, 0], track_names=["a"])
    write_tables([gappy, Detections([], []), gappy], [doubt(4, (0,), video=2)])
    page = visit()
    expect(page.locator("#summary dd")).to_have_text(["3", "2", "80%", "2", "1", "0.3"])
    expect(page.locator("#video")).to_have_value("v2.mp4")
    page.select_option("#video", "v1.mp4")
    expect(page.locator("#counts")).to_contain_text("0 tracks · 0 doubts")


def test_a_file_without_doubts_says_so(visit):
    walkers()
    assert write([], clips=200) == 0
    page = visit()
    expect(page.locator("#nothing")).to_be_visible()
    expect(page.locator("#save")).to_be_disabled()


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
