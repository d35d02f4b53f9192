"""A model over a whole video. This thread decodes while others run the networks."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

import numpy as np
import torch

from earmark.arrays import Pixels
from earmark.detections import Detections
from earmark.errors import UsageError
from earmark.inference.device import lanes, suitable_batch_size
from earmark.inference.topdown import Poses, TopDownModel
from earmark.progress import Progress, silent

# Batches' results are joined this many at a time: a small array costs more than what it holds.
_JOIN_EVERY = 256


def detect(
    model: TopDownModel, frames: Iterable[Pixels], n_expected: int, progress: Progress = silent
) -> Detections:
    """The poses on `frames`, of which there must be one, numbered from 0."""
    blocks: list[Poses] = []
    recent: list[Poses] = []
    done = 0
    try:
        for size, poses in _results(model, iter(frames)):
            recent.append(poses._replace(samples=poses.samples + done))
            if len(recent) == _JOIN_EVERY:
                blocks, recent = [*blocks, _joined(recent)], []
            done += size
            progress("Detecting", done, max(n_expected, done))
    except torch.OutOfMemoryError as error:
        raise UsageError(f"{model.device} ran out of memory. Lower --batch_size.") from error
    frame_idx, points, point_scores, scores = _joined(blocks + recent)
    return Detections(
        frame_idx, points, scores=scores, point_scores=point_scores, frames=np.arange(done)
    )


def _results(model: TopDownModel, frames: Iterator[Pixels]) -> Iterator[tuple[int, Poses]]:
    """Each batch's size and poses, in order."""
    first = next(frames)
    pixels = (model.height or first.shape[0]) * (model.width or first.shape[1])
    size = model.config.batch_size or suitable_batch_size(
        model.device, max(int(pixels * model.first.scale**2), 1)
    )
    frames = chain([first], frames)
    pending: deque[tuple[int, Future[Poses]]] = deque()
    with lanes(model.device) as count, ThreadPoolExecutor(count) as pool:
        while (batch := list(islice(frames, size))) or pending:
            if batch:
                pending.append((len(batch), pool.submit(model, np.stack(batch))))
            if len(pending) > 2 * count or not batch:
                length, future = pending.popleft()
                yield length, future.result()


def _joined(parts: list[Poses]) -> Poses:
    return Poses(*map(np.concatenate, zip(*parts, strict=True)))
