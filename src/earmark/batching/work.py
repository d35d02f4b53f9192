"""What a worker does with a request."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from earmark import pipeline
from earmark.batching.messages import Made, Reply, Request
from earmark.batching.outputs import clear
from earmark.batching.stamps import stamp
from earmark.delivery import Delivery
from earmark.errors import EarmarkError, InputError
from earmark.io.slp.read import read_slp
from earmark.job import PredictJob
from earmark.tidy_outputs import check_tidy_outputs

if TYPE_CHECKING:
    from earmark.inference.models.ensemble import Ensemble

FIGURES = ("frames", "tracks", "untracked", "doubts")
_QUIET_SECONDS = 30.0  # between reports on a long file


class Work(logging.Handler):
    """Keeps the models from one request to the next, and each request's warnings for its reply."""

    def __init__(self, slot: int, say: Callable[[str], None]) -> None:
        super().__init__()
        self.slot, self.say, self.gpus = slot, say, 0
        self.models: Ensemble | None = None
        self.warnings: list[str] = []
        logging.getLogger("earmark").addHandler(self)
        logging.getLogger("earmark").setLevel(logging.INFO)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self.warnings.append(record.getMessage())
        elif record.name == "earmark.jit":  # it explains a pause, so it cannot wait
            self.say(record.getMessage())

    def do(self, request: Request) -> Reply:
        self.warnings, made, error = [], None, None
        workplace = request.job.files.output.parent

        def shown(text: str) -> str:
            return text.replace(str(workplace), str(request.destination or workplace.parent.parent))

        try:
            if not workplace.parent.is_dir():
                raise InputError(
                    f"A worker cannot find {workplace.parent.parent}. The cluster's computers "
                    "must have the inputs, the models and the outputs at the same paths."
                )
            clear(workplace)
            if request.destination:
                made = self._make(request.job, request.destination)
            else:
                self._check(request.job)
        except EarmarkError as known:
            error = type(known)(shown(str(known)))
        except MemoryError:
            error = InputError("There is not enough memory for it. Try fewer --workers.")
        except Exception as unknown:  # the other files deserve their turn, whatever this was
            error = InputError(
                f"{type(unknown).__name__}: {shown(str(unknown))}. For details, give this file "
                "to earmark predict."
            )
        return Reply(made, error, tuple(dict.fromkeys(map(shown, self.warnings))), gpus=self.gpus)

    def _check(self, job: PredictJob) -> None:
        """All that does not depend on the input."""
        check_tidy_outputs(job)
        if job.tracking:
            job.tracking.plan()
        if not self._loaded(job):
            Delivery(job, None)

    def _loaded(self, job: PredictJob) -> "Ensemble | None":
        if job.inference and not self.models:
            from earmark.inference.gpus import usable_gpus, with_a_gpu_each
            from earmark.inference.models.ensemble import Ensemble

            self.gpus = usable_gpus(job.inference)
            self.models = Ensemble(job.files.model_paths, with_a_gpu_each(job.inference, self.slot))
        return self.models

    def _make(self, job: PredictJob, destination: Path) -> Made:
        models, due = self._loaded(job), time.monotonic() + _QUIET_SECONDS
        self.warnings.clear()  # those about the models came with the check

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _QUIET_SECONDS
                self.say(f"{job.files.data_path}: {stage}, {done:,} of {total:,} frames")

        summary = pipeline.run(job, progress, models)
        main, output = summary.output_path, job.files.output
        others = sorted(p for p in output.parent.glob("[!.]*") if p != main and p.is_file())
        for path in (main, *others):
            if path.name.endswith(".analysis.h5"):
                from earmark.io.analysis import link_to_labels  # it imports sleap-io

                link_to_labels(path, destination / output.name)
        figures = {name: getattr(summary, name) for name in FIGURES}
        return Made([path.name for path in (main, *others)], figures, _videos_read(job))


def _videos_read(job: PredictJob) -> dict[str, str]:
    """The stamps of the videos that the result depends on, apart from the input itself."""
    files = job.files
    if not (job.inference or (job.tracking and job.tracking.use_flow)):
        return {}
    from earmark.io.pictures import located_videos  # these import OpenCV and sleap-io
    from earmark.io.sources import is_video
    from earmark.io.video import files_of

    paths = [files.video_path] if files.video_path else []
    if not is_video(files.data_path):
        project = read_slp(files.data_path, with_vectors=False, with_points=False)
        videos = located_videos(project, files.video_path)
        paths = [Path(name) for video in videos for name in files_of(video)]
    return {str(path.absolute()): stamp(path) for path in paths}
