"""The tracking options."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from earmark.errors import UsageError
from earmark.options import option
from earmark.tracking.classic.options import ClassicOptions
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.pool.options import PoolOptions
from earmark.tracking.registry import MOT_TRACKERS, TRACKERS, plan_class

if TYPE_CHECKING:
    from earmark.tracking.plan import Plan

_ONLINE = ("classic", *MOT_TRACKERS)

# What sleap-nn's Python interface means by an explicit option that has no value.
_EXPLICIT_DEFAULTS = {
    "features": "keypoints",
    "scoring_method": "oks",
    "candidates_method": "fixed_window",
}


def _flag_for(name: str, *others: str) -> Any:
    """A MOT parameter that also has a flag of its own, which the `others` trackers read too.

    Unset, it takes the preset's value.
    """
    declared = MOTParams.options()[name]
    default = False if declared.kind is bool else None
    trackers = (*others, *(declared.trackers or MOT_TRACKERS))
    flag = dataclasses.replace(declared, default=default, trackers=trackers)
    return field(default=default, metadata={"option": flag})


@dataclass(frozen=True, kw_only=True)
class TrackerConfig(PoolOptions, ClassicOptions):
    """How to track. The fields are the command line's flags."""

    title = "Tracking"

    tracker: str = option(
        str,
        "classic",
        f"The tracker. offline makes the fewest errors. Available: {', '.join(TRACKERS)}.",
    )
    max_tracks: int | None = _flag_for("max_tracks", "classic", "offline", "pool")
    link_tracklets: bool = _flag_for("link_tracklets", "classic")
    features: str | None = option(
        str,
        None,
        "What is tracked. Unset, the masks if there are no predicted poses, and else the poses.",
        choices=("keypoints", "centroids", "bboxes", "masks", "embeddings"),
    )
    scoring_method: str | None = option(
        str,
        None,
        "How detections are compared. Unset, it suits the tracker and the features.",
        choices=("iou", "oks", "euclidean_dist", "mask_iou", "cosine_sim"),
        trackers=_ONLINE,
    )
    oks_stddev: float | None = _flag_for("oks_stddev", "classic")
    track_buffer: int | None = _flag_for("track_buffer")
    min_hits: int | None = _flag_for("min_hits")
    track_high_threshold: float | None = _flag_for("track_high_threshold")
    track_low_threshold: float | None = _flag_for("track_low_threshold")
    new_track_threshold: float | None = _flag_for("new_track_threshold")
    min_match_similarity: float | None = _flag_for("min_match_similarity")
    appearance_threshold: float | str | None = _flag_for("appearance_threshold")
    mot_params: dict[str, Any] | None = option(
        dict,
        None,
        "Set any parameter of a MOT tracker, such as preset=paper or body_size=40. Repeatable.",
        flags=("--mot_param",),
        trackers=_ONLINE,
    )
    overwrite_user_tracks: bool = option(
        bool, False, "Ignore the tracks that a person gave, which otherwise stay and spread."
    )

    # For scripts written for sleap-nn. False unsets the option, and True sets it if it is unset.
    features_explicit: bool | None = None
    scoring_method_explicit: bool | None = None
    candidates_method_explicit: bool | None = None

    def __post_init__(self) -> None:
        for name, default in _EXPLICIT_DEFAULTS.items():
            if (is_explicit := getattr(self, f"{name}_explicit")) is not None:
                value = getattr(self, name) or default
                object.__setattr__(self, name, value if is_explicit else None)
        super().__post_init__()
        self.refuse_unread(self.given())
        self.plan()

    def plan(self) -> "Plan":
        return self._plan

    @cached_property
    def _plan(self) -> "Plan":
        """Made once, so that what it has to say is said once."""
        return plan_class(self.tracker)(self)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = self.as_dict()
        return {n: values[n] for n, o in self.options().items() if values[n] != o.default}

    def refuse_unread(self, names: Iterable[str]) -> None:
        """Refuse those of the options `names` that this tracker would ignore."""
        plan_class(self.tracker)
        for name in names:
            readers = [t for t in TRACKERS if t in (self.options()[name].trackers or TRACKERS)]
            if self.tracker not in readers:
                raise UsageError(
                    f"{self.label(name)} has no effect on --tracker {self.tracker}. "
                    f"Remove it, or use one that reads it: {', '.join(readers)}."
                )

    @classmethod
    def parameter_flags(cls) -> dict[str, str]:
        """For each MOT parameter that has a flag of its own, that flag's field."""
        shared = {name: name for name in cls.options() if name in MOTParams.options()}
        return shared | {"similarity": "scoring_method"}
