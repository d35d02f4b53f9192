"""The lines of JSON that SLEAP's window reads from standard output."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

_INTERVAL = 0.25  # seconds


class JsonProgress:
    """A series of lines for each stage, of which the last is always printed."""

    def __init__(self) -> None:
        self.stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.printed, self.shown = stage, -math.inf, -1
            self.started, self.before = now, done  # a resumed stage starts part of the way
        if done == self.shown or (done < total and now - self.printed < _INTERVAL):
            return
        self.printed, self.shown = now, done
        rate = (done - self.before) / (now - self.started) if now > self.started else 0.0
        eta = (total - done) / rate if rate else 0.0
        _say(n_processed=done, n_total=total, rate=round(rate, 1), eta=round(eta, 1))


@contextmanager
def json_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _say(error=True, type=type(error).__name__, message=str(error))
        raise


def _say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)
