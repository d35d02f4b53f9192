"""Choosing the reader for an input, which may be a labels file or another program's output."""

from pathlib import Path

from earmark import limits
from earmark.errors import InputError, UsageError
from earmark.io.detection_table import is_detection_table, read_detection_table
from earmark.io.motchallenge import is_text_file, read_motchallenge
from earmark.io.slp.read import read_slp
from earmark.io.table_options import ImportOptions
from earmark.io.yolo import is_yolo_folder, read_yolo
from earmark.project import Project


def read_imported(path: Path, options: ImportOptions) -> Project | None:
    """A YOLO folder, a table or MOTChallenge text. None if `path` is something else."""
    with limits.naming(path):
        return _read(path, options)


def _read(path: Path, options: ImportOptions) -> Project | None:
    if is_yolo_folder(path):
        return read_yolo(path, options.image_size, options.classes)
    if options.image_size:
        raise UsageError("--image_size is only for a folder of YOLO labels. Remove it.")
    if is_detection_table(path):
        return read_detection_table(path, options.classes)
    if options.classes:
        raise UsageError(
            f"--classes is for YOLO labels and tables, and {path} is neither. A table with the "
            "columns of MOTChallenge text counts as that: remove its id column."
        )
    return read_motchallenge(path) if is_text_file(path) else None


def read_tracked(path: Path, video_index: int | None = None) -> Project:
    """A labels file, a table or MOTChallenge text, which must have that video."""
    if is_yolo_folder(path):
        raise InputError(f"{path} holds YOLO labels. Track them first, with earmark track.")
    project = read_imported(path, ImportOptions()) or read_slp(path, with_vectors=False)
    project.check_video_index(video_index)
    return project
