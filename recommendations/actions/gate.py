"""The one way to act, for pages, the API and schedules: propose, then confirm or cancel."""

from datetime import timedelta

import msgspec
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils import timezone

from monitoring.accounts.roles import audiences
from monitoring.accounts.stopping import StopRights
from monitoring.errors import InputError
from monitoring.jobs import queue
from monitoring.models import Cluster, Runtime, User
from recommendations.actions import PREVIEW_JOB, RUN_JOB, audit, requests
from recommendations.actions.ending import close, close_abandoned
from recommendations.actions.requests import AnyRequest
from recommendations.actions.rules import rules_of
from recommendations.models import Action, Service

PREVIEW_LASTS = timedelta(minutes=15)


class Busy(InputError):
    def __init__(self) -> None:
        super().__init__("Another action is running in this cluster. Try again when it has ended.")


def is_allowed(user: User, cluster: Cluster, request: AnyRequest) -> bool:
    if "admin" in audiences(user, cluster):
        return True
    if not isinstance(request, requests.StopRuntime):
        return False
    runtime = Runtime.objects.filter(cluster=cluster, **request.ref._asdict()).first()
    return runtime is not None and StopRights(user, cluster).cover(runtime)


def _require(user: User, cluster: Cluster, request: AnyRequest) -> None:
    if is_allowed(user, cluster, request):
        return
    if isinstance(request, requests.StopRuntime):
        raise PermissionDenied("Editors stop their own runtimes, and a tenant's admins any in the tenant.")
    raise PermissionDenied("Only an admin of this cluster can do this.")


@transaction.atomic
def propose(user: User, cluster: Cluster, request: AnyRequest) -> Action:
    """Writes nothing to the cluster. A job makes the preview."""
    _require(user, cluster, request)
    action = _create(cluster, request, requested_by=user.get_username())
    _start(action, PREVIEW_JOB, user)
    return action


def confirm(user: User, action: Action, phrase: str = "") -> None:
    """Confirming an action that has been confirmed changes nothing."""
    action.refresh_from_db()
    if action.confirmed_at and action.confirmed_by == user.get_username():
        return
    _require(user, action.cluster, action.asked)
    if not action.confirmed_at and (obstacle := why_not_confirm(action)):
        raise InputError(obstacle)
    if action.phrase and " ".join(phrase.lower().split()) != action.phrase:
        raise InputError(f"Type “{action.phrase}” to confirm this.")
    close_abandoned(action.cluster.actions.all())
    ready = Action.objects.filter(pk=action.pk, state=Action.State.READY)
    try:
        with transaction.atomic():
            by = {"confirmed_at": timezone.now(), "confirmed_by": user.get_username()}
            is_first = ready.update(state=Action.State.RUNNING, **by)
            action.refresh_from_db()
            if is_first:
                audit.record_action(action, "confirmed")
                _start(action, RUN_JOB, user)
    except IntegrityError:
        raise Busy from None


def why_not_confirm(action: Action) -> str:
    if action.state != Action.State.READY or action.previewed_at is None:
        return f"This action can't be confirmed: it is {action.get_state_display().lower()}."
    if not rules_of(action.cluster).enabled:
        return "Actions are off for this cluster. Make the change with the commands or the patch."
    if not action.is_rehearsed:
        return "This preview was made while actions were off, without a dry run. Preview it again."
    if timezone.now() - action.previewed_at > PREVIEW_LASTS:
        return f"This preview is over {PREVIEW_LASTS.seconds // 60} minutes old. Preview it again."
    return ""


@transaction.atomic
def cancel(user: User, action: Action) -> None:
    """A running action stops before its next write; what it has done stays."""
    if user.get_username() not in (action.requested_by, action.confirmed_by):
        _require(user, action.cluster, action.asked)
    action.refresh_from_db()
    if action.finished_at:
        return
    if action.job:
        queue.cancel(action.job)
    if action.state == Action.State.RUNNING:
        audit.record_action(action, "cancel asked", by=user)
        close_abandoned(Action.objects.filter(pk=action.pk))
    else:
        close(action, Action.State.CANCELLED, "It was discarded, and nothing was changed.")
    action.refresh_from_db()


def start_automatically(
    cluster: Cluster, request: requests.Quiesce | requests.Resume | requests.StopRuntime
) -> Action:
    """A schedule or a setting is the confirmation. The run makes its own preview and dry run."""
    try:
        with transaction.atomic():
            action = _create(cluster, request, state=Action.State.RUNNING, confirmed_at=timezone.now())
            audit.record_action(action, "confirmed")
            _start(action, RUN_JOB, None)
    except IntegrityError:
        raise Busy from None
    return action


def _start(action: Action, job_kind: str, by: User | None) -> None:
    action.job = queue.ask(job_kind, action.cluster, {"action": action.pk}, by=by)
    action.save(update_fields=["job"])


def _create(cluster: Cluster, request: AnyRequest, **fields: object) -> Action:
    service = None
    if isinstance(request, requests.Scale | requests.Quiesce | requests.Resume):
        service = Service.objects.filter(cluster=cluster, name=request.service).first()
        if service is None:
            raise InputError(f"There is no service named {request.service}.")
    return Action.objects.create(
        cluster=cluster,
        kind=request.tag,
        title=_title(cluster, request),
        request=msgspec.to_builtins(request),
        service=service,
        # Other actions may name any tenant's workloads.
        namespace=request.namespace if isinstance(request, requests.StopRuntime) else "",
        **fields,
    )


def _title(cluster: Cluster, request: AnyRequest) -> str:
    match request:
        case requests.Rebalance():
            return f"Rebalance by {request.by}"
        case requests.Rightsize():
            return f"Apply the right-sizing{request.scope}"
        case requests.Stagger():
            return f"Stagger the schedules{request.scope}"
        case requests.ApplyQuotas():
            return (
                f"Apply the {request.preset or 'generated'} quota of {request.namespace or 'every namespace'}"
            )
        case requests.Scale():
            return f"Scale {request.service} to {'a custom size' if request.replicas else request.size}"
        case requests.Quiesce() | requests.Resume():
            return f"{request.tag.capitalize()} {request.service}"
        case requests.StopRuntime():
            return f"Stop {request.namespace}/{request.name}"
        case requests.CleanUp():
            return f"Clean up the {request.symptom or 'hanging'} pods{request.scope}"
        case requests.ForceDelete():
            return f"Force-delete the stuck pods of {request.namespace}/{request.name}"
        case requests.Undo():
            if (undone := cluster.actions.filter(pk=request.of).first()) is None:
                raise InputError(f"{cluster.name} has no action {request.of}.")
            return f"Undo: {undone.title}"
