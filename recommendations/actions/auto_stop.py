"""Stopping idle runtimes without a click: only after their owner has been told, and never on a guess."""

from datetime import datetime, timedelta

from django.core import signing
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from monitoring.accounts.owners import users_of
from monitoring.alerts.delivery import DeliveryError, Message, ServerUnreachableError, deliver, public_link
from monitoring.checks import idle_runtime
from monitoring.collecting import hub
from monitoring.kube.pods import Ref
from monitoring.models import Cluster, Finding, Runtime
from recommendations.actions import gate
from recommendations.actions.requests import StopRuntime
from recommendations.actions.rules import Rules, rules_of
from recommendations.actions.steps import Refusal
from recommendations.models import StopNotice

READING_LASTS = timedelta(minutes=5)
KEPT_FOR = timedelta(hours=24)
RETRY_AFTER = timedelta(minutes=15)
_SALT = "keep-running"


def _surely_idle(cluster: Cluster, now: datetime) -> QuerySet[Runtime]:
    """Asking for an open finding honours the check's exemptions, and snoozes."""
    subject = {field: OuterRef(field) for field in Ref._fields}
    findings = Finding.objects.with_status("open").filter(cluster=cluster, check_name=idle_runtime.CHECK.name)
    # While a hub can't be read, its users may be typing away on a quiet CPU.
    is_hub_down = cluster.sources.filter(kind=hub.KIND).exclude(error="").exists()
    runtimes = cluster.runtimes.exclude(platform="jupyterhub") if is_hub_down else cluster.runtimes.all()
    return (
        runtimes.filter(
            Exists(findings.filter(**subject)),
            state__in=(Runtime.State.IDLE, Runtime.State.IDLE_BY_USAGE),
            gpu_activity__in=(Runtime.GpuActivity.NONE, Runtime.GpuActivity.IDLE),
            cpu_used_m__isnull=False,
            seen_at__gte=now - READING_LASTS,
        )
        .select_related("stop_notice")
        .order_by("idle_since")
    )


def _notice_of(runtime: Runtime) -> StopNotice:
    return getattr(runtime, "stop_notice", None) or StopNotice(runtime=runtime)


def _limit_at(runtime: Runtime) -> datetime:
    assert runtime.idle_since
    return runtime.idle_since + timedelta(seconds=runtime.limit_seconds)


def _is_warned(runtime: Runtime, notice: StopNotice) -> bool:
    """Any activity since the warning makes it void."""
    return bool(notice.warned_at and runtime.idle_since and runtime.idle_since <= notice.warned_at)


def _is_due(runtime: Runtime, rules: Rules, now: datetime) -> bool:
    notice = _notice_of(runtime)
    return (
        rules.auto_stops(runtime.namespace)
        and _is_warned(runtime, notice)
        and now >= max(notice.stop_at or now, _limit_at(runtime))
    )


def _may_try(notice: StopNotice, now: datetime) -> bool:
    return notice.tried_at is None or now - notice.tried_at >= RETRY_AFTER


def warn_owners(cluster: Cluster, rules: Rules, now: datetime) -> None:
    ahead = timedelta(minutes=rules.auto_stop_notice_minutes)
    for runtime in _surely_idle(cluster, now) if rules.auto_stop_namespaces else ():
        notice = _notice_of(runtime)
        earliest = max(_limit_at(runtime), notice.kept_until or now)
        is_wanted = rules.auto_stops(runtime.namespace) and earliest <= now + ahead
        if is_wanted and not _is_warned(runtime, notice) and _may_try(notice, now):
            try:
                _warn(cluster, runtime, notice, now, now + ahead)
            except DeliveryError as error:
                notice.warned_at, notice.tried_at, notice.error = None, now, str(error)
                notice.save()
                if isinstance(error, ServerUnreachableError):
                    return


def _warn(cluster: Cluster, runtime: Runtime, notice: StopNotice, now: datetime, stop_at: datetime) -> None:
    user = users_of([runtime.owner]).get(runtime.owner)
    if user is None or not user.email:
        raise DeliveryError(f"No address is known for {runtime.owner or 'its owner'}.")
    token = signing.dumps([runtime.pk, cluster.pk, *runtime.ref], salt=_SALT)
    context = {"runtime": runtime, "cluster": cluster, "stop_at": stop_at}
    context["link"] = public_link("keep-running", token)
    text, html = (render_to_string(f"mail/idle_warning.{form}", context) for form in ("txt", "html"))
    deliver(Message(f"{runtime.name} is idle and will be stopped", text, html), user.email)
    notice.warned_at, notice.stop_at, notice.tried_at, notice.error = now, stop_at, None, ""
    notice.save()


@transaction.atomic
def stop_next(cluster: Cluster, rules: Rules, now: datetime) -> None:
    for runtime in _surely_idle(cluster, now) if rules.auto_stop_namespaces else ():
        if _is_due(runtime, rules, now) and _may_try(_notice_of(runtime), now):
            gate.start_automatically(cluster, StopRuntime(**runtime.ref._asdict()))
            StopNotice.objects.filter(runtime=runtime).update(tried_at=now)
            return


def require_due(cluster: Cluster, ref: Ref) -> None:
    now = timezone.now()
    runtime = _surely_idle(cluster, now).filter(**ref._asdict()).first()
    if runtime is None or not _is_due(runtime, rules_of(cluster), now):
        raise Refusal("It is no longer known to be idle, or its owner has asked to keep it running.")


def runtime_of(token: str) -> Runtime | None:
    """The runtime that a mail's link is for, while it runs."""
    try:
        pk, cluster, namespace, kind, name = signing.loads(token, salt=_SALT)
    except signing.BadSignature:
        return None
    return Runtime.objects.filter(pk=pk, cluster=cluster, namespace=namespace, kind=kind, name=name).first()


def keep_running(runtime: Runtime) -> datetime:
    until = timezone.now() + KEPT_FOR
    fresh = {"kept_until": until, "warned_at": None, "stop_at": None, "tried_at": None}
    StopNotice.objects.update_or_create(runtime=runtime, defaults=fresh)
    return until
