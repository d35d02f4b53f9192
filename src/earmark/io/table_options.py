"""The options for reading other detectors' output, and for tables of tracks."""

from dataclasses import dataclass
from pathlib import Path

from earmark.errors import UsageError
from earmark.options import OptionTable, option

TABLE_FORMATS = ("parquet", "csv")


@dataclass(frozen=True, kw_only=True)
class ImportOptions(OptionTable):
    title = "Other detectors"

    classes: tuple[str, ...] = option(
        str, (), "The classes to track, of YOLO labels or a table, such as 0,2.", many=True
    )
    image_size: tuple[int, ...] = option(
        int,
        (),
        "For YOLO labels: the picture's width and height in pixels, such as 1920,1080.",
        low=1,
        many=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.image_size) not in (0, 2):
            raise UsageError("--image_size takes a width and a height, such as 1920,1080.")


@dataclass(frozen=True, kw_only=True)
class TimelineOptions(OptionTable):
    title = "Times and events"

    fps: float | None = option(
        float,
        None,
        "Frames a second. Unset, the video's own, if the .slp file holds it.",
        positive=True,
    )
    event_log: Path | None = option(
        Path, None, "A CSV file to write each crossing and occlusion recovery to."
    )
    crossing_distance: float | None = option(
        float,
        None,
        "Two animals within this many pixels make a crossing. Unset, one body size.",
        positive=True,
    )
