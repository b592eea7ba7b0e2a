"""Time zones as people type them."""

from zoneinfo import ZoneInfo

from monitoring.errors import InputError


def zone_of(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name[:60]!r} is not a time zone. Write it like Europe/Berlin.") from None
