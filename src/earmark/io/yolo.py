"""A folder of YOLO labels: a text file for each frame, with a line for each box."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from earmark.detections import NO_TRACK
from earmark.errors import InputError, UsageError
from earmark.io.detection_table import chosen_classes
from earmark.io.number_table import Lines, open_text
from earmark.io.plain import plain_video
from earmark.io.slp.tables import MAX_INDEX
from earmark.project import Project

_NAME = re.compile(r"(.*?)(\d+)\.txt", re.IGNORECASE)
_LARGEST_SHARE = 1.5  # a box may stand out of the picture a little


def is_yolo_folder(path: Path) -> bool:
    return path.is_dir() and any(_label_files(path))


def read_yolo(folder: Path, image_size: tuple[int, ...], classes: Collection[str] = ()) -> Project:
    """A file's number is its frame. If none is 0, they count from 1, as Ultralytics' do."""
    if not image_size:
        raise UsageError(
            "YOLO's boxes are shares of the picture. Give its size, as in --image_size 1920,1080."
        )
    files = sorted(_label_files(folder))
    if len(stems := sorted({stem for stem, _, _ in files})) > 1:
        raise InputError(
            f"{folder} has the labels of several videos, such as {stems[0]!r} and {stems[1]!r}. "
            "Give each its own folder."
        )
    numbers = [number for _, number, _ in files]
    if len(set(numbers)) < len(numbers) or max(numbers) >= MAX_INDEX:
        raise InputError(f"The names in {folder} must end in frame numbers, each used once.")
    first = min(*numbers, 1)
    rows = [[number - first, *box] for _, number, path in files for box in _boxes(path)]
    table = np.array(rows).reshape(-1, 7)
    table = table[chosen_classes([f"{label:g}" for label in table[:, 1]], classes, folder)]
    centres, halves = table[:, 2:4], table[:, 4:6] / 2
    corners = np.stack([centres - halves, centres + halves], axis=1) * image_size
    untracked = np.full(len(table), NO_TRACK)
    video = plain_video(str(folder), table[:, 0], corners, table[:, 6], untracked, [])
    return Project(folder.resolve(), [video], [], {}, is_text=True)


def _label_files(folder: Path) -> Iterator[tuple[str, int, Path]]:
    """Each file's stem, number and path. A run's folder keeps them in `labels`."""
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    for path in folder.iterdir():
        if (parts := _NAME.fullmatch(path.name)) and not path.name.startswith("."):
            yield parts[1], int(parts[2]), path


def _boxes(path: Path) -> list[list[float]]:
    """Class, centre, size and confidence. A last number above 1 is a track's, and is dropped."""
    boxes = []
    with open_text(path) as file:
        for line in (lines := Lines(path, file)):
            try:
                box = [float(word) for word in line.split()]
            except ValueError:
                box = []
            if not 5 <= len(box) <= 7 or not all(abs(v) <= _LARGEST_SHARE for v in box[1:5]):
                raise lines.error(
                    "is not a YOLO box: class, x, y, width and height as shares of the picture, "
                    "and perhaps a confidence"
                )
            boxes.append([*box[:5], min([*box[5:6], 1.0])])
    return boxes
