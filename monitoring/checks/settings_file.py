"""Check settings kept in a file: a mapping from check names to the settings that differ from the defaults."""

from collections.abc import Mapping
from typing import Any

import msgspec

from monitoring.checks.base import Check, Settings
from monitoring.errors import InputError


def settings_from(document: object, checks: Mapping[str, Check[Any]], source: str) -> dict[str, Settings]:
    """The settings of every check."""
    if not isinstance(document, dict):
        raise InputError(f"{source}: expected check names, each followed by its settings")
    if strangers := [name for name in document if name not in checks]:
        raise InputError(f"{source}: there is no check {strangers[0]}; there are {', '.join(sorted(checks))}")
    settings = {}
    for name, check in checks.items():
        given = document.get(name)
        try:
            settings[name] = msgspec.convert({} if given is None else given, check.settings, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{source}: {name}: {error}") from None
    return settings
