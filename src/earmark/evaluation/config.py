"""The options of `eval-tracking`."""

from dataclasses import dataclass

from earmark.options import OptionTable, option


@dataclass(frozen=True, kw_only=True)
class EvaluationConfig(OptionTable):
    """How a prediction is matched to a true animal."""

    title = "Matching"

    carrier: str = option(
        str, "auto", "What carries the identities: the poses.", choices=("auto", "pose")
    )
    match_threshold: float | None = option(
        float,
        None,
        "The least OKS for a match (0.5), or for one-node skeletons the most pixels (50).",
        positive=True,
    )
    oks_stddev: float = option(float, 0.025, "How far nodes may stray under OKS.", positive=True)
    user_labels_only: bool = option(
        bool, False, "Take only user instances as the truth, and not the predictions beside them."
    )
