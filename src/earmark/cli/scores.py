"""The `eval-tracking` and `compare` commands, and what they print."""

import logging
import re
import shlex
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from earmark.cli.flags import TableCommand
from earmark.cli.terminal import counted, log_level, progress_bars
from earmark.evaluation.notes import WARNING
from earmark.scoring.job import CompareJob, ReportFiles, ScoringJob

if TYPE_CHECKING:
    from earmark.compare import Ranking
    from earmark.scoring.files import Reports

_WIDTH = 80
_RULES = {
    "oks": "A match is an OKS of {:g} or more.",
    "distance": "A match is a distance of {:g} px or less.",
    "iou": "A match is a mask IoU of {:g} or more.",
    "box_iou": "A match is a box IoU of {:g} or more.",
}
# The comparison table's columns from each block: heading and key.
_MOT_COLUMNS = {"IDF1": "idf1", "Switches": "idsw", "HOTA": "hota", "MOTA": "mota"}
_IDENTITY_COLUMNS = {
    "Switches": "id_switches",
    "Purity": "mean_track_purity",
    "Coverage": "mean_gt_coverage",
}


@click.command("eval-tracking", cls=TableCommand, tables=ScoringJob.tables)
def eval_tracking(options: dict[str, Any]) -> None:
    """Score tracked files against the true tracks."""
    job = ScoringJob.from_options(options)
    from earmark.scoring.files import score

    click.echo(_score_report(score(job), job.files))


@click.command("compare", cls=TableCommand, tables=CompareJob.tables)
def compare(options: dict[str, Any]) -> None:
    """Track detections with every tracker, and rank them against the true tracks."""
    job = CompareJob.from_options(options)
    from earmark.compare import rank

    with progress_bars() as progress, log_level("earmark.tracking", logging.WARNING):
        ranking = rank(job, progress)
    click.echo(_ranking_report(ranking, job.files))


def _score_report(reports: "Reports", files: ReportFiles) -> str:
    first = next(iter(reports.values()))
    body = _table(reports) if len(reports) > 1 else [*_mot(first["mot"]), "", *_identity(first)]
    return "\n".join([_heading(first), "", *body, *_remarks(_notes(reports), files)])


def _ranking_report(ranking: "Ranking", files: ReportFiles) -> str:
    reports = ranking.reports
    best, first = next(iter(reports.items()))
    skipped = _skipped(ranking.skipped)
    lines = [_heading(first), "", *_table(reports), *_remarks([*skipped, *_notes(reports)], files)]
    verdict = _wrapped(f"{best} has the highest IDF1. To track with it:")
    return "\n".join([*lines, "", verdict, f"  {shlex.join(ranking.command)}"])


def _heading(report: dict[str, Any]) -> str:
    frames, videos = report["n_frames_compared"], report["n_videos_compared"]
    rule = _RULES[report["match_method"]].format(report["match_threshold"])
    return _wrapped(f"Scored {counted(frames, 'frame')} of {counted(videos, 'video')}. {rule}")


def _mot(m: dict[str, Any]) -> Iterator[str]:
    yield 'Standard MOT metrics, as TrackEval gives them ("mot" in the JSON)'
    if "error" in m:
        yield _wrapped(f"  Not scored. {m['error']}")
        return
    yield _line("Switches", m["idsw"], "times that an animal changed tracks")
    yield _line("IDF1", m["idf1"], "how much of each animal is on one track (1 is best)")
    yield _line("HOTA", m["hota"], f"detection {m['det_a']:.3f} with identity {m['ass_a']:.3f}")
    counts = f"{m['clr_tp']:,} matched, {m['clr_fn']:,} missed, {m['clr_fp']:,} false"
    yield _line("MOTA", m["mota"], counts)
    yield _line("Gaps", m["frag"], "times that an animal was lost and found (fragmentations)")
    yield _animals(m["mt"], m["pt"], m["ml"])


def _identity(m: dict[str, Any]) -> Iterator[str]:
    yield "Identity block, by sleap-nn's legacy definitions (the top level of the JSON)"
    yield _line("Switches", m["id_switches"], "the same, but with each frame matched afresh")
    yield _line("IDF1", m["idf1"], f"or {_shown(m['idf1_matched'])} over matched detections only")
    yield _line("Purity", m["mean_track_purity"], "how much of each track is on one animal")
    yield _line("Coverage", m["mean_gt_coverage"], "how much of each animal is matched at all")
    yield _line("Gaps", m["fragmentations"], "the same, but counting frames with no prediction")
    yield _animals(m["mostly_tracked"], m["partly_tracked"], m["mostly_lost"])


def _animals(mostly: int, partly: int, lost: int) -> str:
    parts = f"{mostly:,} mostly tracked, {partly:,} partly, {lost:,} mostly lost"
    return _line("Animals", mostly + partly + lost, parts)


def _line(name: str, value: float | None, meaning: str) -> str:
    return f"  {name:8} {_shown(value):>7}  {meaning}"


def _table(reports: "Reports") -> Iterator[str]:
    """A row for each report. A name that does not fit gets a line of its own."""
    rows = [[*_MOT_COLUMNS, *_IDENTITY_COLUMNS]] + [
        [_shown(report["mot"].get(key)) for key in _MOT_COLUMNS.values()]
        + [_shown(report[key]) for key in _IDENTITY_COLUMNS.values()]
        for report in reports.values()
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    widths[len(_MOT_COLUMNS)] += 2
    room = min(max(map(len, reports)), _WIDTH - sum(widths))
    second = sum(widths[: len(_MOT_COLUMNS)]) + 2
    yield f"{'':{room}}  {'Standard MOT metrics':{second}}Legacy identity block"
    for name, row in zip(["", *reports], rows, strict=True):
        if len(name) > room:
            yield name
        yield ("" if len(name) > room else name).ljust(room) + "".join(map(str.rjust, row, widths))


def _skipped(reasons: dict[str, str]) -> Iterator[str]:
    """Trackers that give the same reason share a line."""
    holders = defaultdict(list)
    for name, why in reasons.items():
        holders[re.sub(f"^{re.escape(name)} ", "it ", why)].append(name)
    return (f"Skipped {', '.join(names)}: {why}" for why, names in holders.items())


def _notes(reports: "Reports") -> Iterator[str]:
    """Each once, with the reports' names unless all agree. Warnings were said before."""
    counts: dict[str, dict[str, str]] = defaultdict(dict)
    for name, report in reports.items():
        mot = report["mot"]
        error = [f"No standard metrics. {mot['error']}"] if "error" in mot else []
        for note in (*report["notes"], *mot.get("notes", ()), *error * (len(reports) > 1)):
            text, count, *_ = *re.split(r": ([\d,]+)\.$", note), ""
            if not note.startswith(WARNING):
                counts[text][name] = count
    for text, by_name in counts.items():
        count, *others = set(by_name.values())
        if not others and len(by_name) == len(reports):
            yield f"Note: {text}: {count}." if count else f"Note: {text}"
        elif count:
            yield f"Note: {text}: {', '.join(f'{n} ({name})' for name, n in by_name.items())}."
        else:
            yield f"Note on {', '.join(by_name)}: {text}"


def _remarks(notes: Iterable[str], files: ReportFiles) -> list[str]:
    written = [f"Wrote {path}" for path in (files.save_metrics, files.events) if path]
    lines = [*map(_wrapped, notes), *written]
    return ["", *lines] if lines else []


def _shown(value: float | None) -> str:
    return "n/a" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _wrapped(text: str) -> str:
    return textwrap.fill(
        text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
