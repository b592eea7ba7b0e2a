"""Compilation to machine code, kept on disk between runs."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

from numba import njit
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
# Without reference counting (`_nrt`), passing a tuple of arrays costs nothing.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inner(function: F) -> F:
    """For functions that only compiled code calls."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(F, njit(**options)(function))


def entry(function: F) -> F:
    """For functions that Python calls."""
    # numba names its cache after the function, and would miss a change to a callee in another file.
    function.__qualname__ += f"_{_SOURCES:x}"
    try:
        return cast(F, njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable, not even the user's cache: compile in every process
        return cast(F, njit(nogil=True, **_OPTIONS)(function))


class _CompileNotice(event.Listener):
    """The wait would otherwise look like a hang."""

    def __init__(self) -> None:
        self._told = False

    def on_start(self, started: event.Event) -> None:
        if not self._told:
            self._told = True
            sys.stderr.write("Compiling the scheduling simulator, which is kept for later runs...\n")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
