"""Plain Python functions, compiled by numba as an optimisation."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Counting references to arrays would take half of the time.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: _Function) -> _Function:
    """Leave a function as it is, and let compiled code call it. It must not make an array."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def inner_loop(function: _Function) -> _Function:
    """A small kernel, which is compiled into each of its callers."""
    return cast(_Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def entry_point(
    *sources: Path, nogil: bool = False, allocates: bool = True
) -> Callable[[_Function], _Function]:
    """Compile a function that Python calls, and cache it on disk.

    Numba notices edits to a function's own file only, and would go on running stale callees. So
    the name that it caches under includes a digest of `sources`, the files that hold them.

    One that never `allocates` an array, nor returns one, takes half the time to call.
    """
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()

    def compile_cached(function: _Function) -> _Function:
        if numba.config.DISABLE_JIT:
            return function
        function.__qualname__ += f"_{digest[:12]}"
        compiled = numba.njit(error_model="numpy", nogil=nogil, _nrt=allocates)(function)
        with suppress(RuntimeError):  # a user who can write nowhere compiles on every start
            compiled.enable_caching()
        return cast(_Function, compiled)

    return compile_cached
