"""Numbers with their units, as findings, pages, mail and commands show them."""

from datetime import timedelta

from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, GIB, MEMORY, MIB

UNKNOWN = "unknown"


def _short(number: float) -> str:
    places = 0 if abs(number) >= 100 else 1 if abs(number) >= 10 else 2
    return f"{round(number, places):,.10g}"


def cpu(millicores: float | None) -> str:
    if millicores is None:
        return UNKNOWN
    if abs(millicores) < 999.5:
        return f"{millicores:.0f}m"
    cores = _short(millicores / 1000)
    return "1 core" if cores == "1" else f"{cores} cores"


def memory(size_bytes: float | None) -> str:
    if size_bytes is None:
        return UNKNOWN
    for unit, size in (("TiB", 1024 * GIB), ("GiB", GIB)):
        if abs(size_bytes) >= size:
            return f"{_short(size_bytes / size)} {unit}"
    return f"{_short(size_bytes / MIB)} MiB"


def amount(resource: str, value: float | None) -> str:
    if resource == CPU:
        return cpu(value)
    if resource in (MEMORY, EPHEMERAL_STORAGE) or resource.startswith("hugepages-"):
        return memory(value)
    return UNKNOWN if value is None else _short(value)


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def duration(span: timedelta | None) -> str:
    if span is None:
        return UNKNOWN
    hours, minutes = divmod(int(span.total_seconds() // 60), 60)
    if hours >= 48:
        return f"{hours // 24} days"
    if hours >= 10 or (hours and not minutes):
        return f"{hours} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dollars(usd: float | None, *, cents: bool = False) -> str:
    """Whole dollars from $10 up, unless `cents` are asked for."""
    if usd is None:
        return UNKNOWN
    return f"{'-' if usd < 0 else ''}${abs(usd):,.{2 if cents or abs(usd) < 10 else 0}f}"
