"""The UNet's encoder. The configuration says which layers it has, and the weights how wide."""

from torch import Tensor

from earmark.inference.folder import Section
from earmark.inference.networks.layers import Encoder, Weights, convolve, pooled


def unet_encoder(config: Section, weights: Weights) -> Encoder:
    max_stride, count = config.size("max_stride", 16), config.size("convs_per_block", 2)
    n_stem = config.size("stem_stride", 1).bit_length() - 1
    n_down = max_stride.bit_length() - 1 - n_stem
    stem = [weights.series(f"stem{b}_conv{{}}", count) for b in range(n_stem)]
    down = [weights.series(f"enc{b}_conv{{}}", count) for b in range(n_down)]
    middle = weights.middle() if config.get("middle_block", True) else []

    def run(x: Tensor) -> list[Tensor]:
        for block in stem:
            x = pooled(convolve(x, block))
        skips = []
        for block in ([[]] if stem else []) + down:  # a stem's output is a skip, and pooled again
            skips.append(convolve(x, block))
            x = pooled(skips[-1])
        return [*skips, convolve(x, middle)]

    return Encoder(run, (stem + down)[0][0].weight.shape[1], max_stride * (2 if stem else 1))
