"""MOTChallenge text: a row for each box, as `frame, id, left, top, width, height, score, ...`.

Its frames count from 1, and an id of -1 means no track.
"""

import logging
from pathlib import Path

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.detections import NO_TRACK, Detections
from earmark.errors import InputError
from earmark.evaluation.encounters import fish_ids
from earmark.io.number_table import Column, read_numbers
from earmark.io.plain import plain_video
from earmark.io.safe import replacing
from earmark.io.slp.opening import is_labels_file
from earmark.io.slp.tables import MAX_INDEX
from earmark.project import UNSCORED, Project
from earmark.tracking.project import TrackedProject

log = logging.getLogger(__name__)

TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
BOX = "(b?box|bb)?"
COLUMNS = [
    Column("frame", ("frame", "frame.+")),
    Column("id", ("track(id)?", "id(entity)?", "(object|obj|target|animal|tracker)(id)?")),
    Column("left", (f"{BOX}left", f"{BOX}(x[01]|xmin|xtl)", f"{BOX}x")),
    Column("top", (f"{BOX}top", f"{BOX}(y[01]|ymin|ytl)", f"{BOX}y")),
    Column("width", (f"{BOX}w(idth)?",)),
    Column("height", (f"{BOX}h(eight)?",)),
    # In truth, a score of 0 means not to score the box.
    Column("score", ("conf.*|score|flag|mark|notignored",), required=False),
    Column("class", ("class(id)?",), required=False),
]
_SCORE, _CLASS = 6, 7
_BLOCK_ROWS = 4096  # formatted in one call

# MOT17's classes. A prediction on a distractor is neither right nor wrong.
_TARGET, _DISTRACTORS, _CLASSES = 1, (2, 7, 8, 12), range(1, 14)


def is_text_file(path: Path) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES and not is_labels_file(path)


def read_motchallenge(path: Path, is_truth: bool = False) -> Project:
    """The boxes as poses of two `CORNERS`, in one video that has only the frames with rows."""
    table = read_numbers(path, COLUMNS if is_truth else COLUMNS[:_CLASS])
    _check(path, "frame", table[:, 0], low=1)
    _check(path, "id", table[:, 1], low=-MAX_INDEX)
    if n_negative := (table[:, 4:6] < 0).any(axis=1).sum():
        log.warning("%d boxes of %s have a negative side, which counts as 0.", n_negative, path)
    corners = np.stack([table[:, 2:4], table[:, 2:4] + np.maximum(table[:, 4:6], 0)], axis=1)

    ids, tracks = np.unique(table[:, 1].astype(np.int64), return_inverse=True)
    tracks = np.maximum(tracks - (ids < 0).sum(), NO_TRACK)
    names = list(map(str, ids[ids >= 0].tolist()))
    has_scores = table.shape[1] > _SCORE and (table[:, _SCORE] != -1).any()
    scores = table[:, _SCORE] if has_scores else np.ones(len(table))
    tracks = _by_mot17_rules(tracks, table) if is_truth else tracks
    video = plain_video(str(path), table[:, 0] - 1, corners, scores, tracks, names)
    return Project(path, [video], names, {}, is_text=True)


def _check(path: Path, column: str, values: Floats, low: int) -> None:
    wrong = values[(values != np.floor(values)) | (values < low) | (values >= MAX_INDEX)]
    if len(wrong):
        rule = "count in whole numbers from 1" if low == 1 else "are whole numbers under 2^53"
        raise InputError(
            f"{path} has the {column} {wrong[0]:g}. In MOTChallenge text, {column}s {rule}."
        )


def _by_mot17_rules(tracks: Ints, table: Floats) -> Ints:
    """Older files hold other things in the place of the class, which then does not apply."""
    is_scored = table[:, _SCORE] != 0 if table.shape[1] > _SCORE else np.ones(len(table), bool)
    classes = table[:, _CLASS] if table.shape[1] > _CLASS else np.zeros(len(table))
    if _TARGET not in classes or not np.isin(classes, _CLASSES).all():
        return np.where(is_scored, tracks, UNSCORED)
    tracks = np.where(is_scored & (classes == _TARGET), tracks, UNSCORED)
    return np.where(np.isin(classes, _DISTRACTORS), NO_TRACK, tracks)


def untracked_path(output: Path) -> Path:
    return output.with_suffix(f".untracked{output.suffix}")


def check_one_video(project: Project) -> None:
    if (count := sum(len(video.detections.frames) > 0 for video in project.videos)) > 1:
        raise InputError(
            f"MOTChallenge text holds one video, and {project.path} has {count}. Write a .slp file."
        )


def write_motchallenge(
    draft: Path, output: Path, project: Project, tracked: TrackedProject | None
) -> None:
    """Write the boxes to `draft`, which will become `output`.

    Programs that score such a file refuse untracked rows, so after tracking those go beside it.
    """
    if not project.is_text:
        log.warning("MOTChallenge text holds only boxes: no nodes, masks or track names.")
    rows = np.zeros((0, _SCORE + 2))
    for index, video in enumerate(project.videos):
        if not len(video.detections.frames):
            continue
        d, ids = video.detections, video.detections.tracks
        if tracked:
            result = tracked.videos[index]
            d = video.on(tracked.carrier).take(~result.is_removed)
            ids = np.where(result.is_replaced, NO_TRACK, result.ids)[~result.is_removed]
        rows = _rows(d, np.where(ids == NO_TRACK, NO_TRACK, ids + 1))
    _save_apart(draft, output, rows, (rows[:, 1] == NO_TRACK) & (tracked is not None))


def write_tracks(draft: Path, output: Path, d: Detections, is_filled: Bools | None) -> None:
    """The same for tracks that are there already. One whose name is a number keeps it."""
    rows = _rows(d, np.append(fish_ids(d.track_names), NO_TRACK)[d.tracks], is_filled)
    _save_apart(draft, output, rows, rows[:, 1] == NO_TRACK)


def _save_apart(draft: Path, output: Path, rows: Floats, is_apart: Bools) -> None:
    _save(draft, rows[~is_apart])
    if is_apart.any() or untracked_path(output).exists():
        with replacing(untracked_path(output)) as other:
            _save(other, rows[is_apart])
        log.info("Boxes with no track: %d, in %s", is_apart.sum(), untracked_path(output))


def _rows(d: Detections, ids: Ints, is_filled: Bools | None = None) -> Floats:
    if n_empty := (d.n_visible == 0).sum():
        log.warning("%d detections have nothing visible, so no box. They are left out.", n_empty)
    corner, size = d.boxes[:, :2], d.boxes[:, 2:] - d.boxes[:, :2]
    scores = np.where(d.is_user | ~np.isfinite(d.scores), 1.0, d.scores)
    marks = np.full(len(d), -1) if is_filled is None else np.where(is_filled, 1, -1)
    return np.column_stack([d.frame_idx + 1, ids, corner, size, scores, marks])[d.n_visible > 0]


def _save(path: Path, rows: Floats) -> None:
    """12 digits hide the rounding in a width that is the difference of two corners."""
    line = "%d,%d,%.12g,%.12g,%.12g,%.12g,%.7g,-1,-1,%d\n"
    with path.open("w", encoding="ascii") as file:
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS]
            file.write(line * len(block) % tuple(block.ravel().tolist()))
