"""What a batch and its workers say to each other. Every path is absolute."""

from pathlib import Path
from typing import NamedTuple

from earmark.job import PredictJob


class Request(NamedTuple):
    job: PredictJob  # it writes to a folder of its own
    destination: Path | None  # the folder that its outputs will move to. None only checks the job.


class Made(NamedTuple):
    names: list[str]  # of the outputs, the main one first
    figures: dict[str, int | None]
    read: dict[str, str]  # stamps of the videos that the input refers to


class Reply(NamedTuple):
    made: Made | None = None
    error: Exception | None = None
    warnings: tuple[str, ...] = ()
    was_killed: bool = False
    gpus: int = 0  # that the models could use
