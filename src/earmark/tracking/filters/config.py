"""The filters' options."""

import logging
from dataclasses import dataclass

from earmark.options import OptionTable, option

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class FilterConfig(OptionTable):
    """Which predictions to delete. The filters run in the order of these fields."""

    title = "Filters, which delete predictions"

    filter_min_visible_nodes: int = option(int, 0, "The fewest visible nodes to keep.", low=0)
    filter_min_visible_node_fraction: float = option(
        float, 0.0, "The same, as a share of the skeleton.", low=0, high=1
    )
    filter_min_instance_score: float = option(float, 0.0, "The lowest score to keep.", low=0)
    filter_min_mean_node_score: float = option(
        float,
        0.0,
        "The lowest mean node score to keep. A missing node counts as 0 with models, "
        "and not at all in retracking.",
        low=0,
    )
    filter_overlapping: bool = option(bool, False, "Of two poses that overlap, keep the better.")
    filter_overlapping_method: str = option(
        str, "iou", "Measure overlap by boxes or by nodes.", choices=("iou", "oks")
    )
    filter_overlapping_threshold: float = option(
        float, 0.8, "The most that two kept poses overlap.", low=0, high=1
    )
    filter_min_centroid_distance: float = option(
        float, 0.0, "Of two poses whose centres are fewer pixels apart, keep the better.", low=0
    )
    max_instances: int | None = None  # the models' option, where there are no models to apply it

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("filter_overlapping_method", "filter_overlapping_threshold"):
            if not self.filter_overlapping and getattr(self, name) != getattr(FilterConfig, name):
                log.warning("--%s has no effect without --filter_overlapping.", name)
