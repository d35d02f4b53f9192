"""Any command's options, gathered from its flags or keywords and a config file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from earmark.errors import UsageError
from earmark.io.config_file import read_config
from earmark.options import OptionTable, option, option_name, suggestion
from earmark.tracking.config import TrackerConfig

StrPath: TypeAlias = str | os.PathLike[str]
Tables: TypeAlias = tuple[type[OptionTable], ...]


@dataclass(frozen=True, kw_only=True)
class CommandFiles(OptionTable):
    title = "Files"

    config: Path | None = option(Path, None, "A YAML file of any of these options. Flags win.")


def gather(tables: Tables, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as their own types, over those of the `config` file."""
    flags = _resolved(tables, list(options.items()), "")
    if "config" not in flags:
        return flags
    stored = _resolved(tables, read_config(flags["config"]), f"In {flags['config']}: ")
    if "config" in stored:
        raise UsageError(f"In {flags['config']}: one config file cannot name another.")
    # A parameter may be set by its flag in one place and as a mot_param in the other.
    stored_params, flag_params = stored.pop("mot_params", {}), flags.pop("mot_params", {})
    for key, name in TrackerConfig.parameter_flags().items():
        if name in flags:
            stored_params.pop(key, None)
        if key in flag_params:
            stored.pop(name, None)
    params = stored_params | flag_params
    return stored | flags | ({"mot_params": params} if params else {})


def _resolved(tables: Tables, items: list[tuple[str, Any]], where: str) -> dict[str, Any]:
    known = {
        option_name(spelling): (table, name)
        for table in tables
        for name in table.options()
        for spelling in (name, *table.flags(name))
    }
    resolved = {}
    for typed, value in items:
        if option_name(typed) not in known:
            hint = suggestion(option_name(typed), known) or " --help lists them."
            raise UsageError(f"{where}There is no option {typed}.{hint}")
        table, name = known[option_name(typed)]
        if name in resolved:
            raise UsageError(f"{where}{name} is set twice. Keep one.")
        if value is not None:
            resolved[name] = table.options()[name].convert(where + table.label(name), value)
    return resolved
