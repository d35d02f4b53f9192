"""ByteTrack (Zhang et al., ECCV 2022): associate every detection, the low-scoring ones too.

An animal's score falls when it is partly hidden. The second stage keeps it on its track.
"""

from typing import ClassVar

from earmark.geometry import boxes
from earmark.jit import helper, kernel
from earmark.tracking.mot.association import match
from earmark.tracking.mot.base import BaseMOTTracker
from earmark.tracking.mot.lifecycle import begin_frame, end_frame
from earmark.tracking.mot.settings import Presets, Traits
from earmark.tracking.mot.state import (
    CONFIRMED,
    HIGH,
    LOST,
    LOW,
    OKS,
    REMOVED,
    TENTATIVE,
    Batch,
    State,
)

BYTE_PRESET = {"min_hits": 2, "min_match_similarity": 0.2, "fuse_score": True}


@kernel
def _run(state: State, batch: Batch, first: int, stop: int) -> int:
    rules = state.rules[0]
    for frame in range(first, stop):
        if not begin_frame(state, batch, frame):
            return frame
        # First association: established tracks take the high-scoring detections.
        match(state, CONFIRMED | LOST, HIGH, rules.min_match_similarity, rules.fuse_score)
        # Second association: those left over, unless lost, take the low-scoring ones.
        match(state, CONFIRMED, LOW, rules.low_stage_min_similarity, False)
        # New tracks choose last. A high-scoring detection that is still free starts a track.
        match(state, TENTATIVE, HIGH, rules.unconfirmed_min_similarity, rules.fuse_score)
        remove_duplicates(state)
        end_frame(state, batch, HIGH)
    return stop


@helper
def remove_duplicates(state: State) -> None:
    """Where a lost track lies on another track's detection, only the longer-lived one goes on.

    A detection that is about to start a track counts as a track with no history.
    """
    rules, now = state.rules[0], state.now[0]
    for index in range(now.n_pairs):
        pair = state.matcher.pairs[index]
        lost, detection = state.tracks[pair.left], state.detections[pair.right]
        is_waiting = lost.number >= 0 and now.step - lost.last_step <= rules.track_buffer
        if lost.match >= 0 or not is_waiting:
            continue
        overlap = pair.similarity
        if rules.similarity != OKS:
            overlap = boxes.iou(boxes.load(lost.box), boxes.load(state.boxes[pair.right]))
        if overlap <= rules.duplicate_similarity:
            continue
        if detection.track >= 0:
            rival = state.tracks[detection.track]
            if now.frame_idx - rival.first_frame > lost.last_frame - lost.first_frame:
                lost.status = REMOVED
            else:
                rival.status, detection.is_duplicate = REMOVED, True
        else:
            detection.is_duplicate = True


class ByteTracker(BaseMOTTracker):
    # xyah assumes a pedestrian's fixed shape, which inflates the box of an animal that turns.
    presets: ClassVar[Presets] = {
        "animal": BYTE_PRESET | {"kalman": "xywh"},
        "paper": BYTE_PRESET | {"kalman": "xyah"},
    }
    traits = Traits("xyah", frozen={"xywh": "h", "xyah": "h", "xysr": "s"}, shares_nodes=True)
    run = staticmethod(_run)
