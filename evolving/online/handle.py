"""A system in the form that is cheapest to hand to compiled code.

Numba would take a tenth of a microsecond to unpack the tuple's arrays on every call, which is as
long as some of the calls themselves. A handle holds them unpacked. They are not copied.
"""

from __future__ import annotations

from pathlib import Path
from types import SimpleNamespace
from typing import cast

import numba
from numba.experimental import structref

from evolving.compiled import entry_point
from evolving.online.system import System


@structref.register
class _HandleType(numba.types.StructRef):  # type: ignore[misc]
    pass


class Handle(structref.StructRefProxy):  # type: ignore[misc]
    """Anything with a `system` will do in its place in plain Python."""

    system: System


structref.define_proxy(Handle, _HandleType, ["system"])


def handle_of(system: System) -> Handle:
    if numba.config.DISABLE_JIT:
        return cast(Handle, SimpleNamespace(system=system))
    return _compiled_handle(system)


@entry_point(Path(__file__).with_name("system.py"))
def _compiled_handle(system: System) -> Handle:
    return Handle(system)
