"""Errors that a person can act on. Their text is shown as it is, so it never holds a secret."""

from collections.abc import Iterator
from contextlib import contextmanager


class ExplainedError(Exception):
    """Ends a command with one line, or a job with that line as its error."""


class InputError(ExplainedError, ValueError):
    """Bad input. The message names the file or field, and the cause."""


class SourceError(ExplainedError):
    """A cluster or another source could not be read."""


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Begins any complaint about this input with its name."""
    try:
        yield
    except InputError as error:
        named = str(error).startswith((f"{source}:", f"{source}, line "))
        raise InputError(error if named else f"{source}: {error}") from None
    except MemoryError:
        raise InputError(f"{source}: there is not enough memory to read it") from None
