"""A change as the request that makes it."""

from copy import deepcopy
from typing import Any, Literal, NamedTuple

from recommendations.changes.change import Change, Edit, Item

PatchType = Literal["merge", "strategic", "json"]
_CONTENT_TYPES: dict[PatchType, str] = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
}


class Write(NamedTuple):
    method: Literal["POST", "PATCH", "DELETE"]
    content_type: str
    body: Any


def write(change: Change, resource_version: str = "") -> Write:
    """The request, on condition that the object still has its UID and, if given, this version."""
    if change.creates:
        return Write("POST", "application/json", manifest(change))
    known = {"uid": change.target.uid, "resourceVersion": resource_version}
    conditions = {field: value for field, value in known.items() if value}
    if change.deletes:
        options = {"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": conditions}
        return Write("DELETE", "application/json", options)
    kind, body = patch(change)
    if kind == "json":
        body = [{"op": "test", "path": f"/metadata/{f}", "value": v} for f, v in conditions.items()] + body
    elif conditions:
        body["metadata"] = body.get("metadata", {}) | conditions
    return Write("PATCH", _CONTENT_TYPES[kind], body)


def patch(change: Change) -> tuple[PatchType, Any]:
    if not any(isinstance(step, Item) for edit in change.edits for step in edit.path):
        return "merge", _fragment(change)
    if change.target.is_custom:
        return "json", [operation for edit in change.edits for operation in _operations(edit)]
    return "strategic", _fragment(change)


def manifest(change: Change) -> dict[str, Any]:
    """The changed fields, under the header that names their object."""
    target, fields = change.target, _fragment(change)
    metadata = {"name": target.name} | ({"namespace": target.namespace} if target.namespace else {})
    metadata |= fields.pop("metadata", {})
    return {"apiVersion": target.api_version, "kind": target.kind, "metadata": metadata, **fields}


def _fragment(change: Change) -> dict[str, Any]:
    root: dict[str, Any] = {}
    # A strategic merge puts entries in the patch's order, and the order of init containers matters.
    for edit in sorted(change.edits, key=lambda e: [step.index for step in e.path if isinstance(step, Item)]):
        value = _replacement(edit.before, edit.after)
        if not edit.path:
            root |= value or {}
            continue
        parent: Any = root
        for step, following in zip(edit.path, edit.path[1:], strict=False):
            if isinstance(step, str):
                parent = parent.setdefault(step, [] if isinstance(following, Item) else {})
                continue
            if all(entry["name"] != step.name for entry in parent):
                parent.append({"name": step.name})
            parent = next(entry for entry in parent if entry["name"] == step.name)
        parent[edit.path[-1]] = value
    return root


def _replacement(before: Any, after: Any) -> Any:
    """`after`, with a null for each key that it drops, since a merge would keep them."""
    if not isinstance(before, dict) or not isinstance(after, dict):
        return deepcopy(after)
    return {key: _replacement(before.get(key), after.get(key)) for key in after | before}


def _operations(edit: Edit) -> list[dict[str, Any]]:
    pointer = ""
    operations: list[dict[str, Any]] = []
    for step in edit.path:
        if isinstance(step, Item):
            pointer += f"/{step.index}"
            operations.append({"op": "test", "path": f"{pointer}/name", "value": step.name})
        else:
            pointer += "/" + step.replace("~", "~0").replace("/", "~1")
    if edit.after is None:
        return [*operations, {"op": "remove", "path": pointer}]
    return [*operations, {"op": "add", "path": pointer, "value": edit.after}]
