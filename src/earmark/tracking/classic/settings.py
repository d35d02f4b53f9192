"""The choices that the classic tracker makes for itself when its options leave them open."""

from typing import NamedTuple, Self

from earmark.errors import UsageError
from earmark.tracking.config import TrackerConfig

# The scores that can compare each feature, the usual one first.
SUITED = {
    "keypoints": ("oks", "euclidean_dist", "cosine_sim"),
    "centroids": ("euclidean_dist", "cosine_sim"),
    "bboxes": ("iou", "euclidean_dist", "cosine_sim"),
    "masks": ("mask_iou",),
    "embeddings": ("cosine_sim", "euclidean_dist"),
}

# sleap-nn's constants.
_MASK_WINDOW = 25
_OKS_STDDEV = 0.025
_PREDICTED_NODES_OKS_STDDEV = 0.1  # a filter predicts a node less well than it does a centroid

_TIDYING = (
    "tracking_pre_cull_to_target",
    "tracking_clean_instance_count",
    "post_connect_single_breaks",
)


class Settings(NamedTuple):
    """The field names are those of the options."""

    features: str
    scoring_method: str
    candidates_method: str
    window_size: int
    max_tracks: int | None
    oks_stddev: float

    @classmethod
    def of(cls, config: TrackerConfig, n_nodes: int = 0, on_masks: bool = False) -> Self:
        """For masks, or for poses of `n_nodes` (0 if not known yet). Refuses what cannot work."""
        c = config
        features, scoring = _comparison(c, n_nodes == 1, on_masks)
        on_masks |= features == "masks"
        _refuse_conflicts(c, features, scoring, on_masks)
        max_tracks = c.max_tracks or (on_masks and c.tracking_target_instance_count) or None
        candidates = c.candidates_method or "fixed_window"
        if max_tracks or (not c.candidates_method and features in ("masks", "embeddings")):
            candidates = "local_queues"
        has_usual_window = c.window_size == TrackerConfig.window_size
        window = _MASK_WINDOW if features == "masks" and has_usual_window else c.window_size
        predicts_nodes = c.use_kalman and c.kf_track_features == "keypoints"
        stddev = c.oks_stddev or (_PREDICTED_NODES_OKS_STDDEV if predicts_nodes else _OKS_STDDEV)
        return cls(features, scoring, candidates, window, max_tracks, stddev)

    def idle_options(self, config: TrackerConfig) -> list[str]:
        """A warning for each option that has no effect beside the others.

        They are not refused, because sleap-nn runs such a command line.
        """
        c, is_distance = config, self.scoring_method == "euclidean_dist"
        is_quantile = c.scoring_reduction == "robust_quantile"
        counts = c.use_kalman or c.tracking_pre_cull_to_target or c.post_connect_single_breaks
        # The start of an option's name, whether it is read, and what it would take.
        needs = (
            ("of_", c.use_flow, "--use_flow"),
            ("kf_", c.use_kalman, "--use_kalman"),
            ("oks_stddev", self.scoring_method == "oks", "--scoring_method oks"),
            ("robust_", is_quantile, "--scoring_reduction robust_quantile"),
            ("euclidean_", c.appearance_weight and is_distance, "appearance and euclidean_dist"),
            ("tracking_pre_cull_iou", c.tracking_pre_cull_to_target, "a cull before tracking"),
            ("tracking_clean_iou", c.tracking_clean_instance_count, "a count to clean to"),
            (
                "tracking_target",
                counts or self.max_tracks == c.tracking_target_instance_count,
                "--use_kalman, a cull or connecting. --max_tracks limits the tracks",
            ),
        )
        remarks = [
            f"--{name} has no effect without {missing}."
            for name, value in c.given().items()
            for start, is_read, missing in needs
            if value and name.startswith(start) and not is_read
        ]
        if c.candidates_method not in (None, self.candidates_method):
            remarks.append("A cap on the tracks needs local_queues, which replaces fixed_window.")
        return remarks


def _comparison(config: TrackerConfig, is_point: bool, on_masks: bool) -> tuple[str, str]:
    """The features and the score. Either one that is unset follows the other."""
    features, scoring = config.features, config.scoring_method
    if features == "embeddings" and scoring == "oks":  # sleap-nn's scripts leave its default there
        scoring = None
    if features is None and on_masks:
        features = "masks"
    elif features is None:
        usual = "centroids" if is_point else "keypoints"
        features = next(f for f in (usual, *SUITED) if scoring in (None, *SUITED[f]))
    if scoring is None:
        has_no_extent = is_point and features in ("keypoints", "bboxes")
        scoring = "euclidean_dist" if has_no_extent else SUITED[features][0]
    if scoring not in SUITED[features]:
        raise UsageError(
            f"--scoring_method {scoring} cannot compare {features}. "
            f"Leave it out, or use {' or '.join(SUITED[features])}."
        )
    return features, scoring


def _refuse_conflicts(c: TrackerConfig, features: str, scoring: str, on_masks: bool) -> None:
    motions = [name for name in ("use_flow", "use_kalman") if getattr(c, name)]
    tidying = [name for name in _TIDYING if getattr(c, name)]
    if len(motions) > 1:
        raise UsageError("--use_flow and --use_kalman both predict where a pose is. Keep one.")
    if on_masks and (names := motions + tidying):
        raise UsageError(f"--{names[0]} works on poses, but the masks are tracked. Remove it.")
    if motions and (features == "embeddings" or c.appearance_weight):
        raise UsageError(f"--{motions[0]} does not go with tracking by appearance. Keep one.")
    if not c.tracking_target_instance_count:
        needy = [name for name in tidying if name != "tracking_clean_instance_count"]
        if needy := needy + ["use_kalman"] * (c.use_kalman and not c.max_tracks):
            raise UsageError(
                f"--{needy[0]} needs the number of animals. Add --tracking_target_instance_count N."
            )
    if c.appearance_weight and (features == "embeddings" or scoring == "cosine_sim"):
        raise UsageError(
            "--appearance_weight blends appearance into a score of position, so it does not go "
            "with --features embeddings or --scoring_method cosine_sim. Keep one."
        )
    if c.appearance_weight and scoring == "euclidean_dist" and not c.euclidean_scale:
        raise UsageError(
            "To blend appearance with a distance, add --euclidean_scale: the pixels that an animal "
            "usually moves in a frame."
        )
