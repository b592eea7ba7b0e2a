"""Errors that a person can act on. Their text is shown as it is, so it never holds a secret."""


class ExplainedError(Exception):
    """Ends a command with one line, or a job with that line as its error."""


class InputError(ExplainedError, ValueError):
    """Bad input. The message names the file or field, and the cause."""


class SourceError(ExplainedError):
    """A cluster or another source could not be read."""
