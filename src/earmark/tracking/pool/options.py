"""The options that only the pool tracker reads."""

from dataclasses import dataclass
from typing import Any

from earmark.options import OptionTable, option

_LONGEST = 10**9  # frames


def _pool(kind: type, default: Any, help: str, **details: Any) -> Any:
    return option(kind, default, help, trackers=("pool",), **details)


@dataclass(frozen=True, kw_only=True)
class PoolOptions(OptionTable):
    """A part of `TrackerConfig`. The default times are AquaMind's, which films at 60 fps."""

    calibration_frames: int = _pool(
        int,
        600,
        "The pool locks after this many frames. Until then, the tracks seen most often hold it.",
        low=0,
        high=_LONGEST,
    )
    confirm_frames: int | None = _pool(
        int,
        None,
        "An animal must be seen on this many frames, which is more than a reflection lasts. "
        "Unset, 200, or a quarter of a video shorter than 800.",
        low=1,
        high=_LONGEST,
    )
    max_distance: float | None = _pool(
        float,
        None,
        "How many pixels an animal may be from where it was expected. Unset, it is measured.",
        positive=True,
    )
    contact_distance: float | None = _pool(
        float,
        None,
        "Animals within this many pixels are in contact, and may merge. Unset, it is measured.",
        positive=True,
    )
    merge_fix: bool = _pool(
        bool, True, "Give a detection that stands for two animals to neither, and let both coast."
    )
    direction_weight: float = _pool(
        float, 0.0, "What turning back costs, as a share of the step. Try 0.2.", low=0, high=10
    )
    crossing_check: bool = _pool(
        bool, False, "Exchange two tracks if both leave a contact the way that they came."
    )
    appearance_cost: float = _pool(
        float,
        0.0,
        "What a cosine distance of 1 between re-identification vectors costs, in max_distances.",
        low=0,
        high=100,
    )
    swap_auditor: bool = _pool(
        bool, False, "Report the contacts after which an animal looks more like the other one."
    )
