"""The program's entry."""

import gc


def run() -> None:
    # Imports make many objects and no garbage. Sweeping them, on the way or at the exit, would
    # take a fifth of a short run.
    gc.set_threshold(200_000)
    from earmark.cli.main import main

    try:
        main(prog_name="earmark")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
