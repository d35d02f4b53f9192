"""How long work reports its progress, without knowing who listens."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the stage's name, the frames done and the frames in all.
Progress: TypeAlias = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The listener for callers who want no report."""
