"""What an output is called, and what it may replace. These checks run before any work."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from earmark.errors import InputError, UsageError
from earmark.io.events import is_events_file
from earmark.io.motchallenge import TEXT_SUFFIXES, untracked_path
from earmark.io.safe import check_writable, file_identity, is_same_file
from earmark.io.slp.precious import precious_content
from earmark.project import Project

_OTHER_FORMATS = (".csv", ".h5", ".json", ".mp4", ".nwb", ".parquet", ".pq", ".tsv", ".xlsx")
_WAY_OUT = "Name another file to write, or add --overwrite."


def check_labels_destination(output: Path, source: Path, overwrite: bool) -> None:
    """Without `overwrite`, only what a program made, and nobody has touched, may be replaced."""
    if output.suffix.lower() in _OTHER_FORMATS:
        raise UsageError(
            f"The output is a labels file, not {output.suffix}. End its name in .slp, and make "
            "other formats from it with earmark export."
        )
    check_writable(output)
    if overwrite or not _holds_something(output):
        return
    if is_same_file(output, source):
        raise UsageError(f"{output} is the input. {_WAY_OUT}")
    try:
        precious = precious_content(output, source)
    except InputError:
        raise UsageError(
            f"{output} exists, and is not a readable labels file. {_WAY_OUT}"
        ) from None
    if precious:
        raise UsageError(f"{output} holds {precious}. {_WAY_OUT}")


def check_text_destination(output: Path, overwrite: bool) -> None:
    """Text does not show who made it, so any existing file may be someone's truth."""
    if output.suffix.lower() not in TEXT_SUFFIXES:
        raise UsageError(f"MOTChallenge output is text, so end the name of {output} in .txt.")
    for path in (output, untracked_path(output)):
        check_free(path, overwrite)


def check_free(path: Path, overwrite: bool) -> None:
    check_writable(path)
    if _holds_something(path) and not overwrite:
        raise UsageError(f"{path} exists. {_WAY_OUT}")


def check_not_a_video(output: Path, videos: Iterable[Path]) -> None:
    check_not_videos([output], videos)


def check_not_videos(outputs: Iterable[Path], videos: Iterable[Path]) -> None:
    taken = {identity: path for path in outputs if (identity := file_identity(path))}
    for identity in map(file_identity, videos if taken else ()):
        if identity in taken:
            raise UsageError(
                f"{taken[identity]} holds the input's video frames. Name another file with -o."
            )


def video_paths(project: Project) -> list[Path]:
    """Where the project's videos may be: as it says, or beside it, where sleap-io also looks."""
    stored = [video.filename for video in project.videos if video.filename != "."]
    names = [PureWindowsPath(path).name for path in stored]  # it knows both kinds of slash
    return [*map(Path, stored), *(project.path.parent / path for path in stored + names)]


def analysis_paths(output: Path, videos: Sequence[str]) -> list[Path]:
    """The analysis file of each video. With none given, the input is text, which has one."""
    stem = re.sub(r"(\.predictions)?\.slp$|(\.analysis)?\.h5$", "", output.name)
    parts = distinct_stems(videos) if len(videos) > 1 else [""]
    return [output.with_name(".".join(filter(None, (stem, p, "analysis.h5")))) for p in parts]


def check_report_destination(output: Path, sources: Iterable[Path]) -> None:
    """A report may replace only a JSON file, so that a slip of the hand costs no labels."""
    check_writable(output)
    is_other_kind = output.exists() and output.suffix.lower() != ".json"
    if is_other_kind or any(is_same_file(output, source) for source in sources):
        raise UsageError(f"{output} exists, and is not a report. Name a .json file with -s.")


def check_events_destination(output: Path, flag: str = "--events") -> None:
    """A table of events may replace only an earlier one of the kind that `flag` writes."""
    if output.suffix.lower() != ".csv":
        raise UsageError(f"{flag} writes CSV, so end the name of {output} in .csv.")
    check_writable(output)
    if _holds_something(output) and not is_events_file(output, flag):
        raise UsageError(f"{output} exists, and is not a table of events. Name another file.")


def _holds_something(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def distinct_stems(videos: Sequence[str]) -> list[str]:
    """For each video's path, a part of a file name that no other video has."""
    stems = [PureWindowsPath(video).stem for video in videos]  # it knows both kinds of slash
    if len({stem.casefold() for stem in stems}) == len(stems):
        return stems
    return [f"{index:03}_{stem}" for index, stem in enumerate(stems)]
