"""The `audit` command, and what it prints."""

from typing import Any

import click

from earmark.auditing.job import AuditJob
from earmark.cli.flags import TableCommand

_HEADINGS = ("Error type", "Incidents", "Confirmed", "Events", "Switches", "Rate")
_LINE = "{:<22}{:>10}{:>11}{:>8}{:>10}{:>8}"


@click.argument("tracked")
@click.command("audit", cls=TableCommand, tables=AuditJob.tables)
def audit(options: dict[str, Any]) -> None:
    """Check the TRACKED file's crossings and recoveries against a person's review."""
    job = AuditJob.from_options(options.pop("tracked"), options)
    from earmark.auditing.run import run

    if report := run(job):
        click.echo(_audit_report(report))


def _audit_report(report: dict[str, Any]) -> str:
    lines = [_LINE.format(*_HEADINGS)]
    for kind, tally in (report["by_type"] | {"all": report}).items():
        logged = ["-"] * 4
        if tally["events"]:
            logged = [tally[key] for key in ("confirmed_switch", "events", "switches")]
            logged.append(f"{tally['switch_rate']:.1%}")
        lines.append(_LINE.format(kind, tally["incidents"], *logged))
    distances = ", ".join(f"{pixels:.0f}" for pixels in report["crossing_distance"].values())
    lines += ["", f"A crossing is two animals within {distances} px."]
    if (rate := report["incidents_per_animal_minute"]) is None:
        lines.append("For incidents per animal-minute, add --fps.")
    else:
        lines.append(f"{rate:.3g} incidents per animal-minute, of {report['animal_minutes']:.3g}.")
    return "\n".join(lines)
