"""Tracking the same detections in several ways, and ranking those: what `compare` does."""

import dataclasses
import itertools
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from earmark.errors import EarmarkError, InputError, UsageError
from earmark.evaluation.config import EvaluationConfig
from earmark.evaluation.report import Scores, both_blocks, examine
from earmark.gathering import StrPath
from earmark.io.motchallenge import is_text_file
from earmark.job import PredictJob
from earmark.pipeline import run
from earmark.progress import Progress, silent
from earmark.project import Project
from earmark.scoring.files import Reports, check_files, finish, read
from earmark.scoring.job import CompareFiles, CompareJob
from earmark.tracking.registry import TRACKERS


class Ranking(NamedTuple):
    reports: Reports  # by tracker or config file, the best first
    skipped: dict[str, str]  # the trackers that do not apply, and why
    command: list[str]  # the words of the command that tracks as the best did


def compare_trackers(
    data_path: StrPath, ground_truth_path: StrPath, *, progress: Progress = silent, **options: Any
) -> Ranking:
    """Do what `earmark compare` does. `options` are its flags, such as `config=["a.yaml"]`."""
    paths = {"data_path": data_path, "ground_truth_path": ground_truth_path}
    return rank(CompareJob.from_options(paths | options), progress)


def rank(job: CompareJob, progress: Progress = silent) -> Ranking:
    """Each trial is a real run of `predict`, so the winning command gives the very same tracks."""
    files, scores, errors = job.files, {}, dict[str, EarmarkError]()
    check_files(files, [files.data_path, *files.configs])
    trials, truth = _trials(files), read(files.ground_truth_path, is_truth=True)
    is_text = read(files.data_path).is_text
    for options in trials.values() if files.configs else ():
        _retracking(options)  # a mistake in the last file should not wait for the others' runs

    for name, options in trials.items():
        with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
            output = Path(folder, "tracked.slp")
            try:
                carrier = _track(name, options, output, progress)
            except EarmarkError as error:
                errors[name] = error
                continue
            found = dataclasses.replace(read(output), path=files.data_path, is_text=is_text)
            config = _scoring(job.evaluation, carrier, truth)
            scores[name] = both_blocks(*examine(truth, found, config), bool(files.events))
    if not scores:
        raise next(iter(errors.values()))

    ranked = dict(sorted(scores.items(), key=lambda item: _shortfall(item[1])))
    reports = finish(files, ranked, by_name=True)
    skipped = {
        name: str(error).removeprefix(f"{files.data_path}: ") for name, error in errors.items()
    }
    best = next(iter(reports))
    return Ranking(reports, skipped, _command(best, trials[best]))


def _trials(files: CompareFiles) -> dict[str, dict[str, Any]]:
    """The options of each run, by its name."""
    key, values = ("config", files.configs) if files.configs else ("tracker", tuple(TRACKERS))
    shared = {"max_tracks": files.max_tracks} if files.max_tracks else {}
    return {str(v): {"data_path": files.data_path, key: v} | shared for v in values}


def _retracking(options: dict[str, Any]) -> PredictJob:
    job = PredictJob.from_options(options | {"tracking": True})
    if job.inference:
        raise UsageError(f"compare runs no models. Remove model_paths from {options['config']}.")
    return job


def _track(name: str, options: dict[str, Any], output: Path, progress: Progress) -> str:
    """Returns the carrier that was tracked."""
    job = _retracking(options | {"output_path": output, "output_format": "slp"})
    summary = run(job, lambda _, done, total: progress(name, done, total))
    if not summary.tracked:
        raise InputError(f"{name} tracks none of the detections of {options['data_path']}.")
    return summary.carrier


def _scoring(config: EvaluationConfig, carrier: str, truth: Project) -> EvaluationConfig:
    """Left to `auto`, old tracks on the other carrier could be scored in the place of the new."""
    if config.carrier == "auto" and any(len(video.on(carrier)) for video in truth.videos):
        return dataclasses.replace(config, carrier=carrier)
    return config


def _shortfall(scores: Scores) -> tuple[float, ...]:
    """Least for the highest IDF1, then for the fewest switches, then for the highest HOTA."""
    report, mot = scores.report, scores.report["mot"]
    if "error" in mot:
        return -report["idf1"], report["id_switches"]
    return -mot["idf1"], mot["idsw"], -mot["hota"]


def _command(name: str, options: dict[str, Any]) -> list[str]:
    """It writes a file that does not exist yet."""
    source, stem = options["data_path"], Path(name).stem
    suffix = ".txt" if is_text_file(source) else ".slp"
    endings = (f".{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1))
    output = next(path for path in map(source.with_suffix, endings) if not path.exists())
    flags = [w for key, value in options.items() if key != "data_path" for w in (f"--{key}", value)]
    return list(map(str, ["earmark", "predict", "-i", source, "-t", *flags, "-o", output]))
