"""Weights from a torch checkpoint, without importing or calling anything that the file names.

A checkpoint is a zip archive of raw arrays and one pickle that describes them. `torch.load` would
either run that pickle's code or, with `weights_only`, refuse the files of early sleap-nn releases,
which pickle their whole configuration.
"""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import torch

from earmark.errors import InputError
from earmark.io.safe import check_readable

_DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "BoolStorage": torch.bool,
}


class _Stored(NamedTuple):
    """Where a tensor is in the archive."""

    dtype: torch.dtype
    key: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Inert:
    """Stands in for every other class and function, and swallows whatever the pickle does to it."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def __call__(self, *arguments: Any, **keywords: Any) -> "_Inert":
        return self

    __setstate__ = __setitem__ = append = extend = add = __call__


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, *layout: _Stored(storage[1], storage[2], *layout[:3])
        if module == "torch" and name in _DTYPES:
            return _DTYPES[name]
        return type("Inert", (_Inert,), {})  # a new class each time, since a pickle may alter it

    def persistent_load(self, storage: Any) -> Any:
        return storage


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """The checkpoint's `state_dict`, in float32."""
    check_readable(path)
    try:
        with zipfile.ZipFile(path) as archive:
            root = archive.namelist()[0].split("/")[0]
            with archive.open(f"{root}/data.pkl") as description:
                stored = _Unpickler(description).load()["state_dict"]
            return {
                str(name): _tensor(archive.read(f"{root}/data/{where.key}"), where)
                for name, where in stored.items()
            }
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{path} is damaged, or not a sleap-nn checkpoint ({error}).") from error


def _tensor(data: bytes, where: _Stored) -> torch.Tensor:
    storage = torch.frombuffer(bytearray(data), dtype=where.dtype)
    tensor = storage.as_strided(where.shape, where.strides, where.offset)
    if tensor.numel() > storage.numel():
        raise ValueError("a tensor is larger than its data")
    return tensor.float().contiguous()
