"""The program's entry."""

import gc
import io
import sys


def run() -> None:
    # Imports make many objects and no garbage. Sweeping them, on the way or at the exit, would
    # take a fifth of a short run.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold what its encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    from earmark.cli.main import main

    try:
        main(prog_name="earmark")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
