"""The `earmark` command. Heavy imports wait inside each command, so that --help is instant."""

import logging
import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from earmark import __version__
from earmark.cli.audit import audit
from earmark.cli.batch import batch
from earmark.cli.export import export
from earmark.cli.flags import TableCommand
from earmark.cli.gui import JsonProgress, json_errors
from earmark.cli.render import render
from earmark.cli.reports import run_report
from earmark.cli.review import fix, review
from earmark.cli.scores import ranking_report, score_report
from earmark.cli.terminal import log_level, messages, progress_bars
from earmark.errors import EarmarkError
from earmark.job import PredictJob
from earmark.scoring.job import CompareJob, ScoringJob


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with messages():
                return super().invoke(ctx)
        except EarmarkError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(error.exit_code)
        except MemoryError:
            click.echo("Error: This computer ran out of memory. Take a part at a time.", err=True)
            sys.exit(1)


@click.group(
    cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="earmark")
def main() -> None:
    """Keep each animal's identity through a video."""


@main.command("predict", cls=TableCommand, tables=PredictJob.tables)
def predict(options: dict[str, Any]) -> None:
    """Find the animals in a video and track them, or retrack a .slp file."""
    _run(options, retrack_by_default=False)


@main.command("track", cls=TableCommand, tables=PredictJob.tables)
def track(options: dict[str, Any]) -> None:
    """The same as predict, but with no model -t goes without saying."""
    _run(options, retrack_by_default=True)


def _run(options: dict[str, Any], retrack_by_default: bool) -> None:
    with json_errors() if options.get("gui") else nullcontext():
        job = PredictJob.from_options(options, retrack_by_default)
        from earmark.pipeline import run

        with nullcontext(JsonProgress()) if job.output.gui else progress_bars() as progress:
            summary = run(job, progress)
    click.echo(run_report(summary), err=job.output.gui)


@main.command("eval-tracking", cls=TableCommand, tables=ScoringJob.tables)
def eval_tracking(options: dict[str, Any]) -> None:
    """Score tracked files against the true tracks."""
    job = ScoringJob.from_options(options)
    from earmark.scoring.files import score

    click.echo(score_report(score(job), job.files))


@main.command("compare", cls=TableCommand, tables=CompareJob.tables)
def compare(options: dict[str, Any]) -> None:
    """Track detections with every tracker, and rank them against the true tracks."""
    job = CompareJob.from_options(options)
    from earmark.compare import rank

    with progress_bars() as progress, log_level("earmark.tracking", logging.WARNING):
        ranking = rank(job, progress)
    click.echo(ranking_report(ranking, job.files))


for command in (batch, review, fix, render, export, audit):
    main.add_command(command)


@main.command("demo")
@click.option(
    "--output_dir",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the demo's files. Unset, a new one named earmark-demo.",
)
@click.pass_context
def demo(ctx: click.Context, output_dir: Path | None) -> None:
    """Draw a video of beetles, track them, score the result, and make its review page."""
    from earmark.demo.run import free_folder, prepare

    folder = free_folder(output_dir)
    click.echo("Drawing a video of four beetles, whose true tracks are known.")
    for name, *arguments in prepare(folder):
        click.echo(f"\n$ {shlex.join(['earmark', name, *arguments])}")
        with main.commands[name].make_context(name, arguments, ctx) as step:
            step.command.invoke(step)
    click.echo(
        f"\nThe files are in {folder.absolute()}. Open review/index.html in a browser to check "
        "the doubtful moments, or tracked.slp in SLEAP to watch it all."
    )
