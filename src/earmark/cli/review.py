"""The `review` and `fix` commands, and what they print."""

import logging
from typing import Any

import click

from earmark.cli.flags import TableCommand
from earmark.cli.terminal import counted, log_level, progress_bars
from earmark.reviewing.job import FixOptions, ReviewOptions


@click.argument("tracked")
@click.command("review", cls=TableCommand, tables=(ReviewOptions,))
def review(options: dict[str, Any]) -> None:
    """Make a page on which to answer the TRACKED file's doubts."""
    from earmark.reviewing import run

    with progress_bars() as progress, log_level("earmark.tracking.offline", logging.WARNING):
        done = run.review(options.pop("tracked"), progress=progress, **options)
    click.echo(
        f"{counted(len(done.doubts), 'doubt')}, of which about {done.expected_swaps:.1f} should "
        f"be swaps. {counted(done.clips, 'clip')}.\nWrote {done.table}\n"
        f"Open {done.page} in a browser."
    )


@click.argument("answers")
@click.argument("tracked")
@click.command("fix", cls=TableCommand, tables=(FixOptions,))
def fix(options: dict[str, Any]) -> None:
    """Apply the ANSWERS of a review to the TRACKED file."""
    from earmark.reviewing import fixing

    done = fixing.fix(options.pop("tracked"), options.pop("answers"), **options)
    click.echo(
        f"{done.swapped:,} swapped, {done.kept:,} kept, {done.unsure:,} unsure.\n"
        f"Wrote {done.output_path}"
    )
