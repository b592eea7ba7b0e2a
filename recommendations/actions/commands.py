"""An action's steps as text, for doing by hand or through git."""

from collections.abc import Sequence
from typing import NamedTuple

from django.http import Http404, HttpResponse

from recommendations.actions.steps import AnyStep, Relocate, Remove, Write, removal_commands
from recommendations.changes.exports import git_patch, kubectl_commands
from recommendations.models import Action, ActionStep


class ByHand(NamedTuple):
    kubectl: str
    patch: str
    undo: str


def by_hand(action: Action) -> ByHand:
    rows = action.steps.exclude(state__in=(ActionStep.State.LEFT_OUT, ActionStep.State.SKIPPED))
    steps: Sequence[AnyStep] = [row.step for row in rows]
    writes = [step for step in steps if isinstance(step, Write)]
    changes = [step.change for step in writes]
    removals = "".join(removal_commands(step) for step in steps if isinstance(step, Remove | Relocate))
    undo = kubectl_commands(step.change.undo() for step in reversed(writes) if step.is_reversible)
    return ByHand(kubectl_commands(changes) + removals, git_patch(changes), undo)


def export(action: Action, form: str) -> HttpResponse:
    if form not in ByHand._fields:
        raise Http404(f"Choose from {', '.join(ByHand._fields)}.")
    filename = f"action-{action.pk}-{form}.{'yaml' if form == 'patch' else 'sh'}"
    text = getattr(by_hand(action), form) or "# There is nothing of this form.\n"
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return HttpResponse(text, "text/plain; charset=utf-8", headers=headers)
