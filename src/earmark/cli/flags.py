"""Click commands made from option tables."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from earmark.options import Option, OptionTable, option_name

_METAVARS = {int: "N", float: "X", Path: "PATH", dict: "KEY=VALUE", str: "NAME"}

# How sleap-nn's flags for some of its features begin.
_NOT_OFFERED = {
    ("bbox_nms",): "box detectors",
    ("merge_", "no_merge_"): "fragment merging",
    ("sam_", "sam3_", "mask_backend", "overlay_path"): "SAM masks",
    ("headers", "stream_mode"): "remote URLs",
}


class TableCommand(click.Command):
    """Hands its callback just the flags that were given, as text. The tables convert them."""

    def __init__(self, name: str, tables: tuple[type[OptionTable], ...], **details: Any) -> None:
        self.sections = {table.title: list(_flags(table)) for table in tables}
        details["params"] = [flag for flags in self.sections.values() for flag in flags]
        super().__init__(name, **details)

    def invoke(self, ctx: click.Context) -> Any:
        given = {
            name: value
            for name, value in ctx.params.items()
            if ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE
        }
        callback: Callable[[dict[str, Any]], Any] = self.callback  # type: ignore[assignment]
        return callback(given)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            name = option_name(error.option_name)
            for start, feature in _NOT_OFFERED.items():
                if name.startswith(start):
                    message = f"{error.option_name} is for {feature}, which earmark does not have."
                    raise click.UsageError(f"{message} Use sleap-nn for that.", ctx) from None
            hint = "If it is one of sleap-nn's, this version of earmark does not have it."
            raise click.UsageError(f"{error.format_message()}\n{hint}", ctx) from None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, flags in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([row for flag in flags if (row := flag.get_help_record(ctx))])


def _flags(table: type[OptionTable]) -> Iterator[click.Option]:
    for name, option in table.options().items():
        main, *others = table.flags(name)
        if option.kind is bool:  # the negative lets a flag overrule a config file
            spellings = [name, f"{main}/--no-{main[2:]}", *others]
            spellings += [f" /{option.negative}"] if option.negative else []
            yield click.Option(spellings, default=None, help=option.help)
        else:
            yield click.Option(
                [name, main, *others],
                multiple=True,
                callback=None if option.many or option.kind is dict else _only_value,
                metavar=_metavar(option),
                help=option.help + _remark(option),
            )


def _metavar(option: Option) -> str:
    is_closed = option.choices and option.kind is str
    return "|".join([*option.choices, *([] if is_closed else [_METAVARS[option.kind]])])


def _only_value(ctx: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> str | None:
    """Left to itself, Click would keep the last and drop the others without a word."""
    if len(set(values)) > 1:
        raise click.UsageError(f"{flag.opts[0]} takes one value, but is given twice. Keep one.")
    return values[0] if values else None


def _remark(option: Option) -> str:
    if option.required:
        return "  [required]"
    return "" if option.default in (None, ()) else f"  [default: {option.default}]"
