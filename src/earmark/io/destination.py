"""What an output may replace. These checks run before any work."""

from collections.abc import Iterable
from pathlib import Path

from earmark.errors import InputError, UsageError
from earmark.io.safe import check_writable, is_same_file
from earmark.io.slp.opening import holds_more_than_predictions
from earmark.project import Project

_OTHER_FORMATS = (".csv", ".h5", ".json", ".mp4", ".nwb", ".parquet", ".xlsx")


def check_labels_destination(output: Path, source: Path, overwrite: bool) -> None:
    """Without `overwrite`, only an earlier file of nothing but predictions may be replaced."""
    if output.suffix.lower() in _OTHER_FORMATS:
        raise UsageError(f"The output is a labels file, not {output.suffix}. End its name in .slp.")
    check_writable(output)
    if overwrite or not output.exists() or not output.stat().st_size:
        return
    way_out = "Name another file with -o, or add --overwrite."
    if is_same_file(output, source):
        raise UsageError(f"{output} is the input. {way_out}")
    try:
        is_precious = holds_more_than_predictions(output)
    except InputError:
        raise UsageError(f"{output} exists, and is not a readable labels file. {way_out}") from None
    if is_precious:
        raise UsageError(f"{output} holds labels that a person made, or frames. {way_out}")


def check_not_a_video(output: Path, videos: Iterable[Path]) -> None:
    if any(is_same_file(output, video) for video in videos):
        raise UsageError(f"{output} holds the input's video frames. Name another file with -o.")


def video_paths(project: Project) -> list[Path]:
    """Where the project's videos may be: as it says, or beside it, where sleap-io also looks."""
    stored = [Path(video.filename) for video in project.videos if video.filename != "."]
    return stored + [project.path.parent / p for path in stored for p in (path, path.name)]


def check_report_destination(output: Path, sources: Iterable[Path]) -> None:
    """A report may replace only a JSON file, so that a slip of the hand costs no labels."""
    check_writable(output)
    is_other_kind = output.exists() and output.suffix.lower() != ".json"
    if is_other_kind or any(is_same_file(output, source) for source in sources):
        raise UsageError(f"{output} exists, and is not a report. Name a .json file with -s.")
