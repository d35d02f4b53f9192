"""Encoders from Hugging Face, on the modules of transformers. All weights are the checkpoint's."""

from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from torch import Tensor

from earmark.errors import InputError
from earmark.inference.folder import ModelFolder
from earmark.inference.networks.layers import Encoder, Weights
from earmark.inference.networks.tokens import token_pyramid

_DEFAULT_NAME = "facebook/convnextv2-nano-22k-224"  # sleap-nn's
_TRIAL_SIDE = 128  # of the image that shows a backbone's stride
# A description can name code on the hub, for a whole model or for its attention.
_NO_CODE = {"trust_remote_code": False, "attn_implementation": "eager"}


def pretrained_encoder(folder: ModelFolder, weights: Weights, may_download: bool) -> Encoder:
    config, described = folder.backbone, _description(folder, may_download)
    mean, spread = weights.tensor("image_mean"), weights.tensor("image_std")
    if "tap_norms.0" in weights:
        model = weights.fill(transformers.AutoModel.from_config(described, **_NO_CODE), "enc.")
        features, stride = token_pyramid(model, config, weights)
    else:
        features = _stages(described, folder, weights)
        blank = torch.zeros(1, mean.shape[1], _TRIAL_SIDE, _TRIAL_SIDE, device=mean.device)
        stride = _TRIAL_SIDE // features(blank)[-1].shape[2]

    def run(x: Tensor) -> list[Tensor]:
        return features((x - mean) / spread if config.get("normalize", True) else x)

    return Encoder(run, mean.shape[1], stride)


def _description(folder: ModelFolder, may_download: bool) -> Any:
    """The architecture, which a model folder names but does not hold."""
    name = folder.backbone.get("model_name", _DEFAULT_NAME)
    revision = folder.backbone.get("revision", "main")
    try:
        place = name if may_download or Path(name).is_dir() else _cached(name, revision)
        described = transformers.AutoConfig.from_pretrained(
            place, revision=revision, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        way_out = "Check the name and the network" if may_download else "Add --allow_download, once"
        raise InputError(
            f"{folder.path} is built on {name}, whose description is not at hand. {way_out}."
        ) from error
    if described.model_type == "timm_wrapper":
        raise InputError(f"{folder.path} has a timm backbone, which earmark cannot run.")
    return described


def _cached(name: str, revision: str) -> str:
    """Looked up here, since the hub's client goes online even when told to use only local files."""
    path = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(path, str):
        raise FileNotFoundError(name)
    return path


def _stages(described: Any, folder: ModelFolder, weights: Weights) -> Any:
    """A backbone's last feature map at each stride or, for an embedding, its very last."""
    every = folder.backbone.get("out_indices") or range(len(described.stage_names))
    described.out_indices = [-1] if folder.kind == "embedding" else list(every)
    described.reshape_hidden_states = described.apply_layernorm = True
    model = weights.fill(transformers.AutoBackbone.from_config(described, **_NO_CODE), "enc.")
    return lambda x: list({one.shape[2:]: one for one in model(x).feature_maps}.values())
