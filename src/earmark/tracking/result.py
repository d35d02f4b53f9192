"""What a tracker returns."""

from typing import NamedTuple

from earmark.arrays import Floats, Ints


class Tracks(NamedTuple):
    """A track and a tracking score for each detection."""

    ids: Ints  # from 0, or -1 for an untracked detection
    scores: Floats  # the similarity of the link to the track's previous detection; 1 at its start
