"""Where the networks run, and how to keep that device busy."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from earmark.errors import UsageError

_MOST_LANES = 4  # each holds a batch's activations
_GPU_LANES = 2  # one keeps the device busy while the other waits for its batch's peaks
# The most frames in a batch, and the most pixels.
_CPU_BATCH = 8, 2**18  # more no longer fits the processor's cache
_GPU_BATCH = 32, 2**22  # sleap-nn's four frames, if they are 1024 pixels square

# glibc's mallopt parameters, and the values that make it serve every block from one heap.
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_ONE_HEAP = {_M_TRIM_THRESHOLD: 2**30, _M_MMAP_MAX: 0, _M_ARENA_MAX: 1}


def choose_device(name: str) -> torch.device:
    has_mps, n_cuda = torch.backends.mps.is_available(), torch.cuda.device_count()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if has_mps else "cpu")
    kind, _, index = name.partition(":")
    if not {"cpu": True, "mps": has_mps, "cuda": int(index or 0) < n_cuda}[kind]:
        raise UsageError(f"torch finds no {name} device on this computer. Use --device auto.")
    return torch.device(kind, int(index)) if index else torch.device(kind)


def suitable_batch_size(device: torch.device, frame_pixels: int) -> int:
    frames, pixels = _CPU_BATCH if device.type == "cpu" else _GPU_BATCH
    return min(max(pixels // frame_pixels, 1), frames)


@contextmanager
def lanes(device: torch.device) -> Iterator[int]:
    """Yield how many batches to run side by side, having shared torch's threads among them.

    On a CPU, cores that each take a batch of their own waste no time waiting for each other
    between layers.
    """
    if device.type != "cpu":
        # TF32 keeps three digits, too few for points to agree with the CPU's.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            yield _GPU_LANES if device.type == "cuda" else 1  # MPS is not safe across threads
        return
    _keep_freed_memory()
    threads = torch.get_num_threads()
    count = max(range(1, _MOST_LANES + 1), key=lambda n: (threads // n * n, n))
    torch.set_num_threads(threads // count)
    try:
        yield count
    finally:
        torch.set_num_threads(threads)


def _keep_freed_memory() -> None:
    """Stop glibc from handing each layer's output back to the kernel, to be zeroed for the next.

    That takes up to half the time on large frames. The setting lasts as long as the process.
    """
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        for parameter, value in _ONE_HEAP.items():
            ctypes.CDLL(None).mallopt(parameter, value)
