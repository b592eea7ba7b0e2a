"""One action: its preview, then its progress, then its outcome."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.web.access import cluster_for, user_of
from recommendations.actions import commands, gate
from recommendations.actions.requests import AnyRequest, Undo
from recommendations.actions.rules import rules_of
from recommendations.models import Action, ActionStep

LEFT_OUT_LISTED = 50
TONES = {
    "done": "good",
    "failed": "critical",
    "refused": "warning",
    "left-out": "warning",
    "begun": "warning",
}


def open_preview(request: HttpRequest, cluster: str, asked: AnyRequest) -> HttpResponse:
    action = gate.propose(user_of(request), cluster_for(request, cluster), asked)
    return redirect("action", cluster, action.pk)


def _find(request: HttpRequest, cluster: str, pk: int) -> Action:
    visible = Action.objects.visible_to(user_of(request))
    return get_object_or_404(visible, cluster=cluster_for(request, cluster), pk=pk)


def _answer(action: Action, steps: list[ActionStep], is_on: bool) -> str:
    if action.state == Action.State.PREVIEWING:
        return "Working out what this would do. Nothing is changed yet."
    if action.state == Action.State.RUNNING:
        return "It is running, and goes on if you leave this page."
    if action.finished_at:
        return action.outcome
    planned = wording.count(sum(step.state == ActionStep.State.PLANNED for step in steps), "step")
    if is_on and action.is_rehearsed:
        return f"{planned} passed the API server's dry run. Nothing is changed until you confirm."
    return f"This takes {planned}. Nothing has been changed."


def _progress(action: Action) -> dict[str, Any]:
    # The steps that run are capped, but any number may be left out.
    left_out = action.steps.filter(state=ActionStep.State.LEFT_OUT)
    unlisted = left_out.values("pk")[LEFT_OUT_LISTED:]
    steps = list(action.steps.exclude(pk__in=unlisted))
    return {
        "cluster": action.cluster,
        "action": action,
        "steps": steps,
        "unlisted": unlisted.count(),
        "rows": [(step, TONES.get(step.state, "info")) for step in steps],
    }


def _act(request: HttpRequest, action: Action) -> HttpResponse:
    user, cluster = user_of(request), action.cluster.name
    try:
        match request.POST.get("do"):
            case "confirm":
                gate.confirm(user, action, request.POST.get("phrase", ""))
            case "cancel":
                gate.cancel(user, action)
            case "again":
                return open_preview(request, cluster, action.asked)
            case "undo":
                return open_preview(request, cluster, Undo(of=action.pk))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("action", cluster, action.pk)


def action_page(request: HttpRequest, cluster: str, pk: int) -> HttpResponse:
    action = _find(request, cluster, pk)
    if request.method == "POST":
        return _act(request, action)
    context = _progress(action)
    if "progress" in request.GET:
        return (
            render(request, "actions/progress.html", context)
            if action.is_pending
            else HttpResponseClientRefresh()
        )
    user, is_on = user_of(request), rules_of(action.cluster).enabled
    is_ready = action.state == Action.State.READY
    context |= {
        "title": action.title,
        "answer": _answer(action, context["steps"], is_on),
        "tone": TONES.get(action.state, "info"),
        "allowed": audiences(user, action.cluster),
        "may_act": gate.is_allowed(user, action.cluster, action.asked),
        "is_on": is_on,
        "obstacle": is_ready and gate.why_not_confirm(action),
        "by_hand": is_ready and commands.by_hand(action),
    }
    return render(request, "actions/action.html", context)


def export_file(request: HttpRequest, cluster: str, pk: int, form: str) -> HttpResponse:
    return commands.export(_find(request, cluster, pk), form)
