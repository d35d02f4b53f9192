"""Print docs/options.md from the option tables.

python recipes/options_page.py > docs/options.md
"""

from earmark.auditing.job import AuditJob
from earmark.batching.job import BatchJob
from earmark.exporting.job import ExportJob
from earmark.job import PredictJob
from earmark.rendering.job import RenderJob
from earmark.reviewing.job import FixOptions, ReviewOptions
from earmark.scoring.job import CompareJob, ScoringJob
from earmark.tracking.mot.params import MOTParams
from earmark.tracking.registry import MOT_TRACKERS

INTRODUCTION = """\
# Options

<!-- Made by recipes/options_page.py. Change the option's declaration, then run that. -->

Each option has one name: a flag, a key in a `--config` file, and a keyword in Python. Every on/off
flag has a `--no-` form. An option that would have no effect gets an error or a warning.

```yaml
# earmark predict -i predictions.slp --config settings.yaml
tracking: true
tracker: bytetrack
track_buffer: 60
mot_param:
  body_size: 40
```

Flags win over the file. Paths in it start from the folder that you run the command in.
[configs/](../configs) has files to start from."""


def shown(value):
    return "" if value in (None, ()) else str(value).lower()


def table(columns, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def sections():
    yield INTRODUCTION
    commands = {
        "predict and track": PredictJob.tables,
        "batch, with these in place of the Files above": BatchJob.tables[:1],
        "eval-tracking": ScoringJob.tables,
        "compare, beside the Matching options above": CompareJob.tables[:1],
        "review": (ReviewOptions,),
        "fix": (FixOptions,),
        "audit, beside the Times and events options above": AuditJob.tables[:1],
        "export": ExportJob.tables,
        "render": RenderJob.tables,
    }
    for command, tables in commands.items():
        yield f"## {command}"
        for group in tables:
            rows = [
                [
                    ", ".join(f"`{flag}`" for flag in group.flags(name)),
                    option.help,
                    option.expected,
                    "required" if option.required else shown(option.default),
                ]
                for name, option in group.options().items()
            ]
            yield f"### {group.title}"
            yield table(["Flag", "Meaning", "Takes", "Default"], rows)

    yield f"## {MOTParams.title}"
    yield "The last columns hold each tracker's default, with the `paper` preset's in brackets."
    rows = [
        [f"`{name}`", option.help, option.expected, *(default(t, name) for t in MOT_TRACKERS)]
        for name, option in MOTParams.options().items()
    ]
    yield table(["Key", "Meaning", "Takes", *MOT_TRACKERS], rows)


def default(tracker, name):
    if name not in MOTParams.read_by(tracker):
        return "not used"
    animal, paper = (getattr(MOTParams.for_tracker(tracker, p), name) for p in ("animal", "paper"))
    return shown(animal) if animal == paper else f"{shown(animal)} ({shown(paper)})"


if __name__ == "__main__":
    print("\n\n".join(sections()))
