"""`earmark render`, read back by PyAV."""

import re
import tracemalloc
from importlib.resources import files
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import sleap_io as sio
from support import cli, labelled, labels, predicted, save, video

import earmark
from earmark.errors import InputError
from earmark.io.movie import write_movie
from earmark.rendering import lettering
from earmark.rendering.canvas import GREY, track_colour
from earmark.rendering.headings import axis_nodes

A, B = sio.Track("a"), sio.Track("b")
BARE = ("--no-names", "--no-arrows", "--trail", 0)
POINT = sio.Skeleton(["spot"])

pytestmark = pytest.mark.usefixtures("here")


def film(name="a.mp4", frames=12, size=(160, 240), times=None):
    """Frame t has the shade 8 t, up to 96 and then anew."""
    with av.open(name, "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "0"})
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = *size, "yuv444p"
        for t in range(frames):
            frame = av.VideoFrame.from_ndarray(np.full((*size, 3), 8 * (t % 13), np.uint8))
            frame.pts = times[t] if times else t
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def render(*flags, source="in.slp", expect=0):
    return cli("render", source, "-o", "out.mp4", *flags, expect=expect)


def pictures(path="out.mp4"):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]


def shade(picture):
    return round(np.median(picture) / 8)


def places(picture, colour):
    """(pixels, 2): the x and y of those that have the colour."""
    return np.argwhere(abs(picture - colour).max(axis=2) < 50)[:, ::-1]


def spot(x, y, track=None):
    return sio.PredictedInstance.from_numpy(np.array([[x, y]], float), POINT, track=track)


def walk(frames=12, source=None):
    """A goes right, and B stands still. Neither is on the first frame or the last."""
    rows = [[spot(20 + 15 * t, 100, A), spot(120, 140, B)] for t in range(1, frames - 1)]
    return labels([[], *rows], source)


@pytest.mark.parametrize("times", [None, [0, 1, 2, 7, 8, 9, 10, 19, 20, 21, 30, 31]])
@pytest.mark.parametrize("chosen", [range(12), [3, 4, 9]])
def test_poses_lie_on_their_own_frames_in_their_own_colours(times, chosen):
    film(times=times)
    save(walk())
    render(*BARE, *(("--frames", "9,3-4") if len(chosen) == 3 else ()))
    found = pictures()
    assert list(map(shade, found)) == list(chosen)
    for t, picture in zip(chosen, found, strict=True):
        a, b = (places(picture, track_colour(track)) for track in (0, 1))
        if t in (0, 11):
            assert len(a) == len(b) == 0
        else:
            np.testing.assert_allclose(
                [a.mean(0), b.mean(0)], [(20 + 15 * t, 100), (120, 140)], atol=1
            )


@pytest.mark.parametrize(("scale", "size"), [(1, (162, 242)), (2, (322, 482))])
def test_odd_sizes_play_anywhere_and_nothing_moves(scale, size):
    film(size=(161, 241))
    save(walk())
    output = earmark.render("in.slp", scale=scale, names=False)
    with av.open(str(output)) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 25)
    picture = pictures("in.tracks.mp4")[5]
    assert picture.shape[:2] == size
    centre = places(picture, track_colour(1)).mean(0)
    np.testing.assert_allclose(centre, np.add((120, 140), 0.5) * scale - 0.5, atol=1)


def test_trails_reach_back_and_arrows_follow_motion():
    film()
    save(walk())
    assert "direction of motion" in render("--no-names", "--trail", 4, "--scale", 5)
    a, b = (places(pictures()[8], track_colour(track)) / 5 for track in (0, 1))
    assert a[:, 0].max() > 144
    assert np.ptp(b, axis=0).max() < 4  # it stands still, so it has no arrow
    trail = pictures()[8][502, :, 2] > 110
    assert np.flatnonzero(trail)[0] / 5 == pytest.approx(20 + 15 * 4, abs=1)


def test_arrows_follow_the_body():
    film()
    save(labels([[predicted(100, 80, A)]]))  # its head is at 120 and its tail at 80
    flags = ("--no-names", "--scale", 5)
    assert "from thorax through head" in render(*flags)
    x = places(pictures()[0], track_colour(0))[:, 0] / 5
    assert (x.min() > 77, x.max() > 127) == (True, True)
    render(*flags, "--overwrite", "--head_node", "tail", "--tail_node", "head")
    x = places(pictures()[0], track_colour(0))[:, 0] / 5
    assert (x.min() < 74, x.max() < 123) == (True, True)
    assert axis_nodes(["TailTip", "Tail_base", "Nose"], None, None) == (2, 1)
    assert axis_nodes(["head", "fin"], None, None) is None
    assert axis_nodes(["head", "fin"], None, "fin") == (0, 1)


def test_strays_are_grey_and_corrected_predictions_are_hidden():
    film()
    wrong = predicted(50, 30, A)
    save(labels([[wrong, labelled(50, 120, corrects=wrong), predicted(180, 80)]]))
    render(*BARE, "--scale", 5)
    picture = pictures()[0]
    assert places(picture, track_colour(0))[:, 1].min() / 5 > 115
    nodes = [picture[5 * y + 2, 5 * x + 2] for x, y in ((200, 85), (180, 80), (160, 95))]
    np.testing.assert_allclose(nodes, [GREY] * 3, atol=25)
    assert picture[:300].max() < 10


