"""Names on a picture. OpenCV's own letters end with ASCII or soon after, so Pillow draws them."""

from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from earmark.arrays import Pixels
from earmark.rendering.canvas import DARKEST, Colour

# With wide ranges of letters, on Linux, macOS and Windows. Pillow looks in the system's folders.
_FONTS = (
    *("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf"),
    *("arial.ttf", "seguisym.ttf", "msyh.ttc", "malgun.ttf"),
)
_NO_LETTER = "\U0010ffff"
_LONGEST = 40  # letters

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


@cache
def _font(name: str, size: int) -> Font | None:
    try:
        return ImageFont.truetype(name, size) if name else ImageFont.load_default(size)
    except OSError:
        return None


def _font_for(text: str, size: int) -> Font | None:
    """The first that has every letter. All the letters that a font lacks look alike in it."""
    if text.isascii():
        return _font("", size)
    for font in filter(None, (_font(name, size) for name in _FONTS)):
        blank = bytes(font.getmask(_NO_LETTER))
        if all(letter == " " or bytes(font.getmask(letter)) != blank for letter in text):
            return font
    return None


@lru_cache(4096)
def tag(text: str, stand_in: str, colour: Colour, size: int) -> Pixels:
    """`text` on a plate of `colour`, or `stand_in` if no font here can show it."""
    text = " ".join(text.split())
    text = text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]}...{text[-_LONGEST // 2 :]}"
    if not text or (font := _font_for(text, size)) is None:
        return tag(stand_in, stand_in, colour, size)
    margin = max(size // 5, 1)
    plate = Image.new("RGB", (round(font.getlength(text)) + 2 * margin, size + 2 * margin), colour)
    ink = "white" if colour == DARKEST else "black"
    ImageDraw.Draw(plate).text((margin, plate.height / 2), text, ink, font, anchor="lm")
    return np.asarray(plate)


def paste(picture: Pixels, plate: Pixels, left: float, top: float) -> None:
    """At the nearest place where it is whole."""
    plate = plate[: picture.shape[0], : picture.shape[1]]
    height, width = plate.shape[:2]
    x = int(min(max(left, 0), picture.shape[1] - width))
    y = int(min(max(top, 0), picture.shape[0] - height))
    picture[y : y + height, x : x + width] = plate
