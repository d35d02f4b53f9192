"""What is settled for one video, from a tracker's traits, its parameters and the calibration."""

import logging
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from earmark.project import MASK
from earmark.tracking import kalman
from earmark.tracking.calibration import Calibration
from earmark.tracking.mot.params import APPEARANCE_TRACKERS, MOTParams
from earmark.tracking.mot.state import RULES, SIMILARITIES

log = logging.getLogger(__name__)

Presets: TypeAlias = dict[str, dict[str, Any]]  # each one's departures from MOTParams' defaults

_NEGLIGIBLE = 1e-4  # a similarity too small to sway an assignment
_LEAST_SEPARATION = 1e-6  # of the typical cosines of one animal and of two


def thresholds(high: float, low: float, new: float) -> dict[str, Any]:
    return {"track_high_threshold": high, "track_low_threshold": low, "new_track_threshold": new}


class Traits(NamedTuple):
    """What sets a tracker apart, besides its stages."""

    published_filter: str
    frozen: Mapping[str, str] = {}  # by filter: the coordinates that a lost track keeps still
    counts_streaks: bool = False  # min_hits means matches in a row, and a new track may miss
    shares_nodes: bool = False  # it also compares poses by just the nodes that both show
    looks_back: bool = False  # it also searches where a track was last observed
    gates_motion: bool = False  # it matches by looks first, anywhere within the filter's gate
    keeps_gallery: bool = False  # it goes by its latest vectors, and not by their average


@dataclass(frozen=True)
class Settings:
    traits: Traits
    params: MOTParams
    calibration: Calibration
    carrier: str
    n_nodes: int

    @property
    def filter(self) -> str:
        return self.traits.published_filter if self.params.kalman == "auto" else self.params.kalman

    @property
    def similarity(self) -> str:
        wanted = self.params.similarity
        if wanted in ("auto", "oks") and self.carrier == MASK:
            return "iou"
        if wanted in ("auto", "oks") and self.n_nodes == 1:
            return "centroid"
        return "iou" if wanted == "auto" else wanted

    @property
    def uses_looks(self) -> bool:
        is_forced = self.params.appearance_threshold != "auto"
        is_telling = self.calibration.gates.appearance_for_association
        return self.params.tracker in APPEARANCE_TRACKERS and (is_forced or is_telling)

    def rules(self) -> tuple[Any, ...]:
        """A row of RULES."""
        p, gates, params = self.params, self.calibration.gates, self.params.as_dict()
        weakest = min(params[n] for n in p.read_by(p.tracker) if n.endswith("_similarity"))
        if self.uses_looks:  # every track with any similarity is a rival
            weakest = min(weakest, sys.float_info.min)
        elif self.traits.looks_back:  # pairs that are not admissible take part too
            weakest = min(weakest, _NEGLIGIBLE)
        frozen, looks = self.traits.frozen.get(self.filter, ""), self._looks()
        is_pose = self.carrier != MASK and self.n_nodes > 1
        values = params | self.traits._asdict()
        values |= {
            "body_size": max(self.calibration.body_size, 1.0),
            "similarity": SIMILARITIES.index(self.similarity),
            "kalman": kalman.KINDS.index(self.filter),
            "weakest_match": weakest,
            "frozen": [axis in frozen for axis in self.filter],
            "is_pose": is_pose,
            "is_paper": p.preset == "paper",
            "appearance_threshold": looks.get(
                "gallery_cos_gate" if self.traits.keeps_gallery else "ema_cos_gate"
            ),
            "gallery_size": p.gallery,
            "margin": looks.get("margin"),
            "mu_neg": gates.mu_neg,
            "mu_pos": gates.mu_pos if self._is_standardized else math.nan,
        }
        return tuple(values[name] or 0 for name in RULES.names or ())

    def record(self) -> dict[str, Any]:
        """For the provenance."""
        c = self.calibration
        return {
            "kalman": self.filter,
            "time_base": c.time_base,
            "frame_step": c.frame_step,
            "similarity": self.similarity,
            "body_size": c.body_size,
            "body_size_source": c.body_size_source,
            "score_normalizer": c.score_normalizer if self.params.normalize_scores else None,
            "calibration": c.as_dict(),
            "appearance": self._looks(),
        }

    @property
    def _is_standardized(self) -> bool:
        gates = self.calibration.gates
        return (gates.mu_pos or 0) - (gates.mu_neg or 0) >= _LEAST_SEPARATION

    def _looks(self) -> dict[str, Any]:
        p, gates = self.params, self.calibration.gates
        if p.tracker not in APPEARANCE_TRACKERS:
            return {"enabled": False, "reason": f"{p.tracker} goes by position alone"}
        given = None if p.appearance_threshold == "auto" else p.appearance_threshold
        looks: dict[str, Any] = {"enabled": self.uses_looks, "threshold": p.appearance_threshold}
        for name in ("ema_cos_gate", "gallery_cos_gate"):
            looks[name] = getattr(gates, name) if self.uses_looks and given is None else given
        looks["margin"] = gates.m_assoc or 0.0
        looks["reason"] = gates.verdict if given is None else "a threshold was given"
        if self.traits.looks_back:
            term = "standardized" if self._is_standardized else "raw_cosine"
            looks["association_term"] = term if self.uses_looks else "off"
        return looks

    def report(self) -> None:
        p, c = self.params, self.calibration
        if not c.n_detections:
            return
        log.info(
            "MOT calibration: body size %.0f px, most scores from %.2f to %.2f, appearance %s.",
            c.body_size,
            c.score_quantiles[0],
            c.score_quantiles[-1],
            "on" if self.uses_looks or (p.links and c.gates.appearance_for_linking) else "off",
        )
        if p.similarity == "oks" and self.similarity != "oks":
            log.warning("oks needs poses of two nodes or more, so %s is used.", self.similarity)
        if p.time_base == "auto" and not c.regular_stride:
            log.warning(
                "The frames are unevenly spaced, so each counts as one step of time. "
                "--mot_param time_base=frames follows the frame numbers instead."
            )
        if c.body_size_source in ("nn_distance", "default"):
            log.warning(
                "The animals' size could not be measured, so %.0f px is assumed. "
                "Give it with --mot_param body_size=PIXELS.",
                c.body_size,
            )
        if c.score_quantiles[-1] <= 0:
            log.warning("95% of the detections score 0 or less. Try --mot_param score_mode=none.")
        is_high_needed = self.traits.shares_nodes or self.traits.looks_back
        cut = p.track_high_threshold if is_high_needed else p.track_low_threshold
        if not p.normalize_scores and c.score_normalizer < max(p.new_track_threshold, cut):
            log.warning(
                "95%% of the detections score under %g, too low to start a track. "
                "Lower the thresholds, or use --mot_param normalize_scores=true.",
                max(p.new_track_threshold, cut),
            )
        if p.tracker in APPEARANCE_TRACKERS and not self.uses_looks:
            log.warning(
                "Tracking goes by position alone: appearance is disabled, because %s. "
                "A number for --appearance_threshold turns it on regardless.",
                c.gates.verdict,
            )
        elif self._looks().get("association_term") == "raw_cosine":
            log.info("Cosines are used as they are, because %s.", c.gates.verdict)
