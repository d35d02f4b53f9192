"""A model folder: sleap-nn's `training_config.yaml` and `best.ckpt`, or SLEAP 1.x's files."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sleap_io
import yaml
from sleap_io.io.skeleton import SkeletonYAMLDecoder

from earmark.errors import InputError
from earmark.inference import sleap1

log = logging.getLogger(__name__)

_CONFIG, _WEIGHTS = "training_config.yaml", "best.ckpt"

# Each kind's heads: their keys in the configuration, and their names among the weights.
HEADS = {
    "single_instance": {"confmaps": "SingleInstanceConfmapsHead"},
    "centroid": {"confmaps": "CentroidConfmapsHead"},
    "centered_instance": {"confmaps": "CenteredInstanceConfmapsHead"},
    "bottomup": {"confmaps": "MultiInstanceConfmapsHead", "pafs": "PartAffinityFieldsHead"},
    "multi_class_bottomup": {
        "confmaps": "MultiInstanceConfmapsHead",
        "class_maps": "ClassMapsHead",
    },
    "multi_class_topdown": {
        "confmaps": "CenteredInstanceConfmapsHead",
        "class_vectors": "ClassVectorsHead",
    },
    "bottomup_segmentation": {
        "segmentation": "SegmentationHead",
        "center": "InstanceCenterHead",
        "offsets": "CenterOffsetHead",
    },
    "centered_instance_segmentation": {"segmentation": "SegmentationHead"},
    "embedding": {"embedding": "EmbeddingHead"},
}


class Section(dict[str, Any]):
    """The keys of one part of a configuration that are set."""

    def __init__(self, stored: dict[str, Any] | None) -> None:
        super().__init__({key: value for key, value in (stored or {}).items() if value is not None})

    def size(self, name: str, default: int = 0) -> int:
        value = self.get(name, default)
        if not (isinstance(value, int) and 0 <= value < 100_000):
            raise ValueError(f"its {name} is {value!r}")
        return value or default

    def chosen(self) -> tuple[str, "Section"]:
        """The one alternative that is filled in."""
        name = list(self)[0]  # noqa: RUF015 (empty is a LookupError)
        return name, Section(self[name])


@dataclass(frozen=True)
class ModelFolder:
    """What inference needs from a training configuration. A size of 0 is unset."""

    config: Path
    weights: Path
    kind: str  # a key of HEADS
    heads: dict[str, Section]
    family: str  # of the backbone
    backbone: Section
    steps: Section  # the pre-processing, of which the fields below are the part that all read
    skeleton: sleap_io.Skeleton | None
    ensure_rgb: bool
    ensure_grayscale: bool
    max_height: int
    max_width: int
    scale: float
    crop_size: int

    @property
    def path(self) -> Path:
        return self.config.parent

    @property
    def is_keras(self) -> bool:
        return self.weights.name == sleap1.WEIGHTS

    @property
    def head(self) -> Section:
        """The first head, which holds what the model as a whole was told."""
        return next(iter(self.heads.values()))

    @property
    def classes(self) -> list[str]:
        return [str(name) for head in self.heads.values() for name in head.get("classes", ())]


def read_folder(path: Path) -> ModelFolder:
    """`path` is the folder, or a configuration or checkpoint in it."""
    if not path.exists():
        raise InputError(f"The model {path} does not exist. Check the path.")
    folder = path if path.is_dir() else path.parent
    if (folder / "export_metadata.json").exists() and not (folder / _WEIGHTS).exists():
        raise InputError(f"{folder} is an ONNX or TensorRT export. Name the model it came from.")
    is_keras = not (folder / _CONFIG).exists() and (folder / sleap1.CONFIG).exists()
    names = (sleap1.CONFIG, sleap1.WEIGHTS) if is_keras else (_CONFIG, _WEIGHTS)
    for name in names:
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Name the folder that training made.")
    if path != folder and path.name not in names:
        log.warning("%s stands for its folder, so %s is loaded.", path, names[1])
    config, weights = (folder / name for name in names)
    try:
        return _parse(config, weights, *(sleap1.read_config if is_keras else _read_config)(config))
    except InputError:
        raise
    except (AttributeError, LookupError, OSError, TypeError, ValueError, yaml.YAMLError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{config} is not a usable configuration: {cause}.") from error


def _read_config(path: Path) -> sleap1.Parts:
    stored = yaml.safe_load(path.read_bytes())
    model, data = stored["model_config"], stored["data_config"]
    skeletons = [SkeletonYAMLDecoder().decode(one) for one in data.get("skeletons") or ()]
    return model["head_configs"], model["backbone_config"], data.get("preprocessing"), skeletons


def _parse(
    config: Path, weights: Path, kinds: Any, families: Any, stored: Any, skeletons: list[Any]
) -> ModelFolder:
    (kind, heads), (family, backbone) = Section(kinds).chosen(), Section(families).chosen()
    steps = Section(stored)
    for is_refused, trait in (
        (kind.startswith("bbox"), "is a box detector"),
        (kind not in HEADS, f"is a {kind} model"),
        (family not in ("unet", "convnext", "swint", "pretrained"), f"has a {family} backbone"),
        (backbone.get("stacks", 1) != 1, "has stacked UNets"),
        (steps.get("crop_mode", "fixed") != "fixed", "crops by a box detector's boxes"),
        (Section(steps.get("tiling")).get("enabled"), "is a tiled model"),
        (Section(heads.get("class_vectors")).get("global_pool") is False, "has no global_pool"),
    ):
        if is_refused:
            raise InputError(
                f"{config.parent} {trait}, which earmark cannot run. Run it with the program that "
                "trained it, and retrack the output with earmark."
            )
    if not 0 < (scale := float(steps.get("scale", 1))) < 100:
        raise ValueError(f"its scale is {scale}")
    if "confmaps" in heads and kind != "centroid" and not skeletons:
        raise KeyError("skeletons")
    return ModelFolder(
        config=config,
        weights=weights,
        kind=kind,
        heads={key: Section(heads[key]) for key in HEADS[kind]},
        family=family,
        backbone=backbone,
        steps=steps,
        skeleton=skeletons[0] if skeletons else None,
        ensure_rgb=bool(steps.get("ensure_rgb")),
        ensure_grayscale=bool(steps.get("ensure_grayscale")),
        scale=scale,
        **{name: steps.size(name) for name in ("max_height", "max_width", "crop_size")},
    )
