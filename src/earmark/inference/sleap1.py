"""SLEAP 1.x model folders, put in sleap-nn's terms."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import torch
from sleap_io.io.skeleton import SkeletonDecoder

from earmark.io.keras import read_keras_arrays

CONFIG, WEIGHTS = "training_config.json", "best_model.h5"

# A configuration's heads, backbones, pre-processing and skeletons.
Parts: TypeAlias = tuple[Any, Any, Any, list[Any]]

_ONE_HEAD = ("single_instance", "centroid", "centered_instance")


def read_config(path: Path) -> Parts:
    stored = json.loads(path.read_bytes())
    model, data = stored["model"], stored["data"]
    heads = {
        "bottomup" if kind == "multi_instance" else kind: (
            {"confmaps": head} if kind in _ONE_HEAD else head
        )
        for kind, head in model["heads"].items()
        if head
    }
    old = data["preprocessing"]
    steps = old | {
        "scale": old.get("input_scaling"),
        "max_height": old.get("target_height"),
        "max_width": old.get("target_width"),
        "crop_size": data["instance_cropping"].get("crop_size"),
    }
    skeletons = [SkeletonDecoder().decode(one) for one in data["labels"]["skeletons"]]
    return heads, model["backbone"], steps, skeletons


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """Keyed by layer, and with the axes in torch's order."""
    weights = {}
    for (layer, role), array in read_keras_arrays(path).items():
        name = layer.removesuffix("_0") + (".weight" if role == "kernel" else f".{role}")
        axes = {4: (3, 2, 0, 1), 2: (1, 0)}.get(array.ndim, range(array.ndim))
        weights[name] = torch.from_numpy(array).permute(*axes).float().contiguous()
    return weights
