"""The `export` command."""

from typing import Any

import click

from earmark.cli.flags import TableCommand
from earmark.exporting.job import ExportJob


@click.argument("tracked")
@click.command("export", cls=TableCommand, tables=ExportJob.tables)
def export(options: dict[str, Any]) -> None:
    """Write the TRACKED file as analysis HDF5, NWB, CSV, Parquet or MOTChallenge text."""
    job = ExportJob.from_options(options.pop("tracked"), options)
    from earmark.exporting.run import run

    for path in run(job):
        click.echo(f"Wrote {path}")
