"""Tables of points or boxes from other detectors, and earmark's own tidy tables."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import Bools, Floats, Ints, groups
from earmark.detections import NO_TRACK
from earmark.errors import InputError, UsageError
from earmark.io import motchallenge
from earmark.io.motchallenge import BOX
from earmark.io.named_table import Table, is_parquet, read_table, text_header
from earmark.io.number_table import Column
from earmark.io.plain import plain_video
from earmark.project import Project

log = logging.getLogger(__name__)


def _both_axes(x: str, y: str, pattern: str) -> list[Column]:
    return [Column(name, (pattern.format(axis),), False) for name, axis in ((x, "x"), (y, "y"))]


_VIDEO = Column("video", ("video(name|path|id)?",), False)
_COLUMNS = [
    Column("frame", ("frame", "frame(number|num|no|idx|index|id)")),
    *_both_axes("x", "y", BOX + "(pos|position)?{0}"),
    *_both_axes("cx", "cy", BOX + "(c|cent(er|re|roid)){0}|{0}(c|cent(er|re|roid))"),
    Column("left", (f"{BOX}(left|x[01]|xmin|xtl)",), False),
    Column("top", (f"{BOX}(top|y[01]|ymin|ytl)",), False),
    Column("right", (f"{BOX}(right|x2|xmax|xbr)",), False),
    Column("bottom", (f"{BOX}(bottom|y2|ymax|ybr)",), False),
    Column("width", (f"{BOX}w(idth)?",), False),
    Column("height", (f"{BOX}h(eight)?",), False),
    Column("confidence", ("conf(idence)?(score)?|score|likelihood|prob(ability)?",), False),
    Column("class", ("class(id)?|cls|category(id)?", "classname|label"), False),
    _VIDEO,
    Column("fish_id", ("fishid", "trackid|id"), False),
    Column("track", ("track(name)?",), False),
    Column("occluded", ("occluded",), False),
    Column("tidy_id", ("fishid",), False),  # other programs' occluded rows are real detections
]
_TRUE, _FALSE = ("true", "1", "1.0", "yes"), ("false", "0", "0.0", "no", "")


def is_detection_table(path: Path) -> bool:
    """Text is MOTChallenge's if it has no header, or one with its columns and no video."""
    if not motchallenge.is_text_file(path):
        return is_parquet(path)
    header, theirs = text_header(path, _COLUMNS), motchallenge.COLUMNS
    if header is None:
        return False
    return bool(_VIDEO.places(header.cells)) or not all(
        c.places(header.cells) for c in theirs if c.required
    )


def read_detection_table(path: Path, classes: Collection[str] = ()) -> Project:
    """Frames count from 0. A tidy table's occluded rows are no detections, and are left out."""
    table = read_table(path, _COLUMNS)
    if classes and "class" not in table.columns:
        raise UsageError(f"{path} has no class column. Remove --classes.")
    frames, points = table.counts("frame"), _points(table)
    scores = table.numbers("confidence") if "confidence" in table.columns else np.ones(len(frames))
    is_kept = chosen_classes(table.texts("class"), classes, path)
    if points.shape[1] == 1 and {"tidy_id", "occluded"} <= table.columns.keys():
        marks = [text.lower() for text in table.texts("occluded")]
        table.require(np.isin(marks, _TRUE + _FALSE), "occluded", "true or false")
        is_kept &= np.isin(marks, _FALSE)
    (tracks, names), (places, sources) = _tracks(table), _numbered(table.texts("video"))
    if sources:
        table.require(places != NO_TRACK, "video", "a name")
    places = np.where(is_kept, places.clip(0), NO_TRACK)
    videos = [
        plain_video(source, frames[rows], points[rows], scores[rows], tracks[rows], names)
        for source, rows in zip(
            sources or [str(path)], groups(places, len(sources) or 1), strict=True
        )
    ]
    return Project(path, videos, names, {}, is_text=True)


def chosen_classes(labels: Sequence[str], classes: Collection[str], path: Path) -> Bools:
    """Which `labels` are among `classes`, which may each be a list with commas. All, if none."""
    plain = [label.lower().removesuffix(".0") for label in labels]
    present = set(plain)
    wanted = {part.strip() for one in classes for part in one.split(",")}
    listed = ", ".join(sorted(present))
    if not wanted and len(present) > 1:
        log.warning("%s has the classes %s. All are tracked: --classes picks some.", path, listed)
    if wanted and present and not wanted & present:
        raise InputError(f"{path} has none of --classes {','.join(classes)}. It has {listed}.")
    is_chosen = np.array([not wanted or label in wanted for label in plain], bool)
    if present and (absent := wanted - present):
        log.warning("%s has no class %s. It has %s.", path, ", ".join(sorted(absent)), listed)
    if wanted:
        log.info("Left out %d detections of other classes.", (~is_chosen).sum())
    return is_chosen


def _points(table: Table) -> Floats:
    """(rows, 1 or 2, 2): points, or the corners of boxes."""

    def pair(*names: str) -> Floats | None:
        if all(name in table.columns for name in names):
            return np.column_stack([table.numbers(name) for name in names])
        return None

    point, centre, corner = pair("x", "y"), pair("cx", "cy"), pair("left", "top")
    size, far_corner = pair("width", "height"), pair("right", "bottom")
    if corner is not None and far_corner is not None:
        if n_reversed := (far_corner < corner).any(axis=1).sum():
            log.warning("%d boxes end before they start. Are x2 and y2 their sizes?", n_reversed)
        return np.stack([corner, far_corner], axis=1)
    if size is not None and corner is None and centre is not None:
        corner = centre - size / 2
    elif size is not None and corner is None and point is not None:
        log.warning("x and y count as a box's top left. For its centre, name them cx and cy.")
        corner = point
    if size is not None and corner is not None:
        return np.stack([corner, corner + np.maximum(size, 0)], axis=1)
    # A tidy table may have a node named centre.
    for position in (point, centre) if "tidy_id" in table.columns else (centre, point):
        if position is not None:
            return position[:, None]
    raise InputError(
        f"{table.path} has no positions. Name its columns x, y for points, or for boxes x1, y1, "
        "x2, y2, or cx, cy, width, height."
    )


def _tracks(table: Table) -> tuple[Ints, list[str]]:
    """Tracks are in the order of their numbers. They keep their names if those run from 1."""
    numbers = [text.removesuffix(".0") for text in table.texts("fish_id")]
    if not any(numbers):
        return _numbered(table.texts("track"))
    tracks, names = _numbered(["" if n in ("-1", "nan") else n for n in numbers])
    given = dict(zip(numbers, table.texts("track"), strict=True))
    if names == [str(n + 1) for n in range(len(names))] and all(given[n] for n in names):
        return tracks, [given[n] for n in names]
    return tracks, names


def _numbered(texts: list[str]) -> tuple[Ints, list[str]]:
    """Each text's place among the different ones, or -1 if it is empty. Numbers sort by value."""
    names = sorted(set(texts) - {""}, key=lambda text: (len(text), text))
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(text, NO_TRACK) for text in texts], np.int64), names
