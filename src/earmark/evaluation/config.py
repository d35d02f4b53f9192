"""The options of `eval-tracking`."""

from dataclasses import dataclass

from earmark.options import OptionTable, option


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig(OptionTable):
    """What is scored, and how a prediction is matched to a true animal."""

    title = "Matching"

    carrier: str = option(
        str,
        "auto",
        "Score the poses or the masks. auto is whichever the prediction has more tracks on.",
        choices=("auto", "pose", "mask"),
    )
    match_threshold: float | None = option(
        float,
        None,
        "The least OKS or IoU for a match (0.5), or for one-node skeletons the most pixels (50).",
        low=0,
    )
    oks_stddev: float = option(float, 0.025, "How far nodes may stray under OKS.", positive=True)
    user_labels_only: bool = option(
        bool, False, "Take only user instances as the truth, and not the predictions beside them."
    )
    global_identity: bool = option(
        bool,
        False,
        "Take a track name for the same animal in every video. --per_video_identity does not.",
        negative="--per_video_identity",
    )
    mt_threshold: float = option(
        float,
        0.8,
        "In the identity block, an animal matched on this share of frames is mostly tracked.",
        low=0,
        high=1,
    )
    ml_threshold: float = option(
        float, 0.2, "One matched on less than this share is mostly lost.", low=0, high=1
    )
