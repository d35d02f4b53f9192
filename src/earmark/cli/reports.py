"""What the commands print when they are done."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earmark.summary import Summary


def run_report(summary: "Summary") -> str:
    s, noun = summary, "mask" if summary.carrier == "mask" else "detection"
    lines = [
        f"{_count(s.detections, noun)} on {_count(s.frames, 'frame')}: {s.tracked:,} "
        f"tracked, {s.untracked:,} untracked, {s.removed:,} removed. {_count(s.tracks, 'track')}."
    ]
    if s.replaced:
        lines.append(f"User instances stand in for {_count(s.replaced, 'prediction')}.")
    if s.named_tracks:
        lines.append(f"Kept {_count(s.named_tracks, 'track name')} that a person gave.")
    return "\n".join([*lines, f"Wrote {s.output_path}"])


def score_report(report: dict[str, Any], saved: Path | None) -> str:
    m = report["mot"]
    rule = "OKS of {:g} or more" if m["match_method"] == "oks" else "a distance of {:g} px or less"
    lines = [
        f"Standard MOT metrics over {_count(m['n_frames'], 'frame')}. "
        f"A match is {rule.format(m['match_threshold'])}.",
        f"  Switches {m['idsw']:7,}  times that an animal changed tracks",
        f"  IDF1     {m['idf1']:7.3f}  how much of each animal is on one track (1 is best)",
        f"  HOTA     {m['hota']:7.3f}  detection {m['det_a']:.3f} with identity {m['ass_a']:.3f}",
        f"  MOTA     {m['mota']:7.3f}  {m['clr_tp']:,} matched, {m['clr_fn']:,} missed, "
        f"{m['clr_fp']:,} false",
        f"  Animals  {m['mt'] + m['pt'] + m['ml']:7,}  {m['mt']:,} mostly tracked, "
        f"{m['pt']:,} partly, {m['ml']:,} mostly lost",
    ]
    if m["n_pred_untracked"]:
        lines.append(f"Note: Predictions with no track are left out: {m['n_pred_untracked']:,}.")
    lines += [f"Note: {note}" for note in m["notes"]]
    return "\n".join(lines + ([f"Wrote {saved}"] if saved else []))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
