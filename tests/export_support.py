"""Exporting, and reading back what was exported."""

from pathlib import Path

import h5py
import numpy as np
import pynwb
from support import (
    SHAPE,
    SKELETON,
    cli,
    video,
)

import earmark
from earmark.io.slp.create import create_slp

EVERY = ("out.h5", "out.nwb", "out.csv", "out.parquet", "out.txt")
NAN = np.nan


def export(*outputs, source="in.slp", flags=(), expect=0):
    named = [word for output in outputs for word in ("-o", output)]
    return cli("export", source, *named, *flags, expect=expect)


def arrays(path="out.h5"):
    with h5py.File(path) as file:
        return {name: file[name][()] for name in file}


def thorax_x(path="out.h5"):
    """(tracks, frames)"""
    return arrays(path)["tracks"][:, 0, 1]


def series(field="data", node="thorax", path="out.nwb"):
    """By the name of each estimation, in the first video."""
    with pynwb.NWBHDF5IO(path) as io:
        module = next(m for name, m in io.read().processing.items() if name != "behavior")
        found = module.data_interfaces.items()
        return {name: np.asarray(getattr(one[node], field)) for name, one in found}


def save_rows(frames, tracks):
    points = np.add.outer(np.arange(len(frames)), SHAPE)
    names = [f"t{number}" for number in range(max(tracks) + 1)]
    d = earmark.Detections(frames, points, tracks=tracks, track_names=names)
    create_slp(Path("in.slp"), d, SKELETON, video())
