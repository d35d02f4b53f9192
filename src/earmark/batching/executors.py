"""Where requests run: on this computer or on a Dask cluster, behind one way to submit them."""

import contextlib
import logging
import os
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import TypeAlias

from earmark.batching import crew
from earmark.batching.messages import Reply, Request
from earmark.errors import InputError, UsageError

log = logging.getLogger(__name__)

Submit: TypeAlias = Callable[[Request], Future[Reply]]


def cores() -> int:
    """Those that this process may use, which in a SLURM job are not all the computer's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def on_this_computer(workers: int) -> Iterator[Submit]:
    batch, pool = uuid.uuid4().hex, ThreadPoolExecutor(workers)
    threads = max(cores() // workers, 1) if workers > 1 else None
    try:
        crew.hire(batch, workers, threads)
        yield partial(pool.submit, partial(crew.perform, batch, threads=threads))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        crew.dismiss(batch)
        pool.shutdown()


def require_dask() -> None:
    if not find_spec("distributed"):
        raise UsageError('--scheduler needs Dask. Install it with: pip install "earmark[dask]"')


@contextlib.contextmanager
def on_a_cluster(address: str) -> Iterator[Submit]:
    """Each thread of each Dask worker takes a file. Dask gives a lost worker's files to others."""
    from distributed import Client

    try:
        client = Client(address, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check that it runs, and its "
            "address, which is like tcp://HOST:8786."
        ) from None
    batch, executor = uuid.uuid4().hex, client.get_executor(pure=False)
    with _without_tracebacks(logging.getLogger("distributed.client")), client:
        if not client.nthreads():
            log.info("The cluster has no workers yet. The batch waits for them.")
        try:
            yield partial(executor.submit, crew.perform, batch)
        finally:
            if client.status == "running":
                with contextlib.suppress(OSError):  # the scheduler may have gone this moment
                    executor.shutdown(wait=False)
                    client.run(crew.dismiss, batch, on_error="ignore")


@contextlib.contextmanager
def _without_tracebacks(logger: logging.Logger) -> Iterator[None]:
    """Dask logs a page of them when its scheduler goes, which the batch says in a line."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger.addFilter(is_plain)
    try:
        yield
    finally:
        logger.removeFilter(is_plain)
