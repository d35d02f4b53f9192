"""The options that only the classic tracker reads. Their defaults are sleap-nn's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from earmark.options import OptionTable, option


def _classic(kind: type, default: Any, help: str, **details: Any) -> Any:
    return option(kind, default, help, trackers=("classic",), **details)


@dataclass(frozen=True, kw_only=True)
class ClassicOptions(OptionTable):
    """A part of `TrackerConfig`."""

    candidates_method: str | None = _classic(
        str,
        None,
        "What a track remembers: the last few frames, or its last few detections however old. "
        "Unset, local_queues with masks, embeddings or --max_tracks, and else fixed_window.",
        choices=("fixed_window", "local_queues"),
    )
    window_size: int = _classic(
        int,
        5,
        "How many frames or detections that is. With masks, 5 stands for 25.",
        low=1,
        high=10**6,
        flags=("--tracking_window_size",),
    )
    min_new_track_points: int = _classic(
        int, 0, "Starting a track takes more visible nodes, or mask pixels, than this.", low=0
    )
    min_match_points: int = _classic(
        int, 0, "A remembered detection counts if it has more nodes, or pixels, than this.", low=0
    )
    scoring_reduction: str = _classic(
        str,
        "mean",
        "How the scores against a track's remembered detections become one.",
        choices=("mean", "max", "robust_quantile"),
    )
    robust_best_instance: float = _classic(
        float, 1.0, "The quantile for robust_quantile. 1 is the maximum.", low=0, high=1
    )
    track_matching_method: str = _classic(
        str,
        "hungarian",
        "Take the best set of pairs, or the best pair first.",
        choices=("hungarian", "greedy"),
    )
    appearance_weight: float = _classic(
        float, 0.0, "The share of the score that re-identification vectors decide.", low=0, high=1
    )
    euclidean_scale: float | None = _classic(
        float,
        None,
        "To blend appearance with euclidean_dist: the pixels that an animal moves in a frame.",
        positive=True,
    )

    use_flow: bool = _classic(bool, False, "Move remembered poses along with the video's pixels.")
    of_img_scale: float = _classic(
        float, 1.0, "Resize the pictures by this for optical flow.", low=0, high=4
    )
    of_window_size: int = _classic(
        int, 21, "The side of the patch that optical flow follows, in pixels.", low=3, high=999
    )
    of_max_levels: int = _classic(
        int, 3, "How often optical flow halves the picture, to follow long moves.", low=0, high=16
    )

    use_kalman: bool = _classic(bool, False, "Move each track's last pose at the track's speed.")
    kf_track_features: str = _classic(
        str,
        "centroid",
        "Predict the pose as a whole, or each node.",
        choices=("centroid", "keypoints"),
    )
    kf_init_frame_count: int = _classic(
        int, 10, "The frames in a row that a track's Kalman filter is fitted to.", low=2, high=10**4
    )
    kf_node_indices: tuple[int, ...] = _classic(
        int, (), "The nodes that the filter follows, such as 0,1,2. Unset, all.", low=0, many=True
    )
    kf_reset_gap_size: int = _classic(
        int, 5, "A filter is dropped after this many frames without its animal.", low=0
    )
    kf_prediction_blend: float = _classic(
        float, 0.5, "How far a pose is moved towards the filter's prediction.", low=0, high=1
    )
    kf_gate_step_mult: float = _classic(
        float, 8.0, "A filter ignores a detection that is this many strides off its course.", low=0
    )
    kf_min_gate_px: float = _classic(float, 40.0, "The least that distance is, in pixels.", low=0)
    kf_velocity_cap_mult: float = _classic(
        float, 3.0, "A filter's top speed, as a multiple of its speed when fitted.", low=0
    )
    kf_min_velocity_cap_px: float = _classic(
        float, 15.0, "The least that top speed is, in pixels a frame.", low=0
    )

    tracking_target_instance_count: int | None = _classic(
        int,
        None,
        "The number of animals, for Kalman mode, culling and connecting. Unset, --max_instances.",
        low=0,
    )
    tracking_pre_cull_to_target: int = _classic(
        int, 0, "1 deletes each frame's weakest predictions over that number, first of all.", low=0
    )
    tracking_pre_cull_iou_threshold: float = _classic(
        float, 0.0, "Those that a better one covers by more than this go first.", low=0, high=1
    )
    tracking_clean_instance_count: int = _classic(
        int, 0, "After tracking, delete the weakest predictions over this many, and connect.", low=0
    )
    tracking_clean_iou_threshold: float = _classic(
        float, 0.0, "Those that a better one covers by more than this go first.", low=0, high=1
    )
    post_connect_single_breaks: bool = _classic(
        bool, False, "Where just one track has ended and one starts within its reach, join them."
    )

    @staticmethod
    def counts_from(max_instances: int | None, given: Mapping[str, Any]) -> dict[str, Any]:
        """The counts that `--max_instances` stands in for, where the `given` options need them."""
        connects, names = given.get("post_connect_single_breaks"), []
        if connects or given.get("use_kalman") or given.get("tracking_pre_cull_to_target"):
            names = ["tracking_target_instance_count"] + ["max_tracks"] * bool(connects)
        return {name: max_instances for name in names if max_instances and not given.get(name)}

    def culls_to(self, count: int | None) -> bool:
        """Whether it leaves that many detections on a frame at most."""
        before = self.tracking_pre_cull_to_target and self.tracking_target_instance_count
        return any(
            own and count and own <= count for own in (before, self.tracking_clean_instance_count)
        )
