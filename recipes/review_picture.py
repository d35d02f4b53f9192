"""Take the README's picture of the demo's review page. Needs playwright, and chromium on PATH.

python recipes/review_picture.py docs/review.png
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WINDOW = {"width": 1280, "height": 680}
QUIET = ("--disable-background-networking", "--disable-component-update")
KEYS = ("k", "c", *["ArrowRight"] * 18)  # answer the first doubt, and stop late in the second


def main(picture: str) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run([sys.executable, "-m", "earmark", "demo", "-o", folder], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport=WINDOW)
        page.goto(Path(folder, "review", "index.html").as_uri())
        for key in KEYS:
            page.keyboard.press(key)
        shot = Image.open(io.BytesIO(page.screenshot()))
    shot.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(picture, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
