"""The `panfill` command. Commands import their work only when run, so that help is instant."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from panfill.compare import compare
from panfill.dashboard import dashboard
from panfill.demo import demo
from panfill.export import export
from panfill.fill import fill
from panfill.inspect import inspect
from panfill.replay import replay
from panfill.serve import serve
from panfill.validate import validate
from panfill.watch import watch
from service.errors import PanfillError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)


class Command(TyperCommand):
    """A command whose every option, such as `--until-idle`, is also PANFILL_UNTIL_IDLE."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for option in self.params:
            if isinstance(option, TyperOption):
                name = max(option.opts, key=len).lstrip("-")
                option.envvar = "PANFILL_" + name.upper().replace("-", "_")
                option.show_envvar = False
                if option.multiple:
                    option.value_from_envvar = partial(_repeated, option.envvar)  # type: ignore[method-assign]


def _repeated(variable: str, ctx: object) -> list[str] | None:
    """Values between semicolons. Typer would split them at spaces, which names can hold."""
    return [value for value in os.environ.get(variable, "").split(";") if value] or None


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"panfill {version('panfill')}")
        raise typer.Exit


@app.callback()
def _panfill(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Keep daily pan-evaporation records complete.

    Every option can also be set as a variable: PANFILL_BOOTSTRAP for --bootstrap, and so on.
    """


for command in (demo, fill, watch, inspect, validate, compare, replay, serve, export, dashboard):
    app.command(cls=Command)(command)


def main() -> None:
    gc.set_threshold(100_000)  # importing pandas and numba otherwise sets off hundreds of passes
    atexit.register(gc.freeze)  # and collecting it all at exit takes half a second
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # far fewer page faults
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except PanfillError as error:
        sys.exit(f"panfill: {error}")
