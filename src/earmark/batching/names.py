"""Each input's name among the outputs. Once given, a name is that input's for good."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.batching.inputs import Input
from earmark.batching.ledger import Ledger, Record
from earmark.batching.stamps import digest, stamp

_TAG_LENGTH = 8
_LONGEST_NAME = 200  # bytes. File systems allow 255, and an output's ending needs some.


def give_names(inputs: Sequence[Input], ledger: Ledger) -> None:
    """A new input keeps its place among the inputs. If that is not its alone, it gets a tag."""
    _follow_moves(inputs, ledger)
    new = [one for one in inputs if one.identity not in ledger.records]
    claims = Counter(folded(record.stem) for record in ledger.records.values())
    claims.update(folded(_stem(one.place)) for one in new)
    for one in new:
        stem = _stem(one.place)
        if claims[folded(stem)] > 1:
            stem += "-" + digest(one.identity)[:_TAG_LENGTH]
        ledger.records[one.identity] = Record(one.identity, stem)


def _follow_moves(inputs: Sequence[Input], ledger: Ledger) -> None:
    """A new input is an old one that has gone, if it has its file name, size and time of change."""
    gone: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in ledger.records.values():
        if record.stamp and not os.path.lexists(record.identity):
            gone[Path(record.identity).name, record.stamp].append(record)
    for one in (one for one in inputs if gone and one.identity not in ledger.records):
        alike = gone.get((Path(one.identity).name, stamp(one.path)), [])
        # Files that were unpacked together can share all three, so the folders must agree too.
        own = [
            r for r in alike if Path(r.identity).parts[-len(one.place.parts) :] == one.place.parts
        ]
        if len(own) == 1:
            alike.remove(own[0])
            del ledger.records[own[0].identity]
            ledger.records[one.identity] = replace(own[0], identity=one.identity)


def folded(name: str) -> str:
    """The same for two names that macOS or Windows, or an analysis file, would not tell apart."""
    return unicodedata.normalize("NFD", name).casefold().removesuffix(".predictions")


def _stem(place: Path) -> str:
    """Only .slp is dropped, so a.mp4 and a.avi stay apart."""
    name = place.stem if place.suffix.lower() == ".slp" else place.name
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return (place.parent / (short or "input")).as_posix()
