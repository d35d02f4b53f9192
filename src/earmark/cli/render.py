"""The `render` command."""

from typing import Any

import click

from earmark.cli.flags import TableCommand
from earmark.cli.terminal import progress_bars
from earmark.rendering.job import RenderJob


@click.argument("tracked")
@click.command("render", cls=TableCommand, tables=RenderJob.tables)
def render(options: dict[str, Any]) -> None:
    """Draw the TRACKED file's names, trails and headings on its video."""
    job = RenderJob.from_options(options.pop("tracked"), options)
    from earmark.rendering.run import run

    with progress_bars() as progress:
        output = run(job, progress)
    click.echo(f"Wrote {output}")
