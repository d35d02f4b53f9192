"""The options of `export`."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Self

from earmark.errors import UsageError
from earmark.gathering import CommandFiles, StrPath, Tables, gather
from earmark.io.table_options import TimelineOptions
from earmark.options import option, same_as
from earmark.selection import FrameSelection

# How each format's name ends, unless one is given.
ENDINGS = {
    "analysis_h5": ".analysis.h5",
    "nwb": ".nwb",
    "csv": ".tracks.csv",
    "parquet": ".tracks.parquet",
    "mot": ".mot.txt",
}
_BY_SUFFIX = {Path(f"a{ending}").suffix: kind for kind, ending in ENDINGS.items()}
_BY_SUFFIX |= {".hdf5": "analysis_h5", ".pq": "parquet"}
_SUFFIXES = ".h5, .nwb, .csv, .parquet or .txt"


@dataclass(frozen=True, kw_only=True)
class ExportOptions(CommandFiles):
    title = "Exporting"

    output_path: tuple[Path, ...] = option(
        Path,
        (),
        f"A file to write, ending in {_SUFFIXES}. Repeat it for several formats.",
        flags=("--output_path", "-o"),
        many=True,
    )
    output_format: tuple[str, ...] = option(
        str,
        (),
        "A format to write, and several if repeated. One that no -o names goes beside the first "
        "-o, or else beside the input.",
        choices=tuple(ENDINGS),
        many=True,
    )
    video_index: int | None = same_as(FrameSelection, "video_index")
    fill_gaps: int = option(
        int,
        0,
        "Interpolate where a track is missing for up to this many frames, and mark those frames.",
        low=0,
        high=10_000,
    )
    fps: float | None = same_as(TimelineOptions, "fps")
    session_start: str | None = option(
        str,
        None,
        "For NWB: when the recording began, as in 2026-03-01T09:30+01:00.",
        keeps_case=True,
    )
    overwrite: bool = option(bool, False, "Allow the outputs to replace existing files.")


@dataclass(frozen=True)
class ExportJob:
    tables: ClassVar[Tables] = (ExportOptions,)

    tracked: Path
    options: ExportOptions
    outputs: dict[str, Path]  # by format
    session_start: datetime | None

    @classmethod
    def from_options(cls, tracked: StrPath, given: Mapping[str, Any]) -> Self:
        options = ExportOptions(**gather(cls.tables, given))
        outputs = _outputs(Path(tracked), options)
        if options.fps and outputs.keys() == {"mot"}:
            raise UsageError("MOTChallenge text holds no times. Remove --fps.")
        if options.session_start and "nwb" not in outputs:
            raise UsageError("--session_start is only for NWB. Remove it.")
        return cls(Path(tracked), options, outputs, _time(options.session_start))


def _outputs(tracked: Path, options: ExportOptions) -> dict[str, Path]:
    paths, formats, outputs = options.output_path, options.output_format, dict[str, Path]()
    if not (paths or formats):
        raise UsageError(f"Name a file with -o, ending in {_SUFFIXES}, or give --output_format.")
    for path in paths:
        kind = _BY_SUFFIX.get(path.suffix.lower())
        if kind is None and len(paths) == len(formats) == 1 and path.suffix.lower() != ".slp":
            kind = formats[0]
        if kind is None:
            raise UsageError(f"{path} is in no format to export. End its name in {_SUFFIXES}.")
        if formats and kind not in formats:
            raise UsageError(f"{path} would be {kind}, which no --output_format names. Rename it.")
        if kind in outputs:
            raise UsageError(f"{outputs[kind]} and {path} are both {kind}. Keep one.")
        outputs[kind] = path
    stem, _ = split_ending((*paths, tracked)[0])
    beside = {kind: Path(f"{stem}{ENDINGS[kind]}") for kind in formats if kind not in outputs}
    return outputs | beside


def split_ending(path: Path) -> tuple[str, str]:
    """`a.b.analysis.h5` is `a.b` and `.analysis.h5`."""
    ending = next((one for one in ENDINGS.values() if path.name.endswith(one)), path.suffix)
    return str(path).removesuffix(ending), ending


def _time(text: str | None) -> datetime | None:
    """With no zone given, this computer's."""
    try:
        time = None if text is None else datetime.fromisoformat(text)
        return time.astimezone() if time and not time.tzinfo else time
    except (ValueError, OverflowError):
        raise UsageError(
            f"--session_start takes a time such as 2026-03-01T09:30+01:00, not {text!r}."
        ) from None
