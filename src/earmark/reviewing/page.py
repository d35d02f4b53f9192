"""The review page: one HTML file that opens from disk, with its clips in a folder beside it."""

import json
import shlex
from importlib.resources import files
from pathlib import Path
from string import Template

from earmark.io.safe import check_writable, replacing
from earmark.progress import Progress
from earmark.reviewing.findings import Review
from earmark.reviewing.page_data import page_data
from earmark.reviewing.sheets import FOLDER, Sheet, remove_stale
from earmark.reviewing.shots import Camera

PAGE = "index.html"

_SCRIPTS = ("data", "answers", "drawing", "player", "timeline", "list", "main")


def write_page(
    folder: Path, review: Review, clips: int, video_path: Path | None, progress: Progress
) -> int:
    """Give the first `clips` doubts their video, and return how many of them got it."""
    check_writable(folder / PAGE)
    videos = {doubt.video for doubt in review.doubts}
    cameras = {video: Camera(review.timelines[video]) for video in videos}
    shots = [cameras[doubt.video].shoot(doubt) for doubt in review.doubts]
    sheets: dict[int, Sheet] = {}
    if shots[:clips]:
        from earmark.reviewing.clips import write_clips

        sheets = write_clips(folder / FOLDER, review, shots[:clips], video_path, progress)
    command = shlex.join(["earmark", "fix", str(review.project.path.absolute()), "answers.csv"])
    data = page_data(review, shots, sheets) | {"command": command}
    page = Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
        # Without a "<", no name can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
    )
    with replacing(folder / PAGE) as draft:
        draft.write_bytes(page.encode())
    remove_stale(folder / FOLDER, sheets.values())
    return len(sheets)


def _asset(name: str) -> str:
    return (files("earmark.reviewing") / "assets" / name).read_text(encoding="utf-8")
