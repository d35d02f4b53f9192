"""The way through a batch: find the inputs, skip the finished, and hand out the rest."""

import logging
from collections.abc import Iterable
from concurrent.futures import CancelledError, Future, as_completed
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from earmark.batching import executors
from earmark.batching.executors import Submit
from earmark.batching.inputs import Input, find_inputs
from earmark.batching.job import BatchJob
from earmark.batching.ledger import Ledger, Record
from earmark.batching.messages import Reply, Request
from earmark.batching.names import give_names
from earmark.batching.outputs import Outputs, clear
from earmark.batching.report import BatchSummary, Row, SummaryTable
from earmark.batching.stamps import stamp
from earmark.errors import EarmarkError, InputError
from earmark.gathering import StrPath
from earmark.progress import Progress, silent

log = logging.getLogger(__name__)

_MOST_DEFAULT_WORKERS = 16  # each holds a whole file in memory, and all share one disk


def batch(
    inputs: StrPath | Iterable[StrPath],
    output_dir: StrPath | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> BatchSummary:
    """Do what `earmark batch` does. A bad file raises nothing: see the result's `failed`.

    `progress` counts files.
    """
    return run(BatchJob.from_options(inputs, {"output_dir": output_dir} | options), progress)


def run(job: BatchJob, progress: Progress = silent) -> BatchSummary:
    if job.files.scheduler is not None:
        executors.require_dask()
    inputs, folder = find_inputs(job), job.files.output_dir.resolve()
    with Ledger.locked(folder) as ledger:
        table = SummaryTable(folder, job.files.overwrite)
        give_names(inputs, ledger)
        state = _Batch(job, ledger, progress)
        items = [item for one in inputs if (item := state.admit(one))]
        with ExitStack() as leftovers, ExitStack() as workers:
            for item in items:
                leftovers.callback(clear, item.request.job.files.output.parent)
            submit = _checked_workers(job, ledger, len(items), workers) if items else None
            ledger.compact()
            try:
                if submit:
                    table.write(state.rows.values())  # so that a kill leaves no old figures
                    state.work(items, submit)
            except KeyboardInterrupt:
                log.warning("Stopped. The same command goes on from here. See %s", table.path)
                raise
            finally:
                path = table.write(state.rows.values())
    return BatchSummary(list(state.rows.values()), path)


def _checked_workers(job: BatchJob, ledger: Ledger, n_files: int, stack: ExitStack) -> Submit:
    """Start the workers, and have one try the options and the models."""
    files = job.files
    if files.scheduler is not None:
        submit = stack.enter_context(executors.on_a_cluster(files.scheduler))
    else:
        usual = 1 if files.model_paths else min(executors.cores(), _MOST_DEFAULT_WORKERS)
        workers = min(files.workers or usual, n_files)
        submit = stack.enter_context(executors.on_this_computer(workers))
    trial = ledger.hidden / "trial"
    try:
        reply = _reply(submit(Request(job.for_input(trial / "input", trial / "NAME"), None)))
    finally:
        clear(trial)
    if reply.error:
        raise reply.error
    for warning in reply.warnings:
        log.warning("%s", warning)
    if files.scheduler is None and not files.workers and min(reply.gpus, n_files) > 1:
        stack.close()  # that worker has all the cores
        return stack.enter_context(executors.on_this_computer(min(reply.gpus, n_files)))
    return submit


def _reply(future: Future[Reply]) -> Reply:
    try:
        return future.result()
    except CancelledError:
        raise InputError("The Dask scheduler has gone. Start it, and run this again.") from None
    except Exception as error:  # whatever Dask passes on
        return Reply(error=InputError(f"No worker could do it. {type(error).__name__}: {error}"))


class _Item(NamedTuple):
    source: Input
    record: Record
    stamp: str  # the input's, from before it is read
    request: Request


class _Batch:
    """Each input's row, as the work goes on."""

    def __init__(self, job: BatchJob, ledger: Ledger, progress: Progress) -> None:
        self.job, self.ledger, self.progress = job, ledger, progress
        self.outputs = Outputs(ledger, job.signature(), job.files.overwrite)
        self.rows: dict[str, Row] = {}
        self.done = self.total = 0

    def admit(self, source: Input) -> _Item | None:
        """None if there is nothing for a worker to do."""
        record, folder = self.ledger.records[source.identity], self.ledger.folder
        if self.outputs.is_finished(record, source.path):
            for name in (edited := self.outputs.edited(record)):
                log.warning("%s has been edited, and stays as it is.", folder / name)
            self._note(source, record, "edited" if edited else "skipped")
            return None
        self.rows[source.identity] = Row(source.path)
        stem = Path(record.stem)
        job = self.job.for_input(source.path, self.ledger.workplace(record) / stem.name)
        foreseen = [job.files.main_output, *job.files.tables.values(), job.timeline.event_log]
        try:
            if not (source_stamp := stamp(source.path)):
                raise InputError(f"There is no {source.path}. Check the path.")
            self.outputs.check(record, [(stem.parent / p.name).as_posix() for p in foreseen if p])
        except EarmarkError as error:
            self._fail(source, error)
            return None
        return _Item(source, record, source_stamp, Request(job, folder / stem.parent))

    def work(self, items: list[_Item], submit: Submit) -> None:
        """The largest go first, so that no worker is left with a long one at the end."""
        self.total = len(items)
        self.progress("Files", 0, self.total)
        ordered = sorted(items, key=lambda item: -_size(item.source.path))
        futures, killed = {submit(item.request): item for item in ordered}, []
        for future in as_completed(futures):
            if (reply := _reply(future)).was_killed:
                killed.append(futures[future])
            else:
                self._finish(futures[future], reply)
        for item in killed:  # it may have been the others that used up the memory
            log.info("%s stopped its worker, so it gets another try, alone.", item.source.place)
            self._finish(item, _reply(submit(item.request)))

    def _finish(self, item: _Item, reply: Reply) -> None:
        source, error = item.source, reply.error
        for warning in reply.warnings:
            log.warning("%s: %s", source.place, warning)
        try:
            if reply.made:
                self._note(
                    source, self.outputs.deliver(item.record, reply.made, item.stamp), "done"
                )
        except EarmarkError as refusal:
            error = refusal
        clear(item.request.job.files.output.parent)
        self.done += 1
        log.info(
            "[%d/%d] %s %s", self.done, self.total, "Failed" if error else "Done", source.place
        )
        if error:
            self._fail(source, error)
        self.progress("Files", self.done, self.total)

    def _note(self, source: Input, record: Record, status: Any) -> None:
        output = self.ledger.folder / record.outputs[0]
        figures: dict[str, Any] = record.figures
        self.rows[source.identity] = Row(source.path, output, status, **figures)

    def _fail(self, source: Input, error: Exception) -> None:
        self.rows[source.identity] = Row(source.path, status="failed", error=str(error))
        log.warning("%s failed. %s", source.place, error)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
