"""Putting back what an action wrote."""

from recommendations.actions.consequences import pods_that, undone_by_release
from recommendations.actions.kinds.draft import Context, Draft
from recommendations.actions.requests import Undo
from recommendations.actions.steps import Refusal, Write
from recommendations.actions.values import field_name
from recommendations.changes.change import Change, Item
from recommendations.models import ActionStep


def draft(request: Undo, context: Context) -> Draft:
    action = context.cluster.actions.get(pk=request.of)
    if action.finished_at is None:
        raise Refusal("That action has not ended yet.")
    if action.kind in ("undo", "resume"):
        raise Refusal("That action put things back. To reverse it, ask for the first one again.")
    steps = [
        _undoing(context, row, step)
        for row in action.steps.filter(state__in=ActionStep.WRITTEN).reverse()
        if isinstance(step := row.step, Write) and step.is_reversible and request.covers(step.subject)
    ]
    if not steps:
        raise Refusal("Nothing is left to undo. An evicted or deleted pod can't be brought back.")
    return Draft(steps)


def _undoing(context: Context, row: ActionStep, step: Write) -> Write:
    change, snapshot = step.change.undo(), context.snapshot
    workload = snapshot.workload_by_ref.get(step.subject)
    rolls_out = step.subject.kind != "CronJob" and any(Item in map(type, edit.path) for edit in change.edits)
    pods = len(snapshot.pods_by_workload.get(step.subject, ())) if rolls_out else 0
    warnings = (*pods_that("be replaced", pods), *(undone_by_release(workload.release) if workload else ()))
    return Write(
        subject=step.subject,
        text=restoring(change),
        warnings=warnings,
        change=change,
        prior="required",
        reverts=(row.pk,),
    )


def restoring(change: Change) -> str:
    if change.deletes:
        return f"Delete {change.target.kind} {change.target.name}"
    parts = [
        f"{field_name(edit)} to {'unset' if edit.after is None else edit.after}"
        for edit in change.edits
        if edit.before != edit.after
    ]
    return f"Restore {', '.join(parts)}"
