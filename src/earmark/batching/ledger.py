"""What a folder of outputs remembers: whose each name is, and what each output was made from."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import filelock

from earmark.batching.stamps import digest
from earmark.errors import InputError, UsageError
from earmark.io.safe import check_writable, replacing

HIDDEN_FOLDER = ".earmark"


@dataclass
class Record:
    """One input's. Names are relative to the folder of outputs."""

    identity: str
    stem: str  # its outputs' names, less their endings
    signature: str = ""  # of the options and models
    read: dict[str, str] = field(default_factory=dict)  # stamps of the videos that it refers to
    stamp: str = ""  # the input's
    outputs: list[str] = field(default_factory=list)  # of the latest run, the main one first
    written: dict[str, list[str]] = field(default_factory=dict)  # stamps by name, the latest first
    figures: dict[str, int | None] = field(default_factory=dict)


class Ledger:
    """A line of JSON for each change. An input's last line counts."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.hidden = folder, folder / HIDDEN_FOLDER
        self.path = self.hidden / "ledger.jsonl"
        self.records: dict[str, Record] = {}
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                with contextlib.suppress(KeyError, TypeError, ValueError):  # a kill cut it short
                    self._load(**json.loads(line))

    @classmethod
    @contextlib.contextmanager
    def locked(cls, folder: Path) -> Iterator[Self]:
        """Two batches at once would give out the same names."""
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"{folder} is a file. Give -o a folder.")
        check_writable(folder / HIDDEN_FOLDER / "ledger.jsonl")
        try:
            held = filelock.FileLock(folder / HIDDEN_FOLDER / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(
                f"Another batch is writing to {folder}. Wait for it, or give -o another folder."
            ) from None
        with held:
            yield cls(folder)

    def _load(self, folder: str, record: dict[str, object]) -> None:
        loaded = Record(**record)  # type: ignore[arg-type]
        if folder != str(self.folder) and not os.path.lexists(loaded.identity):
            # The inputs may have moved along with the outputs, as on a drive that is plugged in.
            with contextlib.suppress(ValueError):
                moved = os.path.realpath(self.folder / os.path.relpath(loaded.identity, folder))
                loaded.identity = moved if os.path.lexists(moved) else loaded.identity
        self.records[loaded.identity] = loaded

    def compact(self) -> None:
        """Write every record, and drop the lines that no longer count."""
        with replacing(self.path) as draft:
            draft.write_text(self._lines(self.records.values()), encoding="ascii")

    def save(self, record: Record) -> None:
        try:
            with self.path.open("a", encoding="ascii") as file:
                file.write(self._lines([record]))
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from error
        self.records[record.identity] = record

    def _lines(self, records: Iterable[Record]) -> str:
        entries = ({"folder": str(self.folder), "record": vars(record)} for record in records)
        return "".join(json.dumps(entry) + "\n" for entry in entries)

    def workplace(self, record: Record) -> Path:
        """The folder in which an input's outputs are made, out of sight until they are whole."""
        return self.hidden / digest(record.stem)
