"""Each input's name among the outputs. Once given, a name is that input's for good."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from earmark.batching.inputs import Input
from earmark.batching.ledger import Ledger, Record
from earmark.batching.stamps import digest

_TAG_LENGTH = 8
_LONGEST_NAME = 200  # bytes. File systems allow 255, and an output's ending needs some.


def give_names(inputs: Sequence[Input], ledger: Ledger) -> None:
    """A new input keeps its place among the inputs. If that is not its alone, it gets a tag."""
    new = [one for one in inputs if one.identity not in ledger.records]
    claims = Counter(folded(record.stem) for record in ledger.records.values())
    claims.update(folded(_stem(one.place)) for one in new)
    for one in new:
        stem = _stem(one.place)
        if claims[folded(stem)] > 1:
            stem += "-" + digest(one.identity)[:_TAG_LENGTH]
        ledger.records[one.identity] = Record(one.identity, stem)


def folded(name: str) -> str:
    """The same for two names that macOS or Windows, or an analysis file, would not tell apart."""
    return unicodedata.normalize("NFD", name).casefold().removesuffix(".predictions")


def _stem(place: Path) -> str:
    """Only .slp is dropped, so a.mp4 and a.avi stay apart."""
    name = place.stem if place.suffix.lower() == ".slp" else place.name
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return (place.parent / (short or "input")).as_posix()
