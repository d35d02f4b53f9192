"""Messages and progress bars. They go to standard error, and results to standard output."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from earmark.progress import Progress, silent


class _Messages(logging.Handler):
    """Says each thing once, however many videos it applies to."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()
        if text not in self.said:
            self.said.add(text)
            print(text, file=sys.stderr)  # looked up now, as the bars redirect it


@contextmanager
def messages() -> Iterator[None]:
    log, handler = logging.getLogger("earmark"), _Messages()
    log.addHandler(handler)
    try:
        with log_level("earmark", logging.INFO):
            yield
    finally:
        log.removeHandler(handler)


@contextmanager
def log_level(name: str, level: int) -> Iterator[None]:
    log = logging.getLogger(name)
    before = log.level
    log.setLevel(level)
    try:
        yield
    finally:
        log.setLevel(before)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each stage, if someone is there to watch."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    bars = progress.Progress(
        "{task.description:9}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "frames",
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console.Console(stderr=True),
    )
    tasks: dict[str, progress.TaskID] = {}

    def update(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage)
        bars.update(tasks[stage], completed=done, total=total)

    with bars:
        yield update


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
