"""The secret and encryption keys: from the environment, or generated into the data folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy


@cache
def _stored_key(path: Path) -> str:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linking a finished file means that of two first starts one wins, and neither reads half a key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def key(variable: str, path: Path, *, production: bool) -> object:
    if given := os.environ.get(variable):
        return given
    if production:
        raise ImproperlyConfigured(f"{variable} must be set when REDIS_URL is. `make env` generates it.")
    # Lazy, so that the commands that store nothing leave no data folder behind.
    return lazy(_stored_key, str)(path)
