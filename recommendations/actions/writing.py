"""Steps that create, patch or delete one object."""

import json
from typing import Any

import msgspec
from msgspec.structs import replace

from monitoring.kube.links import release_of
from monitoring.kube.wire.meta import Metadata
from monitoring.sources.transport import Reply
from recommendations.actions import values
from recommendations.actions.api_server import ApiServer, Object, require_accepted
from recommendations.actions.consequences import undone_by_release
from recommendations.actions.steps import Needless, Refusal, Write
from recommendations.actions.turn import Turn
from recommendations.changes.change import Change
from recommendations.changes.writes import write

TRIES = 8  # controllers write an object's status, which changes its version too


def rehearse(server: ApiServer, step: Write) -> Write:
    """Tries the write as a dry run, and returns the step bound to the object as it is now."""
    change = step.change
    for _ in range(TRIES):
        live = server.read(change.target)
        if live and not step.change.creates:
            change = values.with_uid(change, change.target.uid or live["metadata"]["uid"])
            change = change if step.prior == "required" else values.based_on(live, change)
        _verify(live, change, is_undo=bool(step.reverts))
        if (reply := send(server, change, live, dry=True)).status != 409:
            break
    require_accepted(reply)
    # Snapshots know who deploys a workload, but not who deploys a quota or a custom resource.
    undone = undone_by_release(release_of(msgspec.convert(live["metadata"], Metadata))) if live else ()
    warnings = tuple(dict.fromkeys((*step.warnings, *undone)))
    return replace(step, change=change, prior="required", warnings=warnings)


def carry_out(turn: Turn, step: Write) -> str:
    change, server = step.change, turn.server
    if turn.has_begun and _was_written(turn, step):
        return "Written before the worker was interrupted."
    before = {values.field_name(edit): edit.before for edit in change.edits}
    after = {values.field_name(edit): edit.after for edit in change.edits}
    for _ in range(TRIES):
        live = server.read(change.target)
        _verify(live, change, is_undo=bool(step.reverts))
        turn.begin(before, after, version=_version(live))
        if (reply := send(server, change, live, dry=False)).status != 409:
            break
    require_accepted(reply)
    if change.creates:
        _remember_uid(turn, step, json.loads(reply.body))
    return ""


def send(server: ApiServer, change: Change, live: Object | None, *, dry: bool) -> Reply:
    request = write(change, _version(live))
    path = server.path(change.target, collection=change.creates)
    return server.send(request.method, path, request.body, request.content_type, dry=dry)


def _version(live: Object | None) -> str:
    return str(live["metadata"]["resourceVersion"]) if live else ""


def _verify(live: Object | None, change: Change, *, is_undo: bool) -> None:
    target = change.target
    name = f"{target.kind} {target.name}"
    if live is None and not change.creates:
        raise (Needless if is_undo else Refusal)(f"{name} no longer exists.")
    if live and target.uid and live["metadata"]["uid"] != target.uid:
        raise Refusal(f"{name} has been replaced by another of that name.")
    if values.is_applied(live, change):
        raise Needless("It is already so.")
    if edit := values.first_difference(live, change):
        if not edit.path:
            raise Refusal(f"{name} {'exists already' if change.creates else 'has been changed since'}.")
        found = _shown(values.value_at(live, edit.path))
        raise Refusal(f"{name} has changed: {values.field_name(edit)} is {found}, not {_shown(edit.before)}.")


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value)[:100]


def _was_written(turn: Turn, step: Write) -> bool:
    live = turn.server.read(step.change.target)
    if values.is_applied(live, step.change):
        if live and step.change.creates:
            _remember_uid(turn, step, live)
        return True
    if _version(live) != turn.row.memo["version"]:
        raise Refusal(
            "The worker was interrupted and the object has changed since. The write may have been made and "
            "then reverted, so it is not tried again."
        )
    return False


def _remember_uid(turn: Turn, step: Write, created: Object) -> None:
    """So that the undo deletes this object and no namesake."""
    turn.revise(replace(step, change=values.with_uid(step.change, created["metadata"]["uid"])))
