"""What in a labels file could not be made again by running a program."""

import re
from pathlib import Path

import h5py

from earmark.io.slp import tables
from earmark.io.slp.opening import is_labels_file, opened, read_provenance
from earmark.project import ANSWERS

_MAKERS = {"earmark_version", "sleap_nn_version"}


def precious_content(path: Path, source: Path) -> str | None:
    """In words, what would be lost if something made from `source` replaced the file."""
    with opened(path) as file:
        if _holds_labels(file):
            return "a person's labels"
        if any(re.fullmatch(r"video\d+", name) and "video" in file[name] for name in file):
            return "video frames"
        record = read_provenance(file)
        # SLEAP 1.x drops the dataset, and its successors note the name of each file that they open.
        is_as_written = "provenance_json" in file and tables.OPENED_AS not in record
        if len(file.get("tracks_json", ())) and not (is_as_written and record.keys() & _MAKERS):
            return "tracks that a person may have proofread"
    is_only_here = ANSWERS in record and record[ANSWERS] != _answers(source)
    return "a person's answers" if is_only_here else None


def _holds_labels(file: h5py.File) -> bool:
    if (tables.read_table(file, "instances")["instance_type"] == tables.USER).any():
        return True
    for name in (*tables.ANNOTATIONS, "events", "negative_frames"):
        if len(file.get(name, ())):
            is_predicted = tables.read_column(file, name, "is_predicted")
            if is_predicted is None or not is_predicted.all():
                return True
    return False


def _answers(path: Path) -> object:
    if not (path.is_file() and path.suffix.lower() == ".slp" and is_labels_file(path)):
        return None
    with opened(path) as file:
        return read_provenance(file).get(ANSWERS)
