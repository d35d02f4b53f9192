"""An analysis file's note of the labels file that it goes with."""

import os
from pathlib import Path

import h5py


def link_to_labels(analysis: Path, labels: Path) -> None:
    """For when the labels file moves after the two were written."""
    with h5py.File(analysis, "r+") as file:
        del file["labels_path"]
        file["labels_path"] = os.fsencode(labels)
