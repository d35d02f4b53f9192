"""How sure each link is, and the short list of moments that a person should check."""

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, records
from earmark.tracking.names import NO_NAME
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.learning import Video
from earmark.tracking.offline.sweep import PATIENCE
from earmark.tracking.relinking import Courses

# A join or an encounter: its frames, the `Detections.ids` of a detection on the doubtful track and
# of one on the track that it may be confused with (or -1), and the confidence that it is right.
DOUBT = np.dtype(
    [(name, "i8") for name in ("frame", "first_frame", "last_frame", "id", "other_id")]
    + [("confidence", "f8")]
)

_TEMPERATURE = 1.6  # margins overstate the odds, since a detector's errors last several frames
_SURE = 0.98  # the confidence from which a link is not listed
_SAME_MOMENT = 8  # steps between two doubts about the same tracks, within which they are one

# Real animals hold their broad course through an encounter more than the fitted motion expects. For
# bare points, which have no heading to show that, it ranks the doubts better. It is too weak to
# decide them.
_COURSE, _COURSE_WEIGHT = 12, 0.5  # steps on each side, and the share of it that is believed
_COURSE_SLACK = 0.2  # body sizes by which two courses differ anyway


def confidence(rows: Records, chains: Chains, verdicts: Records) -> Floats:
    """In each row's link: 0.5 for a toss-up, and less where a count or a name forced a poor one."""
    # A count can leave no alternative to a leap, which is likelier a detector's mistake.
    is_brief = (chains.before >= 0) & (rows.time - rows.time[chains.before] < PATIENCE)
    gains = np.where(is_brief, verdicts.score + 2 * rows.end_cost, np.inf)
    margins = np.minimum(verdicts.margin, gains)
    return 0.5 + np.tanh(margins / (2 * _TEMPERATURE)) / 2


def list_doubts(video: Video, chains: Chains, sureness: Floats, verdicts: Records) -> Records:
    """One DOUBT for each moment, in order of time, from each row's `confidence` and verdict."""
    d, rows = video.detections, video.rows
    times, numbers, rivals = rows.time, np.append(chains.numbers(), -1), verdicts.rival
    # No identity is in doubt if the rival is on the same track, or if no newcomer can be one.
    has_rival = (numbers[rivals] != numbers[:-1]) & ((rivals >= 0) | (not video.max_tracks))
    heads = np.flatnonzero(chains.is_kept & (sureness < _SURE) & has_rival)
    rivals = rivals[heads]
    tails = np.where(chains.before[heads] >= 0, chains.before[heads], heads)

    low, high = np.sort([numbers[heads], numbers[rivals]], axis=0)
    order = np.lexsort((times[tails], low, high))
    heads, tails, rivals, low, high = (v[order] for v in (heads, tails, rivals, low, high))
    # Complex numbers sort by their real part, and then by the imaginary one.
    pair = low + high * len(numbers)
    reached = np.maximum.accumulate(pair + 1j * (times[heads] + _SAME_MOMENT))
    is_new = pair + 1j * times[tails] > np.r_[-np.inf, reached][:-1]
    starts = np.flatnonzero(is_new)

    doubts = records(len(starts), DOUBT)
    doubts.first_frame = d.frame_idx[tails[starts]]
    doubts.last_frame = np.maximum.reduceat(d.frame_idx[heads], starts)
    weakest = np.lexsort((sureness[heads], is_new.cumsum()))[starts]
    doubts.id, doubts.other_id = d.ids[heads[weakest]], np.append(d.ids, -1)[rivals[weakest]]
    doubts.frame = d.frame_idx[verdicts.cut[heads[weakest]]]
    doubts.confidence = sureness[heads[weakest]]
    tracks = np.stack([low, high])[:, starts]
    if not video.bodies.outlines:
        odds = np.exp(_COURSE_WEIGHT * _course_evidence(video, numbers[:-1], doubts.frame, tracks))
        doubts.confidence = doubts.confidence * odds / (doubts.confidence * (odds - 1) + 1)
    doubts = doubts[~_is_settled(d.frame_idx, numbers, rows.given, doubts, tracks)]
    return doubts[np.argsort(doubts.first_frame, kind="stable")]


def _course_evidence(video: Video, numbers: Ints, cuts: Ints, tracks: Ints) -> Floats:
    """How much less each pair of `tracks` turns at its cut than it would if swapped, in nats."""
    courses, evidence = Courses(video.detections.frame_idx, numbers), np.zeros(len(cuts))
    at, times = video.bodies.centres, video.rows.time
    for index in np.flatnonzero((tracks >= 0).all(axis=0)):
        (a, c), (b, d) = (courses.split(track, cuts[index]) for track in tracks[:, index])
        sides = a[-_COURSE - 1 :], b[-_COURSE - 1 :], c[: _COURSE + 1], d[: _COURSE + 1]
        if min(map(len, sides)) > 1:
            first, last = np.array([rows[[0, -1]] for rows in sides]).T
            travel = _COURSE * (at[last] - at[first]) / (times[last] - times[first])
            slack = _COURSE_SLACK * video.bodies.sizes[first].mean()
            turns = np.log(abs(travel[:2, None] - travel[2:]) ** 2 + slack**2)
            evidence[index] = turns.sum() - 2 * turns.trace()
    return evidence


def _is_settled(frames: Ints, numbers: Ints, given: Ints, doubts: Records, tracks: Ints) -> Bools:
    """Whether a doubt is the only one between two given names on one of its two `tracks`.

    The names then prove the choice right. Of two doubts between them, both could still be wrong.
    """
    marks = np.flatnonzero(given != NO_NAME)
    keys = np.sort(np.r_[-2, numbers[marks] + 1j * frames[marks], np.inf])
    after = np.searchsorted(keys, tracks + 0.5j * (doubts.first_frame + doubts.last_frame))
    is_between = (keys[after - 1].real == tracks) & (keys[after].real == tracks)
    return (is_between & (np.bincount(after[is_between], minlength=len(keys))[after] == 1)).any(0)
