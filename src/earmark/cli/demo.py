"""The `demo` command."""

import shlex
from pathlib import Path
from typing import cast

import click


@click.command("demo")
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

    folder, commands = free_folder(output_dir), cast(click.Group, ctx.find_root().command).commands
    click.echo("Drawing a video of four beetles, whose true tracks are known.")
    for name, *arguments in prepare(folder):
        click.echo(f"\n$ {shlex.join(['earmark', name, *arguments])}")
        with commands[name].make_context(name, arguments, ctx) as step:
            step.command.invoke(step)
    click.echo(
        f"\nThe files are in {folder.absolute()}. Open review/index.html in a browser to check "
        "the doubtful moments, or tracked.slp in SLEAP to watch it all."
    )
