"""The models over all of a command's videos, resuming where an earlier run stopped."""

import logging
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints
from earmark.errors import InputError
from earmark.inference.found import Found, joined
from earmark.inference.journal import Journal
from earmark.inference.models.ensemble import Ensemble
from earmark.inference.run import results
from earmark.io.sources import Source
from earmark.progress import Progress

log = logging.getLogger(__name__)

_RANGES_SHOWN = 10


class Outcome(NamedTuple):
    """One video's. In `found`, the frames and the samples are frame numbers."""

    found: Found
    unreadable: Ints


def run_videos(
    models: Ensemble, sources: Sequence[Source], journal: Journal, progress: Progress
) -> list[Outcome]:
    stage, total = "Detecting" if models.detector else "Embedding", sum(map(len, sources))
    saved = [journal.parts(index) for index in range(len(sources))]
    if done := sum(len(part.frames) for parts in saved for part in parts):
        log.info("Resuming: %s of %s frames were done before.", f"{done:,}", f"{total:,}")
    progress(stage, done, max(total, done))

    outcomes = []
    for index, (source, parts) in enumerate(zip(sources, saved, strict=True)):
        pictures = source.pictures(after=int(parts[-1].frames[-1]) if parts else -1)
        with closing(results(models, pictures, source.labelled)) as batches:
            for found in journal.saving(index, parts, batches):
                done += len(found.frames)
                progress(stage, done, max(total, done))
        outcomes.append(_outcome(source, joined(parts)))
        parts.clear()
    if not done:
        raise InputError("None of the frames could be read. Check the video.")
    if done < total:
        progress(stage, done, done)
    return outcomes


def _outcome(source: Source, found: Found) -> Outcome:
    frames, samples = (source.numbered(keys.astype(np.int64)) for keys in found[:2])
    if len(unreadable := source.missing(frames)):
        pieces = np.split(unreadable, np.flatnonzero(np.diff(unreadable) > 1) + 1)
        ranges = [f"{one[0]}-{one[-1]}" if len(one) > 1 else f"{one[0]}" for one in pieces]
        shown = ",".join(ranges[:_RANGES_SHOWN]) + ",..." * (len(ranges) > _RANGES_SHOWN)
        log.warning("Skipped the unreadable frames of %s: %s", source.paths[0].name, shown)
    return Outcome(found._replace(frames=frames, samples=samples), unreadable)
