"""The inference options."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.errors import UsageError
from earmark.options import OptionTable, option

HARMLESS = ("device", "batch_size", "allow_download")  # the options that never change a result
OVERRIDES = (
    *("max_height", "max_width", "input_scale", "ensure_rgb", "ensure_grayscale"),
    *("backbone_ckpt_path", "head_ckpt_path"),
)


def _override(kind: type, help: str, **details: Any) -> Any:
    return option(kind, None, f"{help} Unset, as in training.", **details)


def _for_masks(name: str, kind: type, default: Any, help: str, **details: Any) -> Any:
    flags = (f"--{name}", f"--{name.replace('_', '-')}")
    negative = f"--no-{flags[1][2:]}" if kind is bool else ""
    return option(kind, default, f"Masks: {help}", low=0, flags=flags, negative=negative, **details)


@dataclass(frozen=True, kw_only=True)
class InferenceConfig(OptionTable):
    """How to run the models."""

    title = "Models"

    device: str = option(
        str,
        "auto",
        "auto, cpu, cuda, cuda:N or mps. auto takes a GPU if there is one.",
        flags=("--device", "-d"),
    )
    batch_size: int | None = option(
        int,
        None,
        "Frames that go through a model at once. Unset, it suits the device.",
        low=1,
        flags=("--batch_size", "-b"),
    )
    max_instances: int | None = option(
        int,
        None,
        "Keep only this many animals a frame, the most confident.",
        low=1,
        flags=("--max_instances", "-n"),
    )
    peak_threshold: float = option(
        float,
        0.2,
        "The least confidence for a node to be found.",
        low=0,
        flags=("--peak_threshold", "--peak-conf-threshold"),
    )
    centroid_peak_threshold: float | None = option(
        float, None, "The same for finding an animal. Unset, --peak_threshold.", low=0
    )
    integral_refinement: str = option(
        str, "integral", "Whether to place points between pixels.", choices=("integral", "none")
    )
    integral_patch_size: int = option(
        int, 5, "The side of the patch that places a point, in cells.", low=1, high=99
    )
    centroid_only: bool = option(
        bool,
        False,
        "Of a top-down pair, run just the centroid model.",
        flags=("--centroid_only", "--centroid-only"),
    )
    anchor_part: str | None = option(
        str, None, "Without a centroid model: the labelled node to crop around.", keeps_case=True
    )

    max_height: int | None = _override(int, "The height that frames are fitted to.", low=1)
    max_width: int | None = _override(int, "The width that frames are fitted to.", low=1)
    input_scale: float | None = _override(float, "The scale after that.", low=0.01, high=16)
    crop_size: int | None = _override(int, "The side of a top-down crop.", low=2, high=8192)
    ensure_rgb: bool | None = _override(bool, "Turn frames to colour.")
    ensure_grayscale: bool | None = _override(bool, "Turn frames to grey.")
    backbone_ckpt_path: Path | None = option(Path, None, "Take the weights from this checkpoint.")
    head_ckpt_path: Path | None = option(Path, None, "Take the heads' weights from this one.")
    allow_download: bool = option(
        bool, False, "Let a pretrained backbone fetch its description from Hugging Face."
    )

    max_edge_length_ratio: float = option(
        float, 0.25, "Bottom-up: the longest usual edge, as a share of the frame.", positive=True
    )
    dist_penalty_weight: float = option(float, 1.0, "Bottom-up: the cost of a longer one.", low=0)
    n_points: int = option(int, 10, "Bottom-up: the samples along an edge.", low=1, high=1000)
    min_line_scores: float = option(float, 0.25, "Bottom-up: the lowest score for an edge.")
    min_instance_peaks: float = option(
        float, 0.0, "Bottom-up: the fewest nodes in a pose. Up to 1, a share of them all.", low=0
    )

    fg_threshold: float = _for_masks("fg_threshold", float, 0.5, "the least confidence.", high=1)
    center_nms_kernel: int = _for_masks(
        "center_nms_kernel", int, 3, "an odd number of cells within which there is one centre."
    )
    distance_gate_alpha: float | None = _for_masks(
        "distance_gate_alpha", float, None, "drop cells that miss their centre by this many radii."
    )
    mask_cleanup: bool = _for_masks(
        "mask_cleanup", bool, False, "keep the largest part, and fill its holes."
    )
    mask_cleanup_radius: int = _for_masks(
        "mask_cleanup_radius", int, 0, "before that, smooth over this many cells."
    )
    min_mask_area: int = _for_masks("min_mask_area", int, 0, "the fewest pixels to keep.")
    full_res_masks: bool = _for_masks(
        "full_res_masks", bool, False, "store them at the frame's size, not the model's."
    )

    def changed(self) -> dict[str, Any]:
        """The options that can alter a result, and are not at their defaults."""
        return {
            name: value
            for name, value in self.as_dict().items()
            if name not in HARMLESS and value != getattr(InferenceConfig, name)
        }

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", self.device):
            raise UsageError(f"--device takes auto, cpu, cuda, cuda:N or mps, not {self.device!r}.")
        has_patch = self.integral_patch_size != InferenceConfig.integral_patch_size
        if has_patch and self.integral_refinement == "none":
            raise UsageError("--integral_patch_size has no effect without refinement. Remove it.")
        if self.ensure_rgb and self.ensure_grayscale:
            raise UsageError("--ensure_rgb and --ensure_grayscale are opposites. Keep one.")
        if self.center_nms_kernel % 2 == 0:
            raise UsageError(f"--center_nms_kernel must be odd, not {self.center_nms_kernel}.")
        if self.mask_cleanup_radius and not self.mask_cleanup:
            raise UsageError("--mask_cleanup_radius has no effect without --mask_cleanup. Add it.")
