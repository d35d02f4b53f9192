"""Whether an input is finished, and putting its new outputs in place if it was not."""

import contextlib
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from earmark.batching.ledger import Ledger, Record
from earmark.batching.messages import Made
from earmark.batching.names import folded
from earmark.batching.stamps import stamp
from earmark.errors import InputError
from earmark.io.safe import check_writable


class Outputs:
    """The folder of outputs, for a batch whose options have this `signature`."""

    def __init__(self, ledger: Ledger, signature: str, overwrite: bool) -> None:
        self.ledger, self.folder = ledger, ledger.folder
        self.signature, self.overwrite = signature, overwrite
        self.owners = {folded(n): r.identity for r in ledger.records.values() for n in r.written}

    def is_finished(self, record: Record, source: Path) -> bool:
        """Whether all its outputs are there, made from this input with these options."""
        if (record.signature, record.stamp) != (self.signature, stamp(source)):
            return False
        if any(stamp(Path(path)) != before for path, before in record.read.items()):
            return False
        if self.overwrite and self.edited(record):
            return False
        # An earlier stamp is that of a file which a stopped batch was about to replace.
        return all(
            stamp(self.folder / name) not in ("", *record.written[name][1:])
            for name in record.outputs
        )

    def edited(self, record: Record) -> list[str]:
        return [name for name in record.outputs if self._is_someones(record, name)]

    def _is_someones(self, record: Record, name: str) -> bool:
        return stamp(self.folder / name) not in ("", *record.written.get(name, ()))

    def check(self, record: Record, names: Iterable[str]) -> None:
        """Refuse to replace anything but this input's own outputs, as they were written."""
        for name in names:
            path = self.folder / name
            if self.owners.get(folded(name), record.identity) != record.identity:
                raise InputError(f"{path} is another input's output. Give this one another -o.")
            if not self.overwrite and self._is_someones(record, name):
                fault = "has been edited" if name in record.written else "is not from this batch"
                raise InputError(f"{path} {fault}, so it stays. Move it, or add --overwrite.")

    def deliver(self, record: Record, made: Made, source_stamp: str) -> Record:
        """The record is saved first, so that a kill leaves no file that seems to be someone's."""
        workplace, parent = self.ledger.workplace(record), Path(record.stem).parent
        drafts = {(parent / name).as_posix(): workplace / name for name in made.names}
        self.check(record, drafts)
        written = dict(record.written)
        for name, draft in drafts.items():
            check_writable(self.folder / name)
            new, old = stamp(draft), stamp(self.folder / name)
            written[name] = [new, old] if old not in ("", new) else [new]
            self.owners[folded(name)] = record.identity
        record = replace(record, signature=self.signature, stamp=source_stamp, read=made.read)
        record = replace(record, outputs=list(drafts), written=written, figures=made.figures)
        self.ledger.save(record)
        for name, draft in drafts.items():
            try:
                if (target := self.folder / name).exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
            except OSError as error:
                raise InputError(f"Cannot write {self.folder / name}: {error.strerror}.") from error
        record = replace(record, written=written | {name: written[name][:1] for name in drafts})
        self.ledger.save(record)
        return record


def clear(workplace: Path) -> None:
    """Remove all but the models' saved results, from which a stopped video goes on."""
    for path in workplace.glob("*"):
        if path.is_dir() and path.suffix != ".partial":
            shutil.rmtree(path, ignore_errors=True)
        with contextlib.suppress(OSError):
            path.unlink()
    with contextlib.suppress(OSError):
        workplace.rmdir()
