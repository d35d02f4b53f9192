"""The inference options."""

import re
from dataclasses import dataclass

from earmark.errors import UsageError
from earmark.options import OptionTable, option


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

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", self.device):
            raise UsageError(f"--device takes auto, cpu, cuda, cuda:N or mps, not {self.device!r}.")
        has_patch = self.integral_patch_size != InferenceConfig.integral_patch_size
        if has_patch and self.integral_refinement == "none":
            raise UsageError("--integral_patch_size has no effect without refinement. Remove it.")
