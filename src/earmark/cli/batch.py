"""The `batch` command."""

import signal
import sys
from typing import Any

import click

from earmark.batching.job import BatchJob
from earmark.cli.flags import TableCommand
from earmark.cli.reports import batch_report


@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.command("batch", cls=TableCommand, tables=BatchJob.tables)
def batch(options: dict[str, Any]) -> None:
    """Do what track does for many files, and skip those that are finished.

    Each INPUT is a file, a folder, a pattern such as "day*/*.mp4", or a text file that lists them.
    """
    job = BatchJob.from_options(options.pop("inputs"), options)
    from earmark.batching.run import run

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as at a job's time limit
    try:
        summary = run(job)
    finally:
        signal.signal(signal.SIGTERM, before)
    click.echo(batch_report(summary))
    if summary.failed:
        sys.exit(1)
