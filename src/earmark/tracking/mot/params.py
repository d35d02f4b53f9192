"""The parameters of the MOT trackers: the keys of `--mot_param`."""

import logging
from dataclasses import dataclass, field
from typing import Any, Self

from earmark.errors import UsageError
from earmark.options import OptionTable, option, suggestion
from earmark.tracking.registry import tracker_class

log = logging.getLogger(__name__)

_FOR_LINKING = ("link_swap_correction", "link_spatial_gate_frames")
_MAX_STEPS = 1_000_000
APPEARANCE_TRACKERS = ("deepsort", "strongsort", "botsort", "deepocsort")
_MAX_KEPT = 1_000  # vectors or observations for one track
_OC = ("ocsort", "deepocsort")
_DEEP_OC = ("deepocsort",)
_BYTE = ("bytetrack", "botsort")


def _share(default: float, help: str, **details: Any) -> Any:
    return option(float, default, help, low=0, high=1, **details)


def _weight(default: float, help: str, trackers: tuple[str, ...]) -> Any:
    return option(float, default, help, low=0, high=100, trackers=trackers)


def _kept(default: int, help: str, trackers: tuple[str, ...]) -> Any:
    return option(int, default, help, low=1, high=_MAX_KEPT, trackers=trackers)


@dataclass(frozen=True, kw_only=True)
class MOTParams(OptionTable):
    """Every setting of one MOT tracker. Only `for_tracker` applies the tracker's preset."""

    title = "Keys of --mot_param"

    tracker: str = field(kw_only=False)
    preset: str = option(
        str,
        "animal",
        "Where unset values come from: settings for animals, or those of the tracker's paper.",
        choices=("animal", "paper"),
    )
    similarity: str = option(
        str,
        "auto",
        "How a track and a detection are compared. auto is centroid for one node, else iou.",
        choices=("auto", "iou", "oks", "centroid"),
    )
    body_size: float | None = option(
        float,
        None,
        "The diagonal of an animal's box, in pixels. Measured from each video if not given.",
        low=1,
        high=1_000_000,
    )
    oks_stddev: float = option(
        float, 0.1, "How far nodes may stray under the oks similarity.", positive=True
    )
    box_padding: float = option(
        float, 0.1, "Added around a pose's box, as a share of its longer side.", low=0, high=100
    )
    score_mode: str = option(
        str,
        "auto",
        "A detection's score: the mean over its nodes (auto), its own (instance), or 1 (none).",
        choices=("auto", "instance", "none"),
    )
    normalize_scores: bool = option(
        bool, False, "Divide scores by the video's 95th percentile before the thresholds apply."
    )
    kalman: str = option(
        str,
        "auto",
        "The motion filter. auto is the one that the tracker was published with.",
        choices=("auto", "xywh", "xyah", "xysr"),
    )
    time_base: str = option(
        str,
        "auto",
        "Whether time follows frame numbers (frames) or counts the stored frames (steps).",
        choices=("auto", "frames", "steps"),
    )
    track_buffer: int = option(
        int, 30, "How many steps a lost track waits for its animal.", low=0, high=_MAX_STEPS
    )
    min_hits: int = option(
        int,
        3,
        "How many detections in a row confirm a new track. sort, ocsort and deepocsort do not "
        "count the first.",
        low=1,
        high=_MAX_STEPS,
    )
    track_high_threshold: float = _share(
        0.5, "Detections that score above this are matched first, and show an animal's looks."
    )
    track_low_threshold: float = _share(0.1, "Detections that score this or less stay untracked.")
    new_track_threshold: float = _share(0.6, "The least score that starts a track.")
    min_match_similarity: float = _share(0.3, "The least similarity for a first-stage match.")
    low_stage_min_similarity: float = _share(
        0.5, "The least similarity for a low-scoring detection.", trackers=_BYTE
    )
    unconfirmed_min_similarity: float = _share(
        0.3, "The least similarity for a track that is not yet confirmed.", trackers=_BYTE
    )
    duplicate_similarity: float = _share(
        0.85, "Above this overlap, the younger of a lost and a matched track ends.", trackers=_BYTE
    )
    fuse_score: bool = option(
        bool, False, "Multiply a high-scoring detection's similarity by its score.", trackers=_BYTE
    )
    appearance_threshold: float | str = option(
        float,
        "auto",
        "The least cosine at which two vectors support a match. auto measures it on each video.",
        low=-1,
        high=1,
        choices=("auto",),
        trackers=APPEARANCE_TRACKERS,
    )
    proximity_threshold: float = _share(
        0.5, "The least similarity at which appearance counts.", trackers=("botsort",)
    )
    ema_alpha: float = _share(
        0.8, "The old value's share in a track's average vector.", trackers=APPEARANCE_TRACKERS
    )
    adaptive_ema: bool = option(
        bool,
        False,
        "Let a low-scoring detection move that average less.",
        trackers=APPEARANCE_TRACKERS,
    )
    gallery_size: int = _kept(
        30, "How many of a track's vectors calibration compares.", APPEARANCE_TRACKERS[1:]
    )
    gallery_budget: int = _kept(100, "How many vectors a track keeps.", ("deepsort",))
    mc_lambda: float = _share(
        0.98, "Appearance's share of the cost. Motion has the rest.", trackers=("strongsort",)
    )
    nsa: bool = option(bool, False, "Let the filter follow a detection more the higher it scores.")
    delta_t: int = _kept(3, "Over how many steps a track's direction is measured.", _OC)
    inertia: float = _weight(0.2, "The reward for keeping that direction.", _OC)
    use_byte: bool = option(
        bool, False, "Match low-scoring detections too, as ByteTrack does.", trackers=("ocsort",)
    )
    w_assoc_emb: float = _weight(0.75, "The weight of appearance.", _DEEP_OC)
    aw_param: float = _weight(0.5, "The most that a clear favourite adds to it.", _DEEP_OC)
    aw_off: bool = option(bool, False, "Add nothing to it.", trackers=_DEEP_OC)
    rescue: bool = option(
        bool, True, "Accept a poor overlap where appearance is decisive.", trackers=_DEEP_OC
    )
    rescue_min_similarity: float = _share(0.15, "The least similarity for that.", trackers=_DEEP_OC)
    link_tracklets: bool = option(
        bool, False, "After tracking, join tracks across gaps and undo swaps where that is safe."
    )
    max_tracks: int | None = option(
        int, None, "The number of animals. No video gets more tracks.", low=1, high=_MAX_STEPS
    )
    link_swap_correction: bool = option(bool, True, "Let linking undo swaps, by appearance.")
    link_spatial_gate_frames: int = option(
        int, 300, "After a gap of more steps, linking allows any distance.", low=0, high=10**12
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.track_low_threshold > self.track_high_threshold:
            raise UsageError(
                f"track_low_threshold ({self.track_low_threshold}) is above track_high_threshold "
                f"({self.track_high_threshold}). Lower the first or raise the second."
            )

    @property
    def links(self) -> bool:
        return self.link_tracklets or self.max_tracks is not None

    @property
    def reads_vectors(self) -> bool:
        return self.links or self.tracker in APPEARANCE_TRACKERS

    @property
    def gallery(self) -> int:
        return self.gallery_budget if self.tracker == "deepsort" else self.gallery_size

    @classmethod
    def label(cls, name: str) -> str:
        return f"--mot_param {name}"

    @classmethod
    def read_by(cls, tracker: str) -> list[str]:
        """The parameters that have an effect on `tracker`."""
        return [n for n, o in cls.options().items() if not o.trackers or tracker in o.trackers]

    @classmethod
    def for_tracker(cls, tracker: str, /, preset: str = "animal", **overrides: Any) -> Self:
        """The tracker's preset, with those `overrides` that are not None."""
        presets, known, read = tracker_class(tracker).presets, cls.options(), cls.read_by(tracker)
        overrides = {name: value for name, value in overrides.items() if value is not None}
        for name in overrides:
            if name not in known:
                raise UsageError(
                    f"There is no --mot_param {name}.{suggestion(name, known)} "
                    f"{tracker} has {', '.join(read)}."
                )
        preset = known["preset"].convert(cls.label("preset"), preset)
        values = {"normalize_scores": preset == "animal"} | presets[preset] | overrides
        params = cls(tracker, preset=preset, **values)
        if "oks_stddev" in overrides and params.similarity != "oks":
            raise UsageError("oks_stddev needs the oks similarity. Add --scoring_method oks.")
        if "appearance_threshold" in overrides.keys() - read:
            raise UsageError(f"appearance_threshold has no effect on {tracker}. Remove it.")
        for name in overrides:  # sleap-nn takes these, so its command lines must run
            if name not in read:
                log.warning("--mot_param %s has no effect on %s.", name, tracker)
            elif name in _FOR_LINKING and not params.links:
                log.warning("--mot_param %s has no effect without --link_tracklets.", name)
        return params
