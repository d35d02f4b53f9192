"""The clips' files. Each is named after its content, so no page can show another run's."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

FOLDER = "clips"

_DIGITS = 20
_OURS = re.compile(rf"earmark-[0-9a-f]{{{_DIGITS}}}\.jpg")


class Sheet(NamedTuple):
    name: str
    columns: int
    pictures: list[int]  # for each tile, in reading order, its place among the shot's frames


def sheet_name(digest: str) -> str:
    return f"earmark-{digest[:_DIGITS]}.jpg"


def remove_stale(folder: Path, current: Iterable[Sheet]) -> None:
    """Remove the sheets of earlier runs, and no file of anyone else's."""
    kept = {sheet.name for sheet in current}
    for path in folder.glob("earmark-*.jpg"):
        if _OURS.fullmatch(path.name) and path.name not in kept:
            path.unlink()
