"""Seeded ways to damage a file in place. Each takes a path and a `random.Random`."""

import json
import re
from contextlib import suppress

import h5py
import numpy as np
import pyarrow
import pyarrow.parquet

WHOLE = (-1, -2, 0, 1, 3, 255, 65_536, 2**31 - 1, 2**32, 2**53 - 1, 2**63 - 1, -(2**63))
REAL = (np.nan, np.inf, -np.inf, -1.0, 0.0, 0.5, 1e-30, 1e-3, 6e4, 9e11, 3e38, 1e308)
VALUES = (None, True, -1, 7, 10**30, 1e999, "", "é\0", "\ud800", "x" * 9000, [], [[]], {}, {"a": 1})
WORDS = (
    *("", "nan", "inf", "-inf", "-1", "0", "0.5", "1e308", "1e-320", "9e11", "3000000000", "1e15"),
    *("9" * 30, "9" * 5000, "²", "٣", "é", '"', "'", "\0", "=A1", "x" * 200_000, "true", "null"),
    *("[1, [2]]", "{a: {b: 1}}", "{[1]: 2}", "[" * 5000, "&a [*a]", "*b", "!!binary x", "~", "\r"),
)
TYPES = ("u1", "i1", "i8", "u8", "f2", "f8", ">i4", ">f8", "?", "c8", "S4")


def of_bytes(path, rng):
    data = bytearray(path.read_bytes())
    filled = np.flatnonzero(data).tolist()  # HDF5 leaves much unused
    for _ in range(rng.choice((1, 1, 4, 30))):
        at, count = rng.choice(filled), rng.choice((1, 1, 8, 200))
        data[at : at + count] = rng.choice((rng.randbytes(count), bytes(count), b"\xff" * count))
    cut = rng.randrange(len(data))
    path.write_bytes(rng.choice([data] * 8 + [data[:cut], data[:cut] + data[cut + 1 :]]))


def of_text(path, rng):
    lines = path.read_text(encoding="utf-8").splitlines()
    at = rng.randrange(len(lines))
    if rng.random() < 0.2:
        lines[at : at + 1] = rng.choice(([], [lines[at]] * 2, [lines[at]] * 20_000, lines[::-1]))
    else:
        parts = re.split(r"(: |[,; =])", lines[at])
        parts[rng.choice((-1, rng.randrange(len(parts))))] = rng.choice(WORDS)
        lines[at] = "".join(parts)
    encoding = rng.choice(["utf-8"] * 18 + ["utf-16", "cp1252"])
    path.write_text("\n".join(lines), encoding, errors="replace")


def of_parquet(path, rng):
    table = pyarrow.parquet.read_table(path)
    place = rng.randrange(table.num_columns)
    name, cells = table.column_names[place], table.column(place).to_pylist()
    if rng.random() < 0.5:
        cells = [cell if isinstance(cell, int | float) else 0 for cell in cells]
        cells = [*map(float, cells[:-1]), rng.choice((None, *REAL, *map(float, WHOLE)))]
    else:
        others = (None, "é", b"\xff", [1, 2], [], {"a": 1}, True, np.datetime64(2**60, "us"))
        cells = [rng.choice(others)] * len(table)
    table = table.remove_column(place)
    if rng.random() < 0.9:
        table = table.append_column(rng.choice((name, name, "x")), pyarrow.array(cells))
    pyarrow.parquet.write_table(table, path)


def of_headers(path, rng):
    """The bytes with which HDF5 describes its columns, its texts and its chunks."""
    data = bytearray(path.read_bytes())
    marks = [found.start() for found in re.finditer(rb"GCOL|TREE|SNOD|score\0|scale_.\0", data)]
    for _ in range(rng.choice((1, 3))):
        data[rng.choice(marks) + rng.randrange(100)] = rng.choice((0, 255, rng.randrange(256)))
    path.write_bytes(data)


def of_values(path, rng):
    """One cell of an HDF5 table, or a whole column."""
    with h5py.File(path, "r+") as file, np.errstate(all="ignore"):
        sets = [file[name] for name in _names(file) if isinstance(file[name], h5py.Dataset)]
        sets = [one for one in sets if one.size and one.shape and one.dtype.kind in "Viuf"]
        dataset, field = rng.choice([(one, f) for one in sets for f in one.dtype.names or [...]])
        rows = dataset[()]
        column = rows[field]
        value = np.array(rng.choice(REAL if column.dtype.kind == "f" else WHOLE))
        column[rng.choice((..., rng.randrange(len(column))))] = value.astype(column.dtype)
        dataset[...] = rows


def of_json(path, rng):
    with h5py.File(path, "r+") as file:
        name = rng.choice(("json", "format_id", "tracks_json", "videos_json", "provenance_json"))
        attributes = file["metadata"].attrs
        if name == "format_id":
            attributes[name] = rng.choice((*REAL, 1.0, 1.1, "2", "two", [1, 2]))
        elif name == "json":
            attributes[name] = np.bytes_(_other_json(attributes[name], rng))
        else:
            rows = np.array(file.pop(name)[()], object)
            at = rng.randrange(rows.size)
            rows.flat[at] = _other_json(rows.flat[at], rng)
            file[name] = rows.astype("S")


def of_structure(path, rng):
    """A dataset is lost, or changes its shape, its type or its columns."""
    with h5py.File(path, "r+") as file, np.errstate(all="ignore"):
        name = rng.choice(_names(file))
        old, way = file.pop(name), rng.randrange(9)
        rows = np.atleast_1d(old[()] if isinstance(old, h5py.Dataset) else np.arange(3))
        rows = rows.astype("S") if rows.dtype == object else rows
        if way == 0:
            file.create_group(name)
        elif way == 1:  # it claims far more than it stores
            shape = list(rows.shape)
            shape[rng.choice((0, -1))] = rng.choice((10**6, 10**9, 10**12))
            file.create_dataset(name, shape, rows.dtype)
        elif way == 2:
            file[name] = rng.choice((h5py.Empty("f8"), h5py.SoftLink("/nowhere"), 7, "text"))
        elif way < 5:
            shapes = rows[:0], rows[1:], rows[::-1], rows[..., None], rows[None], rows[..., :0]
            file[name] = rng.choice((*shapes, np.concatenate([rows, rows])))
        elif way < 8:
            with suppress(ValueError, OverflowError):  # text that is no number: then it is lost
                file[name] = _retyped(rows, rng)


def _names(file):
    names = []
    file.visit(names.append)
    return names


def _retyped(rows, rng):
    if not rows.dtype.names:
        return rows.astype(rng.choice(TYPES))
    fields = {name: rows.dtype[name] for name in rows.dtype.names}
    name = rng.choice(rows.dtype.names)
    fields[name] = rng.choice((*TYPES, "(2,)i8", None, None))
    kept = [(name, kind) for name, kind in fields.items() if kind is not None]
    changed = np.zeros(rows.shape, kept)
    for name, _ in kept:
        changed[name].T[...] = rows[name]
    return changed


def _other_json(text, rng):
    def changed(value):
        if not value or not isinstance(value, dict | list) or rng.random() < 0.15:
            return rng.choice(VALUES)
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.15:
            del value[key]
        else:
            value[key] = changed(value[key])
        return value

    others = b"", b"[" * 50_000, text[: len(text) // 2], b"\xff" + text
    return (
        rng.choice(others) if rng.random() < 0.1 else json.dumps(changed(json.loads(text))).encode()
    )
