"""What `predict` and `batch` print when they are done."""

from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earmark.batching.report import BatchSummary
    from earmark.summary import Summary


def run_report(summary: "Summary") -> str:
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
        lines.append(f"The tracker lists {counted(s.doubts, 'doubt')} to check.")
    return "\n".join([*lines, f"Wrote {s.output_path}"])


def batch_report(summary: "BatchSummary") -> str:
    counts = Counter(row.status for row in summary.rows)
    skipped = counts["skipped"] + counts["edited"]
    lines = [
        f"{counted(len(summary.rows), 'file')}: {counts['done']:,} done, "
        f"{skipped:,} skipped as finished, {counts['failed']:,} failed."
    ]
    lines += [f"Failed: {row.input}\n  {row.error}" for row in summary.failed]
    text = "\n".join([*lines, f"Wrote {summary.table}"])
    return text.encode(errors="replace").decode()  # a file's name may be in no encoding


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
