"""MP4 files that ordinary players show: H.264, with colour at half resolution.

sleap-io's writer pads pictures to a multiple of 16, and does not notice if FFmpeg fails at the end.
"""

import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import cv2
import imageio_ffmpeg

from earmark.arrays import Pixels

_ENCODING = (
    *("-c:v", "libx264", "-preset", "superfast", "-crf", "23", "-movflags", "+faststart"),
    # The colours that OpenCV converts to. Players would take a large video's for others.
    *("-vf", "setparams=colorspace=smpte170m:range=tv"),
)


def write_movie(path: Path, pictures: Iterable[Pixels], size: tuple[int, int], fps: float) -> None:
    """The `pictures` are RGB, and of `size`: an even height and an even width."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-f", "rawvideo"]
    command += ["-pix_fmt", "yuv420p", "-s", f"{size[1]}x{size[0]}", "-r", str(fps), "-i", "-"]
    command += [*_ENCODING, "-f", "mp4", "-y", f"file:{path}"]
    with tempfile.TemporaryFile() as said:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=said)
        assert ffmpeg.stdin
        with suppress(BrokenPipeError), ffmpeg:  # if FFmpeg has gone, its own words say why
            for picture in pictures:
                ffmpeg.stdin.write(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).data)
        if ffmpeg.wait():
            said.seek(0)
            raise OSError(f"FFmpeg failed ({said.readline().decode(errors='replace').strip()})")
