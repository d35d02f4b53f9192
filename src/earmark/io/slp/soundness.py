"""Damage that HDF5 does not notice, and that would crash it, hang it or use up the memory."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from h5py import h5t

from earmark.io.slp import tables

_BEST_COMPRESSION = 2_000  # gzip's is about half this
_SMALL_BYTES = 2**20

# From the HDF5 file format specification, "Global Heap", with addresses and lengths of 8 bytes.
_TEXT = np.dtype([("length", "<u4"), ("heap", "<u8"), ("index", "<u4")])  # where a text is kept
_HEAP = struct.Struct("<4s4xQ")  # its signature and its size
_HEAP_OBJECT = struct.Struct("<H6xQ")  # its index, which is 0 for free space, and its size


def check_tables(file: h5py.File) -> None:
    """Raise ValueError unless it is safe to read and rewrite the tables."""
    heaps = set()
    is_usual = not file.userblock_size and file.id.get_create_plist().get_sizes() == (8, 8)
    with Path(file.filename).open("rb") as raw:
        for name in tables.READ:
            item = file.get(name)
            for dataset in item.values() if isinstance(item, h5py.Group) else [item]:
                if not isinstance(dataset, h5py.Dataset):
                    continue
                if _is_complex(dataset.dtype) or not _is_ordinary(dataset.id.get_type()):
                    raise ValueError(f"its table {name} holds an unknown kind of number")
                if _is_hollow(dataset):
                    raise ValueError(f"its table {name} claims far more rows than it holds")
                if is_usual and name.endswith("_json") and dataset.dtype == object:
                    heaps |= _heaps_of(dataset, raw)
        if not all(_is_whole(heap, raw, file.id.get_filesize()) for heap in heaps):
            raise ValueError("its store of text is broken")


def _is_complex(row: np.dtype[Any]) -> bool:
    """NumPy would drop a part of such a number, and go on."""
    return row.kind == "c" or any(row[name].kind == "c" for name in row.names or ())


def _is_ordinary(kind: Any) -> bool:
    """HDF5 overruns its buffers in converting numbers whose bits are described wrongly."""
    if isinstance(kind, h5t.TypeCompoundID):
        return all(_is_ordinary(kind.get_member_type(i)) for i in range(kind.get_nmembers()))
    if isinstance(kind, h5t.TypeEnumID | h5t.TypeArrayID):
        return _is_ordinary(kind.get_super())
    if isinstance(kind, h5t.TypeIntegerID):
        return (kind.get_offset(), kind.get_precision()) == (0, 8 * kind.get_size())
    return not isinstance(kind, h5t.TypeFloatID) or kind == h5t.py_create(kind.dtype)


def _is_hollow(dataset: h5py.Dataset) -> bool:
    """HDF5 makes up the rows that are not stored, however many they are."""
    claimed = (dataset.size or 0) * dataset.dtype.itemsize
    return claimed > _SMALL_BYTES and claimed > _BEST_COMPRESSION * dataset.id.get_storage_size()


def _heaps_of(texts: h5py.Dataset, raw: BinaryIO) -> set[int]:
    """The addresses at which an uncompressed table keeps its texts."""
    if texts.id.get_create_plist().get_nfilters():
        return set()
    pieces = [] if texts.chunks else [(texts.id.get_offset(), texts.id.get_storage_size())]
    if texts.chunks:
        texts.id.chunk_iter(lambda chunk: pieces.append((chunk.byte_offset, chunk.size)))
    stored, wanted = b"", (texts.size or 0) * _TEXT.itemsize
    for start, size in pieces:
        if start is not None:
            raw.seek(start)
            stored += raw.read(min(size, wanted - len(stored)))
    return set(np.frombuffer(stored, _TEXT)["heap"].tolist()) - {0}


def _is_whole(heap: int, raw: BinaryIO, file_size: int) -> bool:
    """HDF5 walks from object to object, and never gets past one that takes no room."""
    if heap + _HEAP.size > file_size:
        return False
    raw.seek(heap)
    signature, size = _HEAP.unpack(raw.read(_HEAP.size))
    if signature != b"GCOL" or not _HEAP.size <= size <= file_size - heap:
        return False
    objects, at = raw.read(size - _HEAP.size), 0
    while at + _HEAP_OBJECT.size <= len(objects):
        index, length = _HEAP_OBJECT.unpack_from(objects, at)
        if not index and length < _HEAP_OBJECT.size:
            return False
        at += _HEAP_OBJECT.size + -(-length // 8) * 8 if index else length
    return at <= len(objects)
