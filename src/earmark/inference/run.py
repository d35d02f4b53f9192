"""The models over a stream of frames. This thread decodes while others run the networks."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby, islice

import numpy as np
import torch

from earmark.arrays import Ints, Pixels
from earmark.detections import Detections
from earmark.errors import UsageError
from earmark.inference.device import lanes, suitable_batch_size
from earmark.inference.found import Found
from earmark.inference.models.ensemble import Ensemble


def results(
    models: Ensemble, frames: Iterator[tuple[int, Pixels]], labelled: Detections | None
) -> Generator[Found, None, None]:
    """What is found on each batch of the numbered `frames`, in order."""
    pending: deque[Future[Found]] = deque()
    try:
        with lanes(models.device) as count, ThreadPoolExecutor(count) as pool:
            for batch in _batches(models, frames):
                pending.append(pool.submit(models, *batch, labelled))
                while len(pending) > 2 * count or (pending and pending[0].done()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    except torch.OutOfMemoryError as error:
        raise UsageError(f"{models.device} ran out of memory. Lower --batch_size.") from error


def _batches(
    models: Ensemble, frames: Iterator[tuple[int, Pixels]]
) -> Iterator[tuple[Ints, Pixels]]:
    first = models.stages[0].folder
    for (height, width, _), alike in groupby(frames, lambda frame: frame[1].shape):
        pixels = (first.max_height or height) * (first.max_width or width) * first.scale**2
        size = models.config.batch_size or suitable_batch_size(models.device, max(int(pixels), 1))
        while batch := list(islice(alike, size)):
            numbers, pictures = zip(*batch, strict=True)
            yield np.array(numbers), np.stack(pictures)
