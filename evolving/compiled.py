"""Plain Python functions, compiled by numba as an optimisation."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Counting references to arrays would take half of the time.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_PATIENCE_S = 6.0  # of plain Python in one process, after which compiling is worth its wait
_uncompiled_s: dict[object, float] = defaultdict(float)


def kernel(function: _Function) -> _Function:
    """Leave a function as it is, and let compiled code call it. It must not make an array."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """A kernel that is compiled into each of its callers, which makes compiling slower.

    It pays for a small one, and for one that is handed many arrays at every step.
    """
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


def quickest(function: _Function, uncompiled_s: float) -> _Function:
    """An entry point, or its plain Python if a small job would be done before it was compiled."""
    compiled = cast(Any, function)
    if not hasattr(compiled, "py_func") or compiled.overloads:
        return function
    _uncompiled_s[function] += uncompiled_s
    if _uncompiled_s[function] > _PATIENCE_S or is_cached(function):
        return function
    return cast(_Function, compiled.py_func)


def in_step(function: _Function) -> _Function:
    """A small entry point, or its plain Python until `quickest` has had a larger one compiled."""
    if any(cast(Any, larger).overloads for larger in list(_uncompiled_s)):
        return function
    return cast(_Function, getattr(function, "py_func", function))


def is_cached(function: Callable[..., Any]) -> bool:
    """Whether an entry point can run without being compiled first."""
    compiled = cast(Any, function)
    if not hasattr(compiled, "py_func"):
        return True
    folder, name = compiled.stats.cache_path, compiled.py_func.__qualname__
    return bool(folder) and any(Path(folder).glob(f"*.{name}-*.nbi"))
