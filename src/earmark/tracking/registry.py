"""The trackers, by name. Their modules load on use, since they import Numba."""

import pkgutil
from typing import TYPE_CHECKING

from earmark.errors import UsageError

if TYPE_CHECKING:
    from earmark.tracking.mot.base import BaseMOTTracker

TRACKERS = {
    "bytetrack": "earmark.tracking.mot.bytetrack:ByteTracker",
}


def tracker_class(name: str) -> "type[BaseMOTTracker]":
    if name not in TRACKERS:
        default = " (the default, as in sleap-nn)" if name == "classic" else ""
        raise UsageError(
            f"This version of earmark has no {name} tracker{default}. "
            f"Use --tracker {' or '.join(TRACKERS)}."
        )
    return pkgutil.resolve_name(TRACKERS[name])
