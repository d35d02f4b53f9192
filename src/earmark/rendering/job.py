"""The options of `render`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from earmark.errors import UsageError
from earmark.gathering import CommandFiles, StrPath, Tables, gather
from earmark.options import option, same_as
from earmark.selection import FrameSelection


@dataclass(frozen=True, kw_only=True)
class RenderOptions(CommandFiles):
    title = "Rendering"

    output_path: Path | None = option(
        Path,
        None,
        "The video to write. Unset, the input's name, ending in .tracks.mp4.",
        flags=("--output_path", "-o"),
    )
    video_path: Path | None = option(
        Path, None, "Where the input's video, or the folder of its videos, is now.", folder=True
    )
    video_index: int | None = option(int, None, "Which video of a .slp file, from 0.", low=0)
    frames: str | None = same_as(FrameSelection, "frames")
    trail: int = option(int, 30, "How many frames a trail reaches back. 0 for none.", low=0)
    scale: float = option(float, 1.0, "The output's size, over the video's.", low=0.05, high=8)
    fps: float | None = option(
        float,
        None,
        "Frames a second to play at. Unset, the video's own, or else 30.",
        low=0.1,
        high=1000,
    )
    head_node: str | None = option(
        str, None, "The node that heading arrows point through. Unset, by name.", keeps_case=True
    )
    tail_node: str | None = option(
        str, None, "The node that they point away from. Unset, by name.", keeps_case=True
    )
    arrows: bool = option(bool, True, "Draw heading arrows.")
    names: bool = option(bool, True, "Write each track's name, and the frame's number.")
    overwrite: bool = option(bool, False, "Allow the output to replace an existing file.")


@dataclass(frozen=True)
class RenderJob:
    tables: ClassVar[Tables] = (RenderOptions,)

    tracked: Path
    output: Path
    options: RenderOptions
    selection: FrameSelection

    @classmethod
    def from_options(cls, tracked: StrPath, given: Mapping[str, Any]) -> Self:
        options, source = RenderOptions(**gather(cls.tables, given)), Path(tracked)
        output = options.output_path or source.parent / f"{source.stem}.tracks.mp4"
        if output.suffix.lower() != ".mp4":
            raise UsageError(f"The output is an MP4 video, so end the name of {output} in .mp4.")
        if not options.arrows and (options.head_node or options.tail_node):
            raise UsageError("--head_node and --tail_node are for arrows. Remove --no-arrows.")
        return cls(source, output, options, FrameSelection(frames=options.frames))
