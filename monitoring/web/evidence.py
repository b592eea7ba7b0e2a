"""A finding's numbers in words. Their keys end in their unit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from monitoring.kube import wording
from monitoring.web.cells import label_of

UNITS: dict[str, Callable[[Any], str]] = {
    "m": wording.cpu,
    "bytes": wording.memory,
    "share": wording.percent,
    "percent": lambda percent: wording.percent(percent / 100),
    "seconds": lambda seconds: wording.duration(timedelta(seconds=seconds)),
    "minutes": lambda minutes: wording.duration(timedelta(minutes=minutes)),
}


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Evidence:
    facts: list[tuple[str, str]]
    grids: list[Grid]  # from lists of objects, such as the pods responsible


def _label(key: str) -> str:
    stem, _, unit = key.rpartition("_")
    return label_of(stem if stem and unit in UNITS else key)


def _text(key: str, value: Any) -> str:
    match value:
        case None:
            return wording.UNKNOWN
        case bool():
            return "yes" if value else "no"
        case int() | float():
            show = UNITS.get(key.rpartition("_")[2])
            return show(value) if show else f"{round(value, 2):,.15g}"
        case list():
            return ", ".join(_text(key, item) for item in value) or "none"
        case dict():
            return ", ".join(f"{_label(name)}: {_text(name, item)}" for name, item in value.items()) or "none"
    return str(value)


def evidence(numbers: Mapping[str, Any]) -> Evidence:
    found = Evidence([], [])
    for key, value in numbers.items():
        if value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            names = list(dict.fromkeys(name for item in value for name in item))
            rows = [[_text(name, item.get(name)) for name in names] for item in value]
            found.grids.append(Grid(_label(key), [_label(name) for name in names], rows))
        elif value != "":
            found.facts.append((_label(key), _text(key, value)))
    return found
