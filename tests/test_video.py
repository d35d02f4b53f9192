"""Frames keep their numbers in a damaged video. Each frame's brightness is its true number."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import sleap_io as sio
from films import numbered_video

from earmark.errors import InputError
from earmark.io.video import VideoFile

pytestmark = pytest.mark.usefixtures("here")


def pictures():
    grain = np.random.default_rng(0).integers(0, 8, (64, 64, 1))
    return [(grain + 4 * n).astype(np.uint8).repeat(3, axis=2) for n in range(60)]


def shown(video):
    return [round((frame.mean() - 3.5) / 4) for frame in video]


def zero_the_middle(path):
    data = bytearray(path.read_bytes())
    start, length = len(data) // 2, len(data) // 8
    data[start : start + length] = bytes(length)
    path.write_bytes(data)


@pytest.fixture
def mp4():
    with sio.VideoWriter("v.mp4", crf=5, output_params=["-g", "1"]) as writer:
        for picture in pictures():
            writer(picture)
    return Path("v.mp4")


@pytest.fixture
def avi():
    writer = cv2.VideoWriter("v.avi", cv2.VideoWriter_fourcc(*"MJPG"), 30, (64, 64))
    for picture in pictures():
        writer.write(picture)
    writer.release()
    return Path("v.avi")


def test_a_whole_video_counts_from_zero(mp4, caplog):
    video = VideoFile(mp4)
    assert shown(video) == video.frame_numbers.tolist() == list(range(60))
    assert not caplog.text


def test_frames_after_damage_keep_their_numbers(mp4, caplog):
    zero_the_middle(mp4)
    video = VideoFile(mp4)
    seen = shown(video)
    assert seen[-15:] == video.frame_numbers[-15:].tolist() == list(range(45, 60))
    assert len(seen) < 60 == video.n_frames
    assert "claims 60 frames" in caplog.text


def test_a_cut_off_video_gives_what_it_has(avi, caplog):
    avi.write_bytes(avi.read_bytes()[: avi.stat().st_size // 2])
    video = VideoFile(avi)
    assert shown(video)[:20] == video.frame_numbers[:20].tolist() == list(range(20))
    assert f"missing is frame {video.n_frames}" in caplog.text


def test_damage_that_hides_its_place_is_refused(avi):
    zero_the_middle(avi)
    with pytest.raises(InputError, match="wrong frames"):
        shown(VideoFile(avi))


@pytest.mark.parametrize("is_steady", [True, False])
def test_far_frames_are_right_whatever_the_frame_rate(is_steady):
    video = numbered_video(np.cumsum([0] + [40] * 200 + [40 if is_steady else 130] * 199).tolist())
    wanted = np.array([2, 150, 151, 290, 399])
    shown = [(n, round(picture.mean() / 4)) for n, picture in video.pictures(wanted)]
    assert shown == [(n, n % 60) for n in wanted]
    assert video.is_steady == is_steady
