"""Cordons that last for one move. The step's row names the node from before the cordon until after it."""

from datetime import timedelta

from django.db import transaction

from monitoring.jobs.running import Run
from monitoring.sources.transport import Transport
from recommendations.actions import audit, values, writing
from recommendations.actions.api_server import ApiServer, require_accepted
from recommendations.actions.steps import Refusal
from recommendations.actions.turn import Turn
from recommendations.changes.change import Change, Edit, Target
from recommendations.models import Action, ActionStep

MARK = ("metadata", "annotations", "guardrails.dev/cordoned-for")
_UNSCHEDULABLE = ("spec", "unschedulable")
_TIMEOUT = timedelta(minutes=2)


def _mark(row: ActionStep) -> str:
    return f"action {row.action_id}"


def _change(row: ActionStep, node: str) -> Change:
    return Change(
        Target("v1", "Node", node), (Edit(_UNSCHEDULABLE, None, True), Edit(MARK, None, _mark(row)))
    )


def rehearse(server: ApiServer, node: str) -> None:
    change = Change(Target("v1", "Node", node), (Edit(_UNSCHEDULABLE, None, True),))
    require_accepted(writing.send(server, change, None, dry=True))


def cordon(turn: Turn, node: str) -> None:
    """A node that someone else has cordoned is left to them."""
    row, change = turn.row, _change(turn.row, node)
    for _ in range(writing.TRIES):
        if (live := turn.server.read(change.target)) is None:
            raise Refusal(f"Node {node} no longer exists.")
        if values.value_at(live, _UNSCHEDULABLE):
            return
        with transaction.atomic():
            turn.run.confirm()
            if not row.cordoned:
                audit.record_step(row, "cordoning", f"Node {node}", {"cordoned": False}, {"cordoned": True})
            row.cordoned = node
            row.save(update_fields=["cordoned"])
        if (reply := writing.send(turn.server, change, live, dry=False)).status != 409:
            break
    require_accepted(reply)
    turn.pause()  # so that the scheduler hears of the cordon before it hears of the replacement


def lift(server: ApiServer, row: ActionStep) -> None:
    if not (node := row.cordoned):
        return
    change = _change(row, node).undo()
    for _ in range(writing.TRIES):
        live = server.read(change.target)
        if values.value_at(live, MARK) != _mark(row):
            reply = None
            break
        if (reply := writing.send(server, change, live, dry=False)).status != 409:
            break
    if reply:
        require_accepted(reply)
    with transaction.atomic():
        row.cordoned = ""
        if ActionStep.objects.filter(pk=row.pk).update(cordoned=""):  # else its cluster has been removed
            audit.record_step(row, "uncordoned", f"Node {node}", {"cordoned": True}, {"cordoned": False})


def lift_forgotten(run: Run) -> None:
    """For runs that ended without lifting theirs. It works while actions are off too."""
    rows = ActionStep.objects.filter(action__cluster=run.cluster).exclude(cordoned="")
    with Transport(run.cluster.connection, _TIMEOUT) as transport:
        for row in rows.exclude(action__state=Action.State.RUNNING):
            lift(ApiServer(transport), row)
