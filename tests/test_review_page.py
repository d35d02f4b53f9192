"""The review page in a real browser."""

import csv
import io
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import sleap_io as sio
from page_support import ORANGE, SKY, doubt, height_of, press, walkers, write
from playwright.sync_api import expect
from support import cli, labels, load, names, predicted, save, video

from earmark.detections import Detections
from earmark.io.cells import inert
from earmark.io.timeline import Timeline
from earmark.progress import silent
from earmark.project import Project
from earmark.reviewing.findings import Review
from earmark.reviewing.page import write_page

HEADER = ["rank", "video", "frame", "tracks", "reason", "confidence", "answer", "fingerprint"]


def write_tables(tables, doubts):
    project = Project(Path("in.slp"), [], list(tables[0].track_names), {})
    timelines = [Timeline(f"v{n}.mp4", d, 30.0) for n, d in enumerate(tables)]
    write_page(Path("review"), Review(project, timelines, doubts, "f1"), 0, None, silent)


def three_doubts():
    walkers()
    write([doubt(60), doubt(30, rank=2), doubt(90, (1,), rank=3, words="b")])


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
