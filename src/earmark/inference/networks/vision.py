"""ConvNeXt and Swin encoders, on torchvision's modules."""

from typing import Any

from torch import Tensor, nn
from torchvision.models import convnext, swin_transformer

from earmark.inference.folder import Section
from earmark.inference.networks.layers import Encoder, Weights, convolve, pooled

# The published sizes (Liu et al., 2021 and 2022): the first stage's width, and the third's depth.
_CONVNEXTS = {"tiny": (96, 9), "small": (96, 27), "base": (128, 27), "large": (192, 27)}
_SWINS = {"tiny": (96, 6), "small": (96, 18), "base": (128, 18)}
_SWIN_HEAD_WIDTH = 32


def vision_encoder(family: str, config: Section, weights: Weights) -> Encoder:
    width, channels, patch, _ = weights.unused["enc.features.0.0.weight"].shape
    stem_stride, is_swin = config.size("stem_patch_stride", 2), family == "swint"
    parts = _swin(config) if is_swin else _convnext(config)
    stages: Any = parts["features"]
    stages[0][0] = nn.Conv2d(channels, width, patch, stem_stride, padding=1)
    weights.fill(parts, "enc.")
    middle = weights.middle()

    def run(x: Tensor) -> list[Tensor]:
        outputs = [x := stage(x) for stage in stages]
        maps = [*outputs[::2], parts["norm"](x)]  # the skips are taken before each stage
        *skips, last = [one.permute(0, 3, 1, 2) for one in maps] if is_swin else maps
        return [*skips, convolve(pooled(last), middle)]

    return Encoder(run, channels, 16 * stem_stride)


def _convnext(config: Section) -> nn.ModuleDict:
    if size := _CONVNEXTS.get(config.get("model_type", "tiny")):
        widths, depths = [size[0] << stage for stage in range(4)], [3, 3, size[1], 3]
    else:
        widths, depths = config["arch"]["channels"], config["arch"]["depths"]
    stages = map(convnext.CNBlockConfig, widths, [*widths[1:], None], depths)
    return nn.ModuleDict(
        {"features": convnext.ConvNeXt(list(stages)).features, "norm": nn.Identity()}
    )


def _swin(config: Section) -> nn.ModuleDict:
    width, depth = _SWINS[config.get("model_type", "tiny")]
    heads = [(width << stage) // _SWIN_HEAD_WIDTH for stage in range(4)]
    window = config.get("window_size", 7)
    window = window if isinstance(window, list) else [window] * 2
    whole = swin_transformer.SwinTransformer([4, 4], width, [2, 2, depth, 2], heads, window)
    return nn.ModuleDict({"features": whole.features, "norm": whole.norm})
