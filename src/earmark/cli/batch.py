"""The `batch` command, and what it prints."""

import signal
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from earmark.batching.job import BatchJob
from earmark.cli.flags import TableCommand
from earmark.cli.terminal import counted

if TYPE_CHECKING:
    from earmark.batching.report import BatchSummary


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
    click.echo(_batch_report(summary))
    if summary.failed:
        sys.exit(1)


def _batch_report(summary: "BatchSummary") -> str:
    counts = Counter(row.status for row in summary.rows)
    skipped = counts["skipped"] + counts["edited"]
    lines = [
        f"{counted(len(summary.rows), 'file')}: {counts['done']:,} done, "
        f"{skipped:,} skipped as finished, {counts['failed']:,} failed."
    ]
    lines += [f"Failed: {row.input}\n  {row.error}" for row in summary.failed]
    text = "\n".join([*lines, f"Wrote {summary.table}"])
    return text.encode(errors="replace").decode()  # a file's name may be in no encoding
