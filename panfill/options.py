"""Options that several commands share."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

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
