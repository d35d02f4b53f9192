"""What became of each input, and the table that says so."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from earmark.batching.ledger import HIDDEN_FOLDER
from earmark.batching.stamps import file_digest
from earmark.errors import UsageError
from earmark.io.cells import write_csv
from earmark.io.safe import check_writable, replacing

_TABLE = "summary.csv"


class Row(NamedTuple):
    """One input. The figures are those of the run that made its output."""

    input: Path
    output: Path | None = None
    status: Literal["done", "skipped", "edited", "failed", "pending"] = "pending"
    frames: int | None = None
    tracks: int | None = None
    untracked: int | None = None
    doubts: int | None = None  # None from a tracker that lists none
    error: str = ""


class BatchSummary(NamedTuple):
    """What a batch did. `table` is the CSV file of its `rows`."""

    rows: list[Row]
    table: Path

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.status == "failed"]


class SummaryTable:
    """People add notes to such a table, and then it is theirs."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.path, self.digests = folder / _TABLE, folder / HIDDEN_FOLDER / "summary.sha256"
        check_writable(self.path)
        if not overwrite and self._is_someones():
            raise UsageError(
                f"{self.path} has been edited, or is not a batch's. Rename it, or add --overwrite."
            )
        self.replaceable = file_digest(self.path)

    def _is_someones(self) -> bool:
        known = [""]
        with contextlib.suppress(FileNotFoundError):
            known += self.digests.read_text(encoding="ascii", errors="replace").split()
        return file_digest(self.path) not in known

    def write(self, rows: Iterable[Row]) -> Path:
        """Returns where it went: beside the table, if someone saved that while the batch ran."""
        cells = [[str(c) if isinstance(c, Path) else c for c in row] for row in rows]
        path, count = self.path, 1
        while (old := file_digest(path)) not in ("", self.replaceable):
            path = self.path.with_stem(f"{self.path.stem}-{(count := count + 1)}")
        with replacing(path) as draft:
            write_csv(draft, Row._fields, cells)
            self.replaceable = file_digest(draft)
            with replacing(self.digests) as note:  # both, in case the new one never gets there
                note.write_text(f"{self.replaceable} {old}", encoding="ascii")
        return path
