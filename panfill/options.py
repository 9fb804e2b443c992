"""Options that several commands share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any

import typer

from service.errors import PanfillError

MaxRules = Annotated[
    int,
    typer.Option(
        min=1, max=256, help="Most rules per station; 1 is a linear model.", rich_help_panel="Model"
    ),
]
Dthr = Annotated[
    float,
    typer.Option(
        min=0.01, max=1, help="Largest cluster radius; less grows more.", rich_help_panel="Model"
    ),
]
Host = Annotated[str, typer.Option(help="Address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port to listen on; 0 picks a free one.")]

CommandFunction = Callable[..., None]


def option_group(
    name: str, build: Callable[..., Any]
) -> Callable[[CommandFunction], CommandFunction]:
    """A decorator that replaces a command's parameter `name` with the options that build it."""
    group = inspect.signature(build, eval_str=True).parameters

    def decorate(command: CommandFunction) -> CommandFunction:
        @functools.wraps(command)
        def with_group(**options: Any) -> None:
            built = build(**{option: options.pop(option) for option in group})
            command(**options, **{name: built})

        own = inspect.signature(command, eval_str=True).parameters
        merged = [each for each in (*own.values(), *group.values()) if each.name != name]
        with_group.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [each.replace(kind=each.KEYWORD_ONLY) for each in merged]
        )
        with_group.__annotations__ = {each.name: each.annotation for each in merged}
        return with_group

    return decorate


Compare = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES",
        help="Models to score beside DENFIS, such as anfis,linear,penman-monteith-fitted.",
        rich_help_panel="Comparators",
    ),
]
RefitEvery = Annotated[
    int,
    typer.Option(
        min=1, help="Readings between a batch learner's refits.", rich_help_panel="Comparators"
    ),
]
RefitWindow = Annotated[
    int,
    typer.Option(
        min=30,
        help="Latest readings that a refit sees.",
        rich_help_panel="Comparators",
    ),
]


def parse_through(text: str) -> date:
    try:
        last = date.today() if text.lower() == "today" else date.fromisoformat(text)
    except ValueError:
        raise PanfillError(f"through takes a date such as 2024-01-31, or today: {text!r}") from None
    if last > date.today() + timedelta(days=1):  # which it already is further east
        raise PanfillError(f"cannot fill through {last}, which is yet to come.")
    return last


def _report_name(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm", ""):
        raise typer.BadParameter("a report is a web page: name it .html, and print that for a PDF.")
    return path


Report = Annotated[
    Path | None,
    typer.Option(metavar="OUT.html", help="A report that opens offline.", callback=_report_name),
]
Live = Annotated[
    bool, typer.Option("--live", help="The live series: no hindsight, and no neighbours.")
]
Through = Annotated[
    date | None,
    typer.Option(
        metavar="DATE", parser=parse_through, help="Fill silent stations up to a date, or today."
    ),
]
