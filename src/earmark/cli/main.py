"""The `earmark` command. Heavy imports wait inside each command, so that --help is instant."""

import sys
from typing import Any

import click

from earmark import __version__
from earmark.cli.audit import audit
from earmark.cli.batch import batch
from earmark.cli.demo import demo
from earmark.cli.export import export
from earmark.cli.predict import predict, track
from earmark.cli.render import render
from earmark.cli.review import fix, review
from earmark.cli.scores import compare, eval_tracking
from earmark.cli.terminal import messages
from earmark.errors import EarmarkError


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

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In the order of the work, and with each summary whole."""
        with formatter.section("Commands"):
            formatter.write_dl([(n, c.get_short_help_str(200)) for n, c in self.commands.items()])


@click.group(
    cls=_Program,
    commands=[
        predict,
        track,
        batch,
        eval_tracking,
        compare,
        review,
        fix,
        render,
        export,
        audit,
        demo,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="earmark")
def main() -> None:
    """Keep each animal's identity through a video."""
