"""The `predict` and `track` commands, and what they print."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from earmark.cli.flags import TableCommand
from earmark.cli.gui import JsonProgress, json_errors
from earmark.cli.terminal import counted, progress_bars
from earmark.job import PredictJob

if TYPE_CHECKING:
    from earmark.summary import Summary


@click.command("predict", cls=TableCommand, tables=PredictJob.tables)
def predict(options: dict[str, Any]) -> None:
    """Find the animals in a video, and with -t track them."""
    _run(options, retrack_by_default=False)


@click.command("track", cls=TableCommand, tables=PredictJob.tables)
def track(options: dict[str, Any]) -> None:
    """Track the detections in a file.

    With -m, it is the same as predict, and tracks only with -t.
    """
    _run(options, retrack_by_default=True)


def _run(options: dict[str, Any], retrack_by_default: bool) -> None:
    with json_errors() if options.get("gui") else nullcontext():
        job = PredictJob.from_options(options, retrack_by_default)
        from earmark.pipeline import run

        with nullcontext(JsonProgress()) if job.output.gui else progress_bars() as progress:
            summary = run(job, progress)
    click.echo(_run_report(summary), err=job.output.gui)


def _run_report(summary: "Summary") -> str:
    s, noun = summary, "mask" if summary.carrier == "mask" else "detection"
    lines = [
        f"{counted(s.detections, noun)} on {counted(s.frames, 'frame')}: {s.tracked:,} "
        f"tracked, {s.untracked:,} untracked, {s.removed:,} removed. {counted(s.tracks, 'track')}."
    ]
    if s.deleted_poses:
        lines.append(f"Removed {counted(s.deleted_poses, 'pose')}.")
    if s.replaced:
        lines.append(f"User instances stand in for {counted(s.replaced, 'prediction')}.")
    if s.named_tracks:
        lines.append(f"Kept {counted(s.named_tracks, 'track name')} that a person gave.")
    if s.doubts:
        lines.append(
            f"The tracker lists {counted(s.doubts, 'doubt')} to check with earmark review."
        )
    return "\n".join([*lines, f"Wrote {s.output_path}"])
