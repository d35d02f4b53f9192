"""The option table: each option is declared once, as a field of a frozen dataclass.

Flags, `--config` keys, Python keywords, validation, provenance and the manual's tables all derive
from those fields. Values may arrive as text or already typed, and pass through one conversion.
"""

import difflib
import functools
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from earmark.errors import UsageError

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


@dataclass(frozen=True, kw_only=True)
class Option:
    """What there is to know about one option, apart from its name."""

    kind: type  # bool, int, float, str, Path, or dict for KEY=VALUE pairs
    default: Any
    help: str
    choices: tuple[str, ...] = ()  # for a number, the words that may stand in its place
    low: float = -math.inf
    high: float = math.inf
    positive: bool = False
    folder: bool = False  # a Path that may name one
    keeps_case: bool = False  # text that names something of the user's
    required: bool = False
    many: bool = False  # may be repeated; the value is a tuple
    flags: tuple[str, ...] = ()  # spellings on the command line, if not just --name
    negative: str = ""  # a spelling of its --no- form, beside that one
    trackers: tuple[str, ...] = ()  # the trackers that read it, if not all

    @property
    def expected(self) -> str:
        """The allowed values, in words."""
        if self.choices and self.kind is not str:
            return f"{', '.join(self.choices)} or {replace(self, choices=()).expected}"
        if self.choices:
            *others, last = self.choices
            return f"{', '.join(others)} or {last}" if others else last
        if self.kind is Path:
            return "a file or a folder" if self.folder else "a file's name"
        if self.kind not in (int, float):
            return {bool: "true or false", dict: "KEY=VALUE"}.get(self.kind, "text")
        noun = "a whole number" if self.kind is int else "a number"
        if self.high < math.inf:
            return f"{noun} from {self.low:,} to {self.high:,}"
        if self.positive:
            return f"{noun} above 0"
        return f"{noun}, at least {self.low:,}" if self.low > -math.inf else noun

    def convert(self, label: str, value: Any) -> Any:
        """`value` as this option's type. None means the default. Errors call it `label`."""
        if value is None or (self.many and value in ([], ())):
            if self.required:
                raise UsageError(f"{label} is missing. {self.help}")
            return self.default
        items = value if isinstance(value, list | tuple) else [value]
        if self.many and self.kind is int:
            items = [part for item in items for part in str(item).split(",") if part.strip()]
        try:
            if self.kind is dict:
                return _pairs(label, value.items() if isinstance(value, Mapping) else items)
            return tuple(map(self._scalar, items)) if self.many else self._scalar(value)
        except UsageError:
            raise
        except (KeyError, TypeError, ValueError, OverflowError):
            shown = items[0] if self.many and len(items) == 1 else value
            raise UsageError(f"{label} takes {self.expected}, not {shown!r}.") from None

    def _scalar(self, value: Any) -> Any:
        if self.kind is Path:
            if not os.fspath(value) or (str(value).endswith(("/", os.sep)) and not self.folder):
                raise ValueError
            return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises on "~name.slp")
        text = str(value).strip().lower()
        if self.kind is bool:
            return _BOOLEANS[text]
        if text in self.choices or (self.kind is str and not self.choices):
            return str(value) if self.keeps_case else text
        if self.kind is str:
            raise ValueError
        number = float(text)
        in_range = self.low <= number <= self.high and (number > 0 or not self.positive)
        if not (math.isfinite(number) and in_range and self.kind(number) == number):
            raise ValueError
        return self.kind(number)


def _pairs(label: str, items: Iterable[Any]) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for item in items:
        key, value = item.split("=", 1) if isinstance(item, str) else item
        if (key := option_name(key)) in pairs:
            raise UsageError(f"{label} sets {key} twice. Keep one.")
        pairs[key] = value
    return pairs


def option(kind: type, default: Any, help: str, **details: Any) -> Any:
    """Declare a field of an `OptionTable`. `details` are the other fields of `Option`."""
    declared = Option(kind=kind, default=default, help=help, **details)
    return field(default=default, metadata={"option": declared})


def same_as(table: type["OptionTable"], name: str) -> Any:
    """Declare a field that is the option `name` of another table."""
    return option(**vars(table.options()[name]))


def option_name(typed: str) -> str:
    """The field that someone means by `--Track-Buffer`."""
    return str(typed).strip().lstrip("-").replace("-", "_").lower()


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that proposes the nearest of `known`, or nothing if none is near."""
    return "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))


@dataclass(frozen=True, kw_only=True)
class OptionTable:
    """A group of options, converted and checked when it is made."""

    title: ClassVar[str]  # its heading in --help and in the manual

    def __post_init__(self) -> None:
        for name, declared in self.options().items():
            value = declared.convert(self.label(name), getattr(self, name))
            object.__setattr__(self, name, value)

    @classmethod
    @functools.cache
    def options(cls) -> Mapping[str, Option]:
        return {f.name: f.metadata["option"] for f in fields(cls) if "option" in f.metadata}

    @classmethod
    def flags(cls, name: str) -> tuple[str, ...]:
        """An option's spellings on the command line, the main one first."""
        return cls.options()[name].flags or (f"--{name}",)

    @classmethod
    def label(cls, name: str) -> str:
        """What messages call an option."""
        return cls.flags(name)[0]

    @classmethod
    def pick(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the `given` options that are set and belong to this table."""
        return {name: given[name] for name in cls.options() if given.get(name) is not None}

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """The table, filled with its share of the `given` options."""
        return cls(**cls.pick(given))

    def as_dict(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}
