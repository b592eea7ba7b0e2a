"""Compilation to machine code, kept on disk between runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
# Without reference counting (`_nrt`), passing a tuple of arrays costs nothing.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inner(function: F) -> F:
    """For functions that only compiled code calls."""
    return cast(F, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def entry(function: F) -> F:
    """For functions that Python calls."""
    # numba names its cache after the function, and would miss a change to a callee in another file.
    function.__qualname__ += f"_{_SOURCES:x}"
    return cast(F, njit(cache=True, nogil=True, **_OPTIONS)(function))
