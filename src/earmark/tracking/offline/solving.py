"""The whole-video tracker from start to finish."""

from collections.abc import Callable

import numpy as np

from earmark.arrays import Ints, Records
from earmark.tracking.names import NO_NAME
from earmark.tracking.offline.chains import Chains
from earmark.tracking.offline.company import obvious_chains
from earmark.tracking.offline.joining import join
from earmark.tracking.offline.learning import Video, learn
from earmark.tracking.offline.links import Model, look_back
from earmark.tracking.offline.sweep import BINDING, Rules, sweep

_STAKES = (*np.geomspace(0.5, 64, 11), BINDING)  # rising, so that the weakest link gives way first


def solve(video: Video, report: Callable[[float], None]) -> tuple[Chains, Records]:
    """The tracks, and a verdict on the link into each row. `report` hears the share done."""
    chains, given = obvious_chains(video.bodies, video.frames), video.rows.given
    # The first tracks teach what the obvious links cannot: gaps, contact and fast motion.
    chains = _track(learn(video, chains), chains, video.max_tracks)
    report(0.5)
    model = learn(video, chains)
    chains = _track(model, chains, video.max_tracks)

    # Refilling would undo a swap that a name forces, and leave a leap at the named frame instead.
    rules = Rules(is_closed=bool(video.max_tracks), refills=False)
    for stake in _STAKES:
        if _honours(chains, given):
            break
        _there_and_back(model, chains, rules._replace(stake=float(stake)))
    last = rules._replace(stake=BINDING * bool((given != NO_NAME).any()))
    return chains, sweep(model, chains, last, forwards=True)


def _track(model: Model, chains: Chains, max_tracks: int | None) -> Chains:
    """Link all rows over short gaps, join the stretches, and reconsider the result."""
    chains.is_kept[:] = True
    look_back(model, chains.after)
    _there_and_back(model, chains, Rules())
    verdicts = sweep(model, chains, Rules(refills=False), forwards=True)
    chains.is_kept[:] = True
    chains = join(model, chains, verdicts, max_tracks)
    look_back(model, chains.after)
    _there_and_back(model, chains, Rules(is_closed=bool(max_tracks)))
    return chains


def _there_and_back(model: Model, chains: Chains, rules: Rules) -> None:
    for forwards in (True, False):
        sweep(model, chains, rules, forwards)


def _honours(chains: Chains, given: Ints) -> bool:
    """Whether each given name has one chain to itself."""
    marks = np.flatnonzero(given != NO_NAME)
    names, numbers = given[marks], chains.numbers()[marks]
    return len(set(names)) == len(set(numbers)) == len(set(zip(names, numbers, strict=True)))
