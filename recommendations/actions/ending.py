"""How actions end, with or without their worker."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from monitoring.jobs.queue import enqueue
from recommendations.actions import TEND_JOB, UNCORDON_JOB, audit
from recommendations.actions.steps import AnyStep
from recommendations.models import Action, ActionStep


@transaction.atomic
def close(action: Action, state: Action.State, outcome: str) -> None:
    """Only the first call counts, and only if the action is still as the caller last saw it."""
    unchanged = Action.objects.filter(pk=action.pk, state=action.state, finished_at=None)
    if not unchanged.update(state=state, outcome=outcome, finished_at=timezone.now()):
        return
    action.refresh_from_db()
    if action.confirmed_at:
        audit.record_action(action, state, outcome)
    if action.steps.exclude(cordoned="").exists():
        enqueue(UNCORDON_JOB, action.cluster)
    if action.steps.filter(state__in=ActionStep.WRITTEN).exists():
        enqueue("poll", action.cluster)
    if action.is_automatic and action.service_id:
        enqueue(TEND_JOB)  # other services may be waiting for the same scheduled time


def close_abandoned(actions: QuerySet[Action]) -> None:
    """Those whose job was cancelled before it started, broke, or lost its worker too often."""
    busy = actions.filter(state__in=(Action.State.PREVIEWING, Action.State.RUNNING))
    for action in busy.select_related("job"):
        job = action.job
        if job and job.cancelled and not job.is_pending:
            close(action, Action.State.CANCELLED, "It was cancelled.")
        elif job is None or not job.is_pending:
            close(action, Action.State.FAILED, (job and job.error) or "Its job ended without finishing it.")


def release_reverted(steps: Iterable[AnyStep]) -> None:
    """Marks as undone whatever these steps have put back."""
    reverted = [pk for step in steps for pk in step.reverts]
    ActionStep.objects.filter(pk__in=reverted).update(state=ActionStep.State.UNDONE)
