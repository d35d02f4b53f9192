"""The tracking options."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from earmark.errors import UsageError
from earmark.options import OptionTable, option
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.registry import TRACKERS

_SIMILARITIES = {"iou": "iou", "oks": "oks", "euclidean_dist": "centroid"}


def _flag_for(name: str) -> Any:
    """A MOT parameter that also has a flag of its own. Unset, it takes the preset's value."""
    declared = dataclasses.replace(MOTParams.options()[name], default=None)
    return field(default=None, metadata={"option": declared})


@dataclass(frozen=True, kw_only=True)
class TrackerConfig(OptionTable):
    """How to track. The fields are the command line's flags."""

    title = "Tracking"

    tracker: str = option(str, "classic", f"The tracker. Available: {', '.join(TRACKERS)}.")
    features: str | None = option(
        str, None, "What is tracked: keypoints means the poses.", choices=("keypoints",)
    )
    scoring_method: str | None = option(
        str,
        None,
        "Compare by box overlap, by nodes, or by the distance between centres. "
        "Unset, euclidean_dist for one node and iou for more.",
        choices=tuple(_SIMILARITIES),
    )
    oks_stddev: float | None = _flag_for("oks_stddev")
    track_buffer: int | None = _flag_for("track_buffer")
    min_hits: int | None = _flag_for("min_hits")
    track_high_threshold: float | None = _flag_for("track_high_threshold")
    track_low_threshold: float | None = _flag_for("track_low_threshold")
    new_track_threshold: float | None = _flag_for("new_track_threshold")
    min_match_similarity: float | None = _flag_for("min_match_similarity")
    mot_params: dict[str, Any] | None = option(
        dict,
        None,
        "Set any parameter of the tracker, such as preset=paper or body_size=40. Repeatable.",
        flags=("--mot_param",),
    )
    overwrite_user_tracks: bool = option(
        bool, False, "Ignore the tracks that a person gave, which otherwise stay and spread."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.params()

    @classmethod
    def parameter_flags(cls) -> dict[str, str]:
        """For each MOT parameter that has a flag of its own, that flag's field."""
        shared = {name: name for name in cls.options() if name in MOTParams.options()}
        return shared | {"similarity": "scoring_method"}

    def params(self) -> MOTParams:
        """The tracker's preset with these options applied."""
        overrides = dict(self.mot_params or {})
        for key, name in self.parameter_flags().items():
            if (value := getattr(self, name)) is not None:
                if key in overrides:
                    raise UsageError(
                        f"--{name} and --mot_param {key} set the same thing. Keep one."
                    )
                overrides[key] = _SIMILARITIES[value] if key == "similarity" else value
        return MOTParams.for_tracker(self.tracker, **overrides)
