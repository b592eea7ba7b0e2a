"""Comparing a change with the object that it is for."""

from typing import Any

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.quantities import parse_nanos
from recommendations.changes.change import Change, Edit, Item


def value_at(live: Any, path: tuple[str | Item, ...]) -> Any:
    for step in path:
        if isinstance(step, Item):
            entries = live if isinstance(live, list) else ()
            live = next((entry for entry in entries if entry.get("name") == step.name), None)
        else:
            live = live.get(step) if isinstance(live, dict) else None
    return live


def field_name(edit: Edit) -> str:
    """Such as spec.replicas. A path into a container starts at the container's name."""
    start = next((number for number, step in enumerate(edit.path) if isinstance(step, Item)), 0)
    return ".".join(step.name if isinstance(step, Item) else step for step in edit.path[start:]) or "object"


def is_same(found: Any, wanted: Any, *, with_defaults: bool = False) -> bool:
    """The server respells quantities and drops nulls, and it adds defaults to a whole object."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        keys = wanted if with_defaults else wanted | found
        return all(is_same(found.get(key), wanted.get(key), with_defaults=with_defaults) for key in keys)
    if isinstance(found, list) and isinstance(wanted, list) and len(found) == len(wanted):
        return all(is_same(a, b, with_defaults=with_defaults) for a, b in zip(found, wanted, strict=True))
    if isinstance(found, str) and isinstance(wanted, str) and found != wanted:
        try:
            return parse_nanos(found) == parse_nanos(wanted)
        except InputError:
            return False
    return bool(found == wanted) or (found in (None, {}) and wanted in (None, {}) and not with_defaults)


def first_difference(live: dict[str, Any] | None, change: Change) -> Edit | None:
    """The first edit whose `before` the object does not have."""
    for edit in change.edits:
        if not is_same(value_at(live, edit.path), edit.before, with_defaults=not edit.path):
            return edit
    return None


def is_applied(live: dict[str, Any] | None, change: Change) -> bool:
    return first_difference(live, change.undo()) is None


def based_on(live: dict[str, Any], change: Change) -> Change:
    """The change with the object's own values as `before`, so that its undo restores them exactly."""
    return Change(change.target, tuple(replace(e, before=value_at(live, e.path)) for e in change.edits))


def with_uid(change: Change, uid: str) -> Change:
    return Change(replace(change.target, uid=uid), change.edits)
