"""One computer's worker processes.

A file that crashes its process, or has it killed for its memory, then takes no other file along.
They are not multiprocessing's, which would run a user's script again in each, and which a Dask
worker may not start.
"""

import contextlib
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections import defaultdict

from earmark.batching.messages import Reply, Request
from earmark.errors import InputError

log = logging.getLogger(__name__)

_THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    *("OPENCV_FOR_THREADS_NUM", "OPENCV_FFMPEG_THREADS"),
)


class _Process:
    def __init__(self, slot: int, threads: int | None) -> None:
        self.slot = slot
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        if threads:
            allowed = environment.get("OMP_NUM_THREADS", "")
            threads = min(threads, int(allowed) or threads) if allowed.isdecimal() else threads
            environment |= dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "earmark.batching.worker", str(slot)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,  # out of Ctrl-C's reach
        )

    def ask(self, request: Request) -> Reply:
        requests, replies = self.process.stdin, self.process.stdout
        assert requests
        assert replies
        try:
            pickle.dump(pickle.dumps(request), requests)  # so its listener imports nothing
            requests.flush()
            while isinstance(reply := pickle.load(replies), str):
                log.info("%s", reply)
            return reply
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            code = self.end()
        how = f"was ended by signal {-code}" if code < 0 else f"ended with exit code {code}"
        error = InputError(f"Its process {how}. It may need more memory, or be damaged.")
        return Reply(error=error, was_killed=True)

    def end(self) -> int:
        self.process.kill()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()
        return self.process.wait()


class _Crew:
    """There are as many processes as there have been threads asking at once."""

    def __init__(self) -> None:
        self.everyone: list[_Process] = []
        self.idle: list[_Process] = []
        self.is_dismissed = False


_crews: defaultdict[str, _Crew] = defaultdict(_Crew)  # by batch: a cluster may serve several
_lock = threading.Lock()


def hire(batch: str, count: int, threads: int | None) -> None:
    """Start processes before their first requests. `threads` limits each one's libraries."""
    with _lock:
        _grow(_crews[batch], count, threads)


def _grow(crew: _Crew, count: int, threads: int | None) -> None:
    while len(crew.everyone) < count:
        crew.everyone.append(_Process(len(crew.everyone), threads))
        crew.idle.append(crew.everyone[-1])


def perform(batch: str, request: Request, threads: int | None = None) -> Reply:
    """Have a free process serve a request. An executor's threads call it, here or on a cluster."""
    with _lock:
        if (crew := _crews[batch]).is_dismissed:
            return Reply(error=InputError("The batch was stopped."))
        _grow(crew, len(crew.everyone) + (not crew.idle), threads)
        if (worker := crew.idle.pop()).process.poll() is not None:
            worker.end()
            worker = _Process(worker.slot, threads)
            crew.everyone[worker.slot] = worker
    try:
        return worker.ask(request)
    finally:
        with _lock:
            crew.idle.append(worker)


def dismiss(batch: str) -> None:
    """End a batch's processes at once. They write only out of sight, so nothing is left half."""
    with _lock:
        crew = _crews[batch]
        crew.is_dismissed, everyone, crew.everyone = True, crew.everyone, []
    for worker in everyone:
        worker.process.kill()
    for worker in everyone:
        worker.end()
