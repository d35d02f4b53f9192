"""The evidence that one row continues another, from all cues together, in nats."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints, Record, Records
from earmark.geometry.poses import is_visible
from earmark.jit import helper, kernel
from earmark.tracking.names import NO_NAME
from earmark.tracking.offline import motion
from earmark.tracking.offline.motion import GAITS, LONGEST_GAP, squared

APART = 0.25  # the squared distance between the nodes of two neighbours, in units
MOST_OFFERS = 8  # the links that one row chooses among
_GATE = 30.0  # variances of the liveliest gait, beyond which a link is not worth scoring

ROW = np.dtype(
    [
        ("time", "i8"),  # in steps
        ("given", "i4"),  # the name that a person gave the row, or -1
        ("name", "i4"),  # the latest such name on the side that its beliefs come from
        ("contact", "f4"),  # from 0 in the open to 1 on top of another animal
        ("confidence", "f4"),  # that it is an animal: 1 for a usual detection, or a better one
        ("end_cost", "f8"),  # of a track's starting or ending there
    ]
)


class Model(NamedTuple):
    """One video, and what has been learned from it. The first cue is the position."""

    offsets: Ints  # the rows of each frame that has any, as in `Detections`
    rows: Records  # ROW
    seen: Records  # (rows, cues) SIGHTING
    beliefs: Records  # (rows + 1, cues) BELIEF. The last row is scratch.
    laws: Records  # (cues,) LAW
    weights: Floats  # (cues,)
    poses: Floats  # (rows, nodes, 2), with no nodes unless the rows are poses
    node_steps: Floats  # (LONGEST_GAP + 1,): a node's usual squared step, in units
    gap_scores: Floats  # (2, LONGEST_GAP + 1): the prior of a link in the open, and in contact


@helper
def gap_between(a: Record, b: Record) -> int:
    return min(abs(a.time - b.time), LONGEST_GAP)


@helper
def absorb(model: Model, before: int, row: int, beliefs: Records) -> None:
    """Fill in `beliefs`, one for each cue, from a row and those of the row `before` it, if any."""
    for cue in range(len(model.laws)):
        law, seen = model.laws[cue], model.seen[row, cue]
        if before < 0:
            motion.begin(law, seen, beliefs[cue])
        else:
            gap = gap_between(model.rows[before], model.rows[row])
            motion.advance(law, model.beliefs[before, cue], gap, seen, beliefs[cue])


@helper
def visit(model: Model, before: int, row: int) -> None:
    """Bring a row's beliefs and its name up to date with the row `before` it."""
    absorb(model, before, row, model.beliefs[row])
    given = model.rows[row].given
    model.rows[row].name = model.rows[before].name if given == NO_NAME and before >= 0 else given


@kernel
def look_back(model: Model, after: Ints) -> None:
    """Give every row the beliefs of its future."""
    for row in range(len(after) - 1, -1, -1):
        visit(model, after[row], row)


@helper
def is_near(law: Record, tail: Record, gap: int, head: Record) -> bool:
    """Whether two beliefs about position are worth a `score`."""
    passage = law.gaps[gap]
    unseen = tail.is_new * head.is_new * tail.unit * law.speeds[GAITS - 1]
    speed = _GATE * (min(tail.vv, head.vv) + unseen)
    speed += 4 * (squared(tail.velocity) + squared(head.velocity))
    reach = _GATE * (tail.xx + head.xx + tail.unit * passage.xx[GAITS - 1])
    return squared(tail.at - head.at) < max(reach + passage.travel**2 * speed, tail.unit)


@helper
def score(
    model: Model, tail: int, past: Records, head: int, future: Records, may_hide: bool
) -> float:
    """The log odds that the row `head` continues `tail`, against its being any other animal.

    `past` and `future` are their beliefs. If it `may_hide`, a gap in contact costs less.
    """
    a, b = model.rows[tail], model.rows[head]
    gap, contact = gap_between(a, b), may_hide * max(a.contact, b.contact)
    total = (1 - contact) * model.gap_scores[0, gap] + contact * model.gap_scores[1, gap]
    for cue in range(len(model.laws)):
        evidence = motion.meet(model.laws[cue], past[cue], gap, future[cue])
        total += model.weights[cue] * math.log(evidence)
    unit, step = (past[0].unit + future[0].unit) / 2, model.node_steps[gap]
    return total + _node_evidence(model.poses[tail], model.poses[head], step * unit, APART * unit)


@helper
def _node_evidence(a: Floats, b: Floats, near: float, far: float) -> float:
    """The mean log odds that a shared node moved by a squared distance like `near`, not `far`.

    It holds where the fit of a whole body fails: between poses that show different parts of it.
    """
    total, shared = 0.0, 0
    for node in range(len(a)):
        if is_visible(a[node, 0], a[node, 1]) and is_visible(b[node, 0], b[node, 1]):
            moved = (a[node, 0] - b[node, 0]) ** 2 + (a[node, 1] - b[node, 1]) ** 2
            total, shared = total + math.log((far + moved) / (near + moved)), shared + 1
    return (2 * total + shared * math.log(near / far)) / (shared + 1)  # few nodes say less


@helper
def offer(pairs: Records, first: int, stop: int, left: int, right: int, gain: float) -> int:
    """Add a pair to `pairs[first:stop]`, which holds only the best few. Returns the new stop."""
    slot = stop
    if stop - first == MOST_OFFERS:
        slot = first
        for other in range(first + 1, stop):
            slot = other if pairs[other].gain < pairs[slot].gain else slot
    if not gain > (0.0 if slot == stop else pairs[slot].gain):
        return stop
    pairs[slot].left, pairs[slot].right, pairs[slot].gain = left, right, gain
    return max(stop, slot + 1)
