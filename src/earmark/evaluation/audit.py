"""The event log against a person's list of errors, after AquaMind's evaluation."""

import bisect
from collections.abc import Sequence
from typing import Any, NamedTuple

from earmark.evaluation.encounters import EVENT_TYPES, Encounter

# The log can confirm the first two. The others rest on the reviewer.
ERROR_TYPES = (*EVENT_TYPES, "false_occlusion", "missing_track", "reflection_confusion", "other")
CONFIRMED, MISMATCH, UNMATCHED = STATUSES = ("confirmed_switch", "matched_mismatch", "unmatched")


class Incident(NamedTuple):
    """One row of a review sheet. Both frames belong to it."""

    row: int
    video: str
    frame_start: int
    frame_end: int
    fish_ids: tuple[int, ...]
    error_type: str
    what_went_wrong: str


def audit_events(
    events: Sequence[Encounter], incidents: Sequence[Incident], animal_minutes: float | None
) -> dict[str, Any]:
    """The report, as plain JSON. A rate is None where there is nothing to divide by.

    An event matches an incident whose frames contain it, and with which it shares an animal: a
    recovery names one animal where a reviewer names both.
    """
    ordered = sorted(events, key=lambda event: (event.video, event.frame_number))
    times = [(event.video, event.frame_number) for event in ordered]
    switches: set[Encounter] = set()
    rows = []
    for one in incidents:
        first = bisect.bisect_left(times, (one.video, one.frame_start))
        stop = bisect.bisect_right(times, (one.video, one.frame_end))
        matching = [e for e in ordered[first:stop] if set(e.fish_ids) & set(one.fish_ids)]
        confirming = [event for event in matching if event.event_type == one.error_type]
        switches.update(confirming)
        status = CONFIRMED if confirming else MISMATCH if matching else UNMATCHED
        frames = [event.frame_number for event in confirming or matching]
        found = {"fish_ids": list(one.fish_ids), "status": status, "event_frames": frames}
        rows.append(one._asdict() | found)

    def tally(*kinds: str) -> dict[str, Any]:
        n_events = sum(event.event_type in kinds for event in events)
        n_switches = sum(event.event_type in kinds for event in switches)
        statuses = [row["status"] for row in rows if row["error_type"] in kinds]
        return {
            "events": n_events,
            "switches": n_switches,
            "switch_rate": _ratio(n_switches, n_events),
            "incidents": len(statuses),
            "incidents_per_animal_minute": _ratio(len(statuses), animal_minutes),
        } | {status: statuses.count(status) for status in STATUSES}

    by_type = {kind: tally(kind) for kind in ERROR_TYPES}
    return tally(*ERROR_TYPES) | {
        "animal_minutes": animal_minutes,
        "by_type": by_type,
        "rows": rows,
    }


def _ratio(count: int, total: float | None) -> float | None:
    return count / total if total else None
