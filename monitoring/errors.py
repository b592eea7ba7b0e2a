"""Errors that a person can act on. Their text is shown as it is, so it never holds a secret."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_LONG_WORD = re.compile(r"(?<!\S)(\S{600})\S+")  # a message may quote a value of any length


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
        cause = _LONG_WORD.sub(r"\1...", str(error))
        named = str(error).startswith((f"{source}:", f"{source}, line "))
        raise InputError(cause if named else f"{source}: {cause}") from None
    except MemoryError:
        raise InputError(f"{source}: there is not enough memory to read it") from None
