"""What `predict` prints when it is done."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
    return "\n".join([*lines, f"Wrote {s.output_path}"])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
