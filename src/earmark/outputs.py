"""The options that say what an output holds, and those that only sleap-nn needs."""

from dataclasses import dataclass

from earmark.options import OptionTable, option


@dataclass(frozen=True, kw_only=True)
class OutputConfig(OptionTable):
    title = "Output"

    save_embeddings: str | None = option(
        str,
        None,
        "Whether to store re-identification vectors. Unset, old ones stay and new ones do not.",
        choices=("none", "slp"),
    )
    no_empty_frames: bool = option(bool, False, "Leave out the frames that hold nothing.")
    embed: str | None = option(
        str,
        None,
        "Whether to store the frames' pictures too. auto does if the input has its own.",
        choices=("auto", "true", "false"),
    )
    restore_source_videos: bool = option(
        bool, False, "Refer to the videos that the input's embedded frames were taken from."
    )
    centroid_output: str = option(
        str,
        "instance",
        "Store a centroid model's points as one-node poses, as centroids or as both.",
        choices=("instance", "centroid", "both"),
        flags=("--centroid_output", "--centroid-output"),
    )
    mask_output: str = option(
        str,
        "mask",
        "Store a segmentation model's masks as they are, as outlines or as both.",
        choices=("mask", "polygon", "both"),
        flags=("--mask_output", "--mask-output"),
    )
    polygon_epsilon: float = option(
        float,
        0.01,
        "How far a simplified outline may stray, as a share of its length.",
        low=0,
        flags=("--polygon_epsilon", "--polygon-epsilon"),
    )
    gui: bool = option(bool, False, "Print progress and errors as lines of JSON, for SLEAP.")


@dataclass(frozen=True, kw_only=True)
class Unneeded(OptionTable):
    """They tune sleap-nn's plumbing, and change no result."""

    title = "Accepted from sleap-nn, and not needed"

    queue_maxsize: int | None = option(int, None, "Frames are read as they are needed.")
    paf_workers: int | None = option(
        int, None, "Every core is used already.", flags=("--paf-workers", "--cpu-workers")
    )
    write_interval: int | None = option(
        int, None, "Results are saved as they come.", flags=("--write-interval",)
    )
    runtime: str | None = option(
        str, None, "Models run in torch, never in ONNX or TensorRT.", choices=("auto",)
    )
