"""The options that say which frames to work on."""

import re
from dataclasses import dataclass

from earmark.errors import UsageError
from earmark.options import OptionTable, option


@dataclass(frozen=True, kw_only=True)
class FrameSelection(OptionTable):
    """A frame must pass all that are given."""

    title = "Choosing frames"

    frames: str | None = option(str, None, "Frame numbers and ranges, from 0, as in 0-100,250.")
    video_index: int | None = option(int, None, "Just this video of a .slp file, from 0.", low=0)
    only_labeled_frames: bool = option(bool, False, "Frames with user instances.")
    only_suggested_frames: bool = option(bool, False, "Suggested frames without user instances.")
    only_predicted_frames: bool = option(bool, False, "Frames with predictions.")
    exclude_user_labeled: bool = option(bool, False, "Frames without user instances.")
    video_dataset: str | None = option(
        str, None, "Where the frames are in an HDF5 video.", keeps_case=True
    )
    video_input_format: str = option(
        str,
        "channels_last",
        "The order of an HDF5 video's axes.",
        choices=("channels_last", "channels_first"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.ranges()
        if self.only_labeled_frames and (self.exclude_user_labeled or self.only_suggested_frames):
            other = "exclude_user_labeled" if self.exclude_user_labeled else "only_suggested_frames"
            raise UsageError(f"--only_labeled_frames and --{other} share no frame. Keep one.")

    def ranges(self) -> list[tuple[int, int]]:
        """The first and the last frame of each part of `frames`."""
        if self.frames is None:
            return []
        # A list from Python or YAML arrives in brackets, and SLEAP writes a range as 3,-4.
        parts = re.sub(r" *([,-]) *", r"\1", self.frames.strip("[]()")).replace(",-", "-")
        matches = [re.fullmatch(r"(\d{1,15})(?:-(\d{1,15}))?", part) for part in parts.split(",")]
        ranges = [(int(m[1]), int(m[2] or m[1])) for m in matches if m]
        if len(ranges) < len(matches) or any(last < first for first, last in ranges):
            raise UsageError(f"--frames takes a list such as 0-100,250, not {self.frames!r}.")
        return ranges

    def by_labels(self) -> list[str]:
        """The given options that mean something only for a labels file."""
        flags = [name for name, declared in self.options().items() if declared.kind is bool]
        return [name for name in ("video_index", *flags) if getattr(self, name)]
