"""Label selectors as people type them for kubectl."""

import re

from monitoring.errors import InputError
from monitoring.kube.constraints import Requirement, Selector

MAX_SELECTOR_LENGTH = 4096

_NAME = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
_KEY = rf"(?:[a-z0-9][-a-z0-9.]{{0,252}}/)?{_NAME}"
_PRESENCE = re.compile(rf"(!?)\s*({_KEY})", re.ASCII)
_COMPARISON = re.compile(rf"({_KEY})\s*(==|!=|=|>|<)\s*({_NAME})?", re.ASCII)
_MEMBERSHIP = re.compile(rf"({_KEY})\s+(in|notin)\s*\(([^()]+)\)", re.ASCII)
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]*\))")
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}


def parse_selector(text: str) -> Selector:
    """Read `a=b,c in (d),!e`. Blank text gives the selector that matches everything."""
    if len(text) > MAX_SELECTOR_LENGTH:
        raise InputError(f"a label selector may have at most {MAX_SELECTOR_LENGTH:,} characters")
    if not text.strip():
        return Selector()
    return Selector(tuple(_requirement(part.strip()) for part in _COMMA_OUTSIDE_BRACKETS.split(text)))


def _requirement(text: str) -> Requirement:
    if match := _PRESENCE.fullmatch(text):
        return Requirement(match[2], "DoesNotExist" if match[1] else "Exists")
    if match := _COMPARISON.fullmatch(text):
        key, operator, value = match.groups("")
        if operator not in "<>" or value.isdigit():
            return Requirement(key, _OPERATORS[operator], (value,))
    if match := _MEMBERSHIP.fullmatch(text):
        values = tuple(value.strip() for value in match[3].split(","))
        if all(re.fullmatch(f"({_NAME})?", value, re.ASCII) for value in values):
            return Requirement(match[1], _OPERATORS[match[2]], values)
    raise InputError(f"{text[:80]!r} is not a label rule; write it like app=web, tier in (a,b) or !canary")
