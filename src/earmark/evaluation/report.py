"""Everything that `eval-tracking` says about one prediction."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from earmark.errors import InputError, UsageError
from earmark.evaluation.changes import Changes
from earmark.evaluation.comparison import Comparison, compare_projects
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.identity import identity_block, identity_changes
from earmark.evaluation.mot import mot_block
from earmark.evaluation.motion import motion, warn_if_sparse
from earmark.evaluation.rows import Rows, carrier_to_score
from earmark.project import MASK, Project


class Event(NamedTuple):
    """A switch or a fragmentation, at the frame on which the animal is matched again."""

    video: str
    frame: int
    event: str
    animal: str
    track_before: str
    track_after: str
    frame_before: int  # where it was last matched


class Scores(NamedTuple):
    report: dict[str, Any]
    events: list[Event]  # those that the `mot` block counts or, if it has an error, the other block


def examine(
    truth: Project, found: Project, config: EvaluationConfig
) -> tuple[Comparison, dict[str, Any]]:
    """All that needs the two projects: their comparison, and the report's keys on the truth."""
    if truth.is_text and config.user_labels_only:
        raise UsageError(f"{truth.path} is text, with no user labels. Remove --user_labels_only.")
    if truth.is_text and found.is_text and config.carrier == MASK:
        raise UsageError("MOTChallenge text holds boxes, not masks. Remove --carrier mask.")
    carrier = config.carrier
    if carrier == "auto":
        carrier = carrier_to_score(truth if found.is_text else found)
    ours, theirs = Rows(truth, carrier), Rows(found, carrier, is_found=True)
    diagnostic, comparison = motion(ours), compare_projects(ours, theirs, config)
    _check_scoreable(comparison, ours, theirs)
    warn_if_sparse(diagnostic, comparison.notes)
    return comparison, {"carrier": carrier, "motion_diagnostic": diagnostic}


def both_blocks(comparison: Comparison, about: dict[str, Any], with_events: bool) -> Scores:
    try:
        mot, changes = mot_block(comparison)
    except InputError as error:
        mot, changes = {"error": str(error)}, identity_changes(comparison)
    events = list(_events(comparison, changes)) if with_events else []
    return Scores(identity_block(comparison) | about | {"mot": mot}, events)


def _check_scoreable(comparison: Comparison, truth: Rows, found: Rows) -> None:
    if not comparison.videos:
        raise InputError(
            f"{truth.project.path} and {found.project.path} have no frame of any video in common. "
            "Check that both are of the same recording."
        )
    for rows, names in ((found, comparison.tracks), (truth, comparison.animals)):
        if names:
            continue
        noun, way_out = "boxes" if rows.project.is_text else f"{rows.carrier}s", "Track it first."
        if rows is truth and comparison.tally["dropped"]:
            way_out = "Leave out --user_labels_only, or track it."
        elif rows is truth and rows.project.is_text:
            way_out = "A true box needs an id, and a score other than 0."
        elif not any(len(rows.table(video)) for video in rows.project.videos):
            way_out = "Check the file, or choose the other --carrier."
        raise InputError(
            f"{rows.project.path} has no tracked {noun} on the frames to score. {way_out}"
        )


def _events(c: Comparison, changes: Changes) -> Iterator[Event]:
    for *happened, animal, before, after, earlier, frame in zip(*changes, strict=True):
        names = c.animals[animal], c.tracks[before], c.tracks[after]
        for kind, has_happened in zip(("switch", "fragmentation"), happened, strict=True):
            if has_happened:
                yield Event(*c.place(frame), kind, *names, c.place(earlier)[1])