def test_boxes_from_text_and_masks():
    film()
    Path("in.txt").write_text("1,5,40,60,100,50,1\n")
    assert "--video_path" in render(source="in.txt", expect=2)
    render("--video_path", "a.mp4", *BARE, "--scale", 5, source="in.txt")
    box = places(pictures()[0], track_colour(0)) / 5
    np.testing.assert_allclose([*box.min(0), *box.max(0)], (40, 60, 140, 110), atol=1)
    assert pictures()[0][425, 450].max() < 10

    project, pixels = labels([[]], tracks=[A]), np.zeros((160, 240), bool)
    pixels[60:110, 40:140] = True
    project[0].masks.append(sio.PredictedSegmentationMask.from_numpy(pixels, track=A, score=1.0))
    save(project)
    render("--overwrite")
    picture = pictures()[0]
    np.testing.assert_allclose(
        picture[62:108, 42:138].mean((0, 1)), np.multiply(track_colour(0), 0.45), atol=5
    )
    np.testing.assert_allclose(
        places(picture, track_colour(0)).mean(0), (90, 47), atol=4
    )  # its name


def test_names_in_any_script_can_be_told_apart():
    names = ["Maus", "Mäuse", "Möwe", "雌", "雄", "♀", "♂", "", "two\nlines", "long" * 99]
    plates = [lettering.tag(name, f"#{n}", GREY, 20) for n, name in enumerate(names)]
    assert len({plate.tobytes() for plate in plates}) == len(names)
    assert all(plate.min() < 40 and plate.shape[1] < 600 for plate in plates)


def test_embedded_frames_need_no_video():
    film()
    project = walk(source=sio.load_video("a.mp4"))
    save(project, embed=[(project.video, t) for t in (2, 7)])
    Path("a.mp4").unlink()
    render(*BARE)
    found = [(shade(one), places(one, track_colour(0))[:, 0].mean()) for one in pictures()]
    np.testing.assert_allclose(found, [(2, 50), (7, 125)], atol=0.9)


def test_images_of_several_sizes_of_which_one_is_damaged():
    images = ["0.png", "1.png", "2.png", "3.png"]
    for t, (name, size) in enumerate(zip(images, [(160, 240)] * 3 + [(320, 480)], strict=True)):
        cv2.imwrite(name, np.full(size, 8 * (t + 1), np.uint8))
    save(labels([[spot(120, 100, A)] for _ in images], sio.load_video(images)))
    Path("1.png").write_text("damaged")
    assert "are black: 1." in render(*BARE)
    found = [(shade(one), places(one, track_colour(0))[:, 0].mean()) for one in pictures()]
    np.testing.assert_allclose(found, [(1, 120), (0, 120), (3, 120), (4, 60)], atol=0.9)


def test_one_of_several_videos_wherever_it_is_now():
    Path("moved").mkdir()
    film("moved/b.mp4")
    save(sio.Labels([*labels([[spot(5, 5, B)]]), *walk(source=video("C:/lab/b.mp4"))]))
    assert "--video_index" in render(expect=2)
    said = render("--video_index", 1, expect=1)
    assert "C:/lab/b.mp4 is not there" in said
    assert "--video_path" in said
    for place in ("moved", "moved/b.mp4"):
        render("--video_index", 1, "--video_path", place, "--overwrite")
        assert len(pictures()) == 12


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("-o a.mp4 --overwrite", 2, "holds the input's video"),
        ("-o short.mp4 --video_path short.mp4 --overwrite", 2, "holds the input's video"),
        ("-o short.mp4", 2, "exists"),
        ("-o out.avi", 2, "in .mp4"),
        ("--video_path short.mp4", 1, "ends at frame 3"),
        ("--video_path nowhere", 1, "nowhere is not there"),
        ("--frames 50-60", 2, "none of those frames"),
        ("--head_node beak", 2, "There are: spot"),
        ("--head_node spot", 2, "two different nodes"),
        ("--head_node spot --no-arrows", 2, "Remove --no-arrows"),
    ],
)
def test_a_refusal_writes_nothing(here, words, code, message):
    film()
    film("short.mp4", 4)
    save(walk())
    before = {path: path.read_bytes() for path in here.iterdir()}
    assert message in cli("render", "in.slp", *words.split(), expect=code)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_a_run_that_stops_leaves_the_old_file(here):
    film()
    save(walk())
    Path("out.mp4").write_text("old")

    def stop(stage, done, total):
        if done == 5:
            raise InputError("stopped")

    with pytest.raises(InputError, match="stopped"):
        earmark.render("in.slp", "out.mp4", overwrite=True, progress=stop)
    assert sorted(path.name for path in here.iterdir()) == ["a.mp4", "in.slp", "out.mp4"]
    assert Path("out.mp4").read_text() == "old"
    with pytest.raises(OSError, match="FFmpeg failed"):
        write_movie(Path("absent/out.mp4"), [np.zeros((64, 64, 3), np.uint8)] * 99, (64, 64), 25)


def test_memory_does_not_grow_with_the_video():
    film(frames=400)
    save(walk())
    render("--frames", 5)  # for the imports
    tracemalloc.start()
    render("--overwrite", "--no-names")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 160 * 240 * 3


def test_a_track_has_the_colour_that_it_has_on_the_review_page():
    script = files("earmark.reviewing").joinpath("assets/data.js").read_text(encoding="utf-8")
    darkest, listed = (
        re.search(f"const {name} = (.*);", script)[1] for name in ("DARKEST", "COLOURS")
    )
    theirs = re.findall(r"#(\w{6})", listed.replace("DARKEST", darkest))
    assert [bytes(track_colour(track)).hex() for track in range(3 * len(theirs))] == theirs * 3


def test_a_video_of_one_frame():
    film(frames=1)
    save(labels([[spot(120, 100, A)]]))
    render(*BARE)
    (picture,) = pictures()
    np.testing.assert_allclose(places(picture, track_colour(0)).mean(0), (120, 100), atol=1)
