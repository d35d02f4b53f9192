"""The pool tracker's frame loop, after AquaMind's fish tracker (Govinda Lienart)."""

import numpy as np

from earmark.arrays import Bools, Floats, Ints, Records, positions
from earmark.detections import Detections
from earmark.jit import kernel
from earmark.progress import Progress
from earmark.tracking.pool import matching, motion, partings, roster
from earmark.tracking.pool.state import NONE, State, Video, new_state
from earmark.tracking.result import Tracks

_ROWS_PER_CALL = 50_000  # compiled code cannot be interrupted, so it returns after about so many


@kernel
def _run(state: State, video: Video, start: int, end: int) -> int:
    """Track the frames `start:end`. Returns where it stopped, which is sooner if room ran out."""
    rules, now = state.rules[0], state.now[0]
    watches_contacts = rules.crossing_check or rules.swap_auditor
    for frame in range(start, end):
        first, stop = video.offsets[frame], video.offsets[frame + 1]
        if first == stop:  # it must not matter whether an empty frame is stored
            continue
        now.step, needed = video.frame_steps[frame], now.n_tracks + stop - first
        if needed > min(len(state.tracks), len(state.matcher.lefts)):
            return frame
        if not matching.list_pairs(state, video, first, stop):
            return frame
        matching.match(state, video, first)
        matching.find_contacts(state, video, first)
        if watches_contacts:
            partings.note_meetings(state)
        motion.advance(state, video)
        if watches_contacts:
            partings.check_partings(state, video)
        roster.start_tracks(state, video, first, stop)
        roster.review(state, video)
        now.before = now.step
    return end


def track_pool(
    d: Detections, steps: Ints, scores: Floats, rules: Records, progress: Progress
) -> tuple[Tracks, Bools]:
    """`steps` are the frames' times. Also returns the rows on which a swap is suspected."""
    uses_looks = rules[0].appearance_cost > 0 or rules[0].swap_auditor
    vectors = d.unit_vectors if uses_looks else np.zeros((len(d), 0), np.float32)
    video = Video(
        frame_steps=steps,
        offsets=d.offsets,
        steps=steps[d.frame_positions],
        points=d.points,
        centres=np.tile(d.centres, 2),
        scores=scores,
        vectors=vectors,
        has_vector=d.has_vector if uses_looks else np.zeros(len(d), bool),
        similarities=np.zeros(len(d)),
        **{name: np.full(len(d), NONE) for name in ("owners", "serials", "previous")},
        is_suspect=np.zeros(len(d), bool),
    )
    done, total, most = 0, len(d.frames), d.largest_frame
    state = new_state(rules, most, vectors.shape[1])
    while done < total:
        stop = int(np.searchsorted(d.offsets, d.offsets[done] + _ROWS_PER_CALL))
        state = state.with_room(most)
        done = _run(state, video, done, min(stop, total))
        progress("Tracking", done, total)

    live = state.tracks[: state.now[0]["n_tracks"]]
    animals = live["serial"][(live["is_member"] > 0) & (live["hits"] >= rules[0].confirm_steps)]
    ids = positions(video.serials, np.sort(animals))
    return Tracks(ids, np.where(ids == NONE, 0.0, video.similarities)), video.is_suspect
