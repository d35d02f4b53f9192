"""Model folders with chosen weights, for the kinds that have no trained model here."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import torch
import yaml
from sleap_io.io.skeleton import SkeletonEncoder, SkeletonYAMLDecoder


def parts(source):
    config = yaml.safe_load((source / "training_config.yaml").read_text())
    return config, torch.load(source / "best.ckpt", weights_only=True)["state_dict"]


def save(name, config, weights):
    shutil.rmtree(name, ignore_errors=True)
    Path(name).mkdir()
    Path(name, "training_config.yaml").write_text(yaml.safe_dump(config))
    torch.save({"state_dict": weights}, Path(name, "best.ckpt"))
    return Path(name)


def recast(source, kind, renamed=("", ""), heads=None, layers=None):
    """`source`'s confidence maps in a model of another `kind`, with more `heads` and `layers`."""
    config, weights = parts(source)
    old = next(filter(None, config["model_config"]["head_configs"].values()))
    config["model_config"]["head_configs"] = {kind: {"confmaps": old["confmaps"]} | (heads or {})}
    weights = {k.replace(*renamed): v for k, v in weights.items() if "head_layers.1" not in k}
    for name, (weight, bias) in (layers or {}).items():
        weights[f"model.head_layers.1.{name}.weight"] = weight
        weights[f"model.head_layers.1.{name}.bias"] = torch.tensor(bias)
    return save(kind, config, weights)


def as_sleap1(source, offsets=None):
    """A bottom-up model as SLEAP 1.x stores one. `offsets` is (x, y) for every peak, in cells."""
    (config, weights), folder = parts(source), Path("sleap1")
    model, skeleton = config["model_config"], config["data_config"]["skeletons"][0]
    skeleton = json.loads(SkeletonEncoder().encode(SkeletonYAMLDecoder().decode(skeleton)))
    heads = {"multi_instance": model["head_configs"]["bottomup"]}
    data = {"preprocessing": {}, "instance_cropping": {}, "labels": {"skeletons": [skeleton]}}
    stored = {"data": data, "model": {"backbone": model["backbone_config"], "heads": heads}}
    folder.mkdir(exist_ok=True)
    (folder / "training_config.json").write_text(json.dumps(stored))
    if offsets:
        confmaps = weights["model.head_layers.0.MultiInstanceConfmapsHead.0.weight"]
        weights["OffsetRefinementHead.0.weight"] = 0 * confmaps.repeat(2, 1, 1, 1)
        weights["OffsetRefinementHead.0.bias"] = torch.tensor(offsets * len(confmaps))
    with h5py.File(folder / "best_model.h5", "w") as file:
        for key, tensor in weights.items():
            *_, layer, role = key.replace("Head.0", "Head_0").split(".")
            array = tensor.numpy() if role == "bias" else np.transpose(tensor.numpy(), (2, 3, 1, 0))
            file[f"model_weights/{layer}/{layer}/{'bias' if role == 'bias' else 'kernel'}:0"] = (
                array
            )
    return folder
