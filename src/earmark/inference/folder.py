"""A sleap-nn model folder: `training_config.yaml` and `best.ckpt`."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sleap_io
import yaml
from sleap_io.io.skeleton import SkeletonYAMLDecoder

from earmark.errors import InputError
from earmark.inference.unet import UNetLayout

log = logging.getLogger(__name__)

_CONFIG, _WEIGHTS = "training_config.yaml", "best.ckpt"
_HEADS = {"centroid": "CentroidConfmapsHead", "centered_instance": "CenteredInstanceConfmapsHead"}
_SUPPORTED = "This version runs top-down pairs: a centroid and a centered_instance UNet."


@dataclass(frozen=True)
class ModelFolder:
    """What inference needs from a training configuration."""

    path: Path
    kind: str  # "centroid" or "centered_instance"
    layout: UNetLayout
    skeleton: sleap_io.Skeleton
    ensure_rgb: bool
    ensure_grayscale: bool
    max_height: int | None
    max_width: int | None
    scale: float
    crop_size: int | None

    @property
    def weights(self) -> Path:
        return self.path / _WEIGHTS


def read_folder(path: Path) -> ModelFolder:
    """`path` is the folder, or a configuration or checkpoint in it."""
    if not path.exists():
        raise InputError(f"The model {path} does not exist. Check the path.")
    folder = path if path.is_dir() else path.parent
    if not (folder / _CONFIG).exists() and (folder / "training_config.json").exists():
        raise InputError(f"{folder} is a SLEAP 1.x model, which this version cannot run.")
    for name in (_CONFIG, _WEIGHTS):
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Name the folder that sleap-nn train made.")
    if path != folder and path.name not in (_CONFIG, _WEIGHTS):
        log.warning("%s stands for its folder, so %s is loaded.", path, _WEIGHTS)
    try:
        return _parse(folder, yaml.safe_load((folder / _CONFIG).read_bytes()))
    except InputError:
        raise
    except (AttributeError, LookupError, OSError, TypeError, ValueError, yaml.YAMLError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{folder / _CONFIG} is not a usable configuration: {cause}.") from error


def _parse(folder: Path, config: dict[str, Any]) -> ModelFolder:
    kind, heads = _chosen(config["model_config"]["head_configs"])
    backbone, unet = _chosen(config["model_config"]["backbone_config"])
    steps = _set(config["data_config"].get("preprocessing"))
    for is_supported, trait in (
        (kind in _HEADS, f"is a {kind} model"),
        (backbone == "unet", f"has a {backbone} backbone"),
        (steps.get("crop_mode", "fixed") == "fixed", "crops by bounding box"),
    ):
        if not is_supported:
            raise InputError(f"{folder} {trait}. {_SUPPORTED}")

    head = _set(heads["confmaps"])
    sizes = {name: _size(steps, name) for name in ("max_height", "max_width", "crop_size")}
    if not 0 < (scale := float(steps.get("scale", 1))) < 100:
        raise ValueError(f"its scale is {scale}")
    return ModelFolder(
        path=folder,
        kind=kind,
        layout=UNetLayout(
            head=_HEADS[kind],
            head_stride=_size(head, "output_stride") or 1,
            sigmoid=bool(head.get("use_sigmoid_activation")),
            max_stride=_size(unet, "max_stride") or 16,
            stem_stride=_size(unet, "stem_stride") or 1,
            convs_per_block=_size(unet, "convs_per_block") or 2,
            middle_block=bool(unet.get("middle_block", True)),
            up_interpolate=bool(unet.get("up_interpolate", True)),
        ),
        skeleton=SkeletonYAMLDecoder().decode(config["data_config"]["skeletons"][0]),
        ensure_rgb=bool(steps.get("ensure_rgb")),
        ensure_grayscale=bool(steps.get("ensure_grayscale")),
        scale=scale,
        **sizes,
    )


def _set(section: dict[str, Any] | None) -> dict[str, Any]:
    return {key: value for key, value in (section or {}).items() if value is not None}


def _chosen(alternatives: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    name, section = list(_set(alternatives).items())[0]  # noqa: RUF015 (empty is a LookupError)
    return name, _set(section)


def _size(section: dict[str, Any], name: str) -> int | None:
    value = section.get(name)
    if value is not None and not (isinstance(value, int) and 0 <= value < 100_000):
        raise ValueError(f"its {name} is {value!r}")
    return value or None
