"""A worker's process: it takes requests from standard input, and answers on standard output."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO

_IDLE_SECONDS = 600  # a cluster's worker is not told if the batch was killed


def main(slot: int) -> None:
    """`slot` numbers the workers of one computer from 0."""
    gc.set_threshold(200_000)  # as in earmark.__main__
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch decides when to stop
    # What libraries print or read must not get among the messages.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting, speaking = queue.SimpleQueue[Any](), threading.Lock()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()

    def send(message: object) -> None:
        with speaking:
            replies.write(pickle.dumps(message))
            replies.flush()

    from earmark.batching.work import Work

    work = Work(slot, send)
    gc.freeze()
    try:
        while True:
            send(work.do(pickle.loads(waiting.get(timeout=_IDLE_SECONDS))))
    except (queue.Empty, BrokenPipeError):
        os._exit(0)


def _listen(requests: BinaryIO, waiting: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the batch is gone, and then so must this process be, even at work."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
