"""The trackers, by name. Their modules load on use, since they import Numba."""

import pkgutil
from typing import TYPE_CHECKING

from earmark.errors import UsageError

if TYPE_CHECKING:
    from earmark.tracking.mot.base import BaseMOTTracker
    from earmark.tracking.plan import Plan

# Each MOT tracker's `BaseMOTTracker`.
MOT_TRACKERS = {
    "sort": "earmark.tracking.mot.sort:SORTTracker",
    "deepsort": "earmark.tracking.mot.deepsort:DeepSORTTracker",
    "strongsort": "earmark.tracking.mot.strongsort:StrongSORTTracker",
    "bytetrack": "earmark.tracking.mot.bytetrack:ByteTracker",
    "botsort": "earmark.tracking.mot.botsort:BoTSORTTracker",
    "ocsort": "earmark.tracking.mot.ocsort:OCSORTTracker",
    "deepocsort": "earmark.tracking.mot.deepocsort:DeepOCSORTTracker",
}

# Each tracker's `Plan`.
TRACKERS = {
    "classic": "earmark.tracking.classic.plan:ClassicPlan",
    **dict.fromkeys(MOT_TRACKERS, "earmark.tracking.mot.plan:MOTPlan"),
    "offline": "earmark.tracking.offline.plan:OfflinePlan",
    "pool": "earmark.tracking.pool.plan:PoolPlan",
}


def plan_class(name: str) -> "type[Plan]":
    if name not in TRACKERS:
        raise UsageError(f"There is no {name} tracker. Use --tracker {' or '.join(TRACKERS)}.")
    return pkgutil.resolve_name(TRACKERS[name])


def tracker_class(name: str) -> "type[BaseMOTTracker]":
    if name not in MOT_TRACKERS:
        raise UsageError(f"{name} is not a MOT tracker. Those are {', '.join(MOT_TRACKERS)}.")
    return pkgutil.resolve_name(MOT_TRACKERS[name])
