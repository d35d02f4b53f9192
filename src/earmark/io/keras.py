"""The arrays of a Keras model file. Its graph, which can hold code, is never read."""

from pathlib import Path

import h5py
import numpy as np

from earmark.errors import InputError


def read_keras_arrays(path: Path) -> dict[tuple[str, str], np.ndarray]:
    """Keyed by layer and role, such as "kernel" or "bias"."""
    arrays = {}

    def collect(name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset):
            layer, *_, role = name.split("/")
            arrays[layer, role.removesuffix(":0")] = item[()]

    try:
        with h5py.File(path, "r") as file:
            file["model_weights"].visititems(collect)
    except (KeyError, OSError, ValueError) as error:
        raise InputError(f"{path} is damaged, or not a SLEAP model. Copy it again.") from error
    return arrays
