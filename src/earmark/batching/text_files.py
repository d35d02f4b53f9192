"""A text file may hold detections, list a batch's inputs, or be someone's notes."""

import csv
import glob
import itertools
import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from earmark.errors import InputError
from earmark.io.cells import as_typed
from earmark.io.number_table import BLANK, Column, Lines, is_data, open_text
from earmark.io.yolo import is_yolo_folder

log = logging.getLogger(__name__)

_SEPARATORS = ",;\t|"
_FIRST_LINES = 20  # titles and a header end before this
_SHOWN = 60  # characters of a line
_FEWEST_NUMBERS = 6  # in a row of MOTChallenge text
_FRAME = Column("frame", ("frame.*",))
_POSITION = Column("y", ("(b?box|bb)?(pos.*|c|cent.*)?(top|y([01]|min|tl|c|cent.*)?)",))
_WORD, _PATH = re.compile(r"\w"), re.compile(r"[^\W\d]\S*[/\\]|[/\\][^\W\d]|\w\.[a-zA-Z]\w+$")
_PATH_WITH_ENDING = re.compile(r"\S+[/\\]\S+\.[a-zA-Z]\w+")
_YOLO_BOX = re.compile(r"\s*\d+(\s+-?([01](\.\d*)?|\.\d+|[\d.]+e-\d+)){4}(\s+\S+){0,2}\s*")


def holds_detections(path: Path) -> bool:
    """Whether it starts with a header of frames and positions, or a row of MOTChallenge text."""
    for line in _first_lines(path):
        for cells in (*_readings(line.removeprefix("#")), line.split()):
            if _FRAME.places(cells) and _POSITION.places(cells):
                return True
        words = re.split(rf"[{_SEPARATORS}\s\"]+", line.lower().strip(BLANK))
        names_a_file = re.search(r"[/\\]|\.[a-z]", line.lower())
        if is_data(words) and len(words) >= _FEWEST_NUMBERS and not names_a_file:
            return True
    return False


def holds_yolo_labels(folder: Path) -> bool:
    """Names alone do not tell: mouse1.txt and mouse2.txt may be whole recordings."""
    if not is_yolo_folder(folder):
        return False
    files = itertools.chain(folder.glob("labels/[!.]*[0-9].txt"), folder.glob("[!.]*[0-9].txt"))
    first = next((line for path in files for line in _first_lines(path)), "")
    return bool(_YOLO_BOX.fullmatch(first))


def _first_lines(path: Path) -> list[str]:
    try:
        with open_text(path) as file:
            return list(itertools.islice(Lines(path, file), _FIRST_LINES))
    except InputError:
        return []


def read_list(path: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """The paths in a list: one a line, or one a row among other columns. They may not exist.

    `is_wanted` says whether a name ends as an input's does.
    """
    has_begun = False
    with open_text(path) as file:
        for line in (lines := Lines(path, file)):
            whole = as_typed(line.strip(BLANK))
            if os.path.exists(entry := _located(whole, lines)):  # noqa: PTH110 (it may be too long)
                entries = {entry}
            elif whole.startswith("#"):
                continue
            else:
                entries = _entries(line, lines, is_wanted)
            if len(entries) > 1:
                raise lines.error("names several inputs. Keep one a line")
            if entries:
                has_begun = True
                yield entries.pop()
            elif slip := _mistyped(whole, has_begun):
                yield _located(slip, lines)
            else:  # a heading or a total
                say = log.warning if has_begun else log.info
                say("Line %d of %s names no input: %s", lines.number, path, whole[:_SHOWN])


def _mistyped(text: str, has_begun: bool) -> str | None:
    """Of a line that names no input, the cell that was meant to. A heading may hold any word."""
    cells = [cell.strip(BLANK) for cell in re.split(f"[{_SEPARATORS}]", text)]
    if not has_begun:
        return next(filter(_PATH_WITH_ENDING.fullmatch, cells), None)
    return next(filter((_WORD if len(cells) == 1 else _PATH).search, cells), None)


def _entries(line: str, lines: Lines, is_wanted: Callable[[Path], bool]) -> set[Path]:
    """Of a row's cells, the inputs that exist; or else a missing one; or else the folders."""
    readings = _readings(line)
    rows = [cells for cells in readings if len(cells) > 1] or readings
    paths = {_located(cell, lines) for cells in rows for cell in cells if cell}
    named = sorted(filter(is_wanted, paths), key=lambda path: len(str(path)))
    return set(filter(os.path.exists, named)) or set(named[:1]) or set(filter(os.path.isdir, paths))


def _readings(line: str) -> list[list[str]]:
    """The cells, by each separator."""
    text = line.strip()[: csv.field_size_limit()]
    rows = (next(csv.reader([text], delimiter=s, skipinitialspace=True), []) for s in _SEPARATORS)
    return [[as_typed(cell.strip(BLANK)) for cell in row] for row in rows]


def _is_pattern(path: Path) -> bool:
    return any(glob.iglob(str(path), recursive=True))  # noqa: PTH207


def _located(text: str, lines: Lines) -> Path:
    """A relative path starts from the list's folder, or from the current one."""
    try:
        os.fsencode(text)
    except UnicodeError:
        raise lines.error("has letters that this locale lacks. Set PYTHONUTF8=1") from None
    spellings = [os.path.expanduser(t) for t in (text, text.replace("\\", "/"))]  # noqa: PTH111
    places = [start / name for name in spellings for start in (lines.path.parent, Path.cwd())]
    found = list(filter(os.path.exists, places)) or list(filter(_is_pattern, places))[:1]
    if len({place.resolve() for place in found}) > 1:
        raise lines.error(f"may mean {found[0]} or {found[-1]}. Give the whole path")
    return [*found, *places][0]
