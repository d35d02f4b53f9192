"""Sharing a computer's GPUs among processes."""

from dataclasses import replace

import torch

from earmark.inference.config import InferenceConfig


def usable_gpus(config: InferenceConfig) -> int:
    """How many there are to choose from: 0 if --device has chosen."""
    return torch.cuda.device_count() if config.device in ("auto", "cuda") else 0


def with_a_gpu_each(config: InferenceConfig, process: int) -> InferenceConfig:
    """Processes, counted from 0, take the GPUs in turn."""
    count = usable_gpus(config)
    return replace(config, device=f"cuda:{process % count}") if count > 1 else config
