"""The options of `review` and `fix`."""

from dataclasses import dataclass
from pathlib import Path

from earmark.gathering import CommandFiles
from earmark.options import option


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(CommandFiles):
    title = "Review"

    output_dir: Path | None = option(
        Path,
        None,
        "The folder for the page. Unset, tracked.slp gets tracked.review.",
        flags=("--output_dir", "-o"),
        folder=True,
    )
    clips: int = option(
        int, 200, "How many doubts get a video clip. The others show the animals' paths.", low=0
    )
    video_path: Path | None = option(
        Path, None, "Where the input's video, or the folder of its videos, is now.", folder=True
    )
    max_tracks: int | None = option(
        int,
        None,
        "The number of animals, if it is fixed and the tracker was not told. Finds doubts anew.",
        low=1,
    )
    suggestions: Path | None = option(
        Path, None, "A copy of the input to write, with the doubts as SLEAP's suggestions."
    )
    overwrite: bool = option(
        bool, False, "Allow the outputs to replace files that may hold a person's work."
    )


@dataclass(frozen=True, kw_only=True)
class FixOptions(CommandFiles):
    title = "Fix"

    output_path: Path | None = option(
        Path,
        None,
        "The file to write. Unset, tracked.slp gives tracked.fixed.slp.",
        flags=("--output_path", "-o"),
    )
    overwrite: bool = option(
        bool, False, "Allow the output to replace the input, or a file with a person's work."
    )
