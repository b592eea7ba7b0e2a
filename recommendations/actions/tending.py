"""The minutely round: runs that lost their worker, forgotten cordons, schedules and idle runtimes."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from monitoring.jobs.queue import enqueue
from monitoring.jobs.running import Run
from monitoring.models import Cluster
from recommendations.actions import UNCORDON_JOB, auto_stop, gate
from recommendations.actions.ending import close_abandoned
from recommendations.actions.requests import Quiesce, Resume
from recommendations.actions.rules import rules_of
from recommendations.models import Action, ActionStep, Service

UNCONFIRMED_KEPT_FOR = timedelta(days=7)
RETRY_AFTER = timedelta(minutes=10)


def tend(run: Run) -> None:
    now = timezone.now()
    close_abandoned(Action.objects.all())
    Action.objects.filter(confirmed_at=None, created_at__lt=now - UNCONFIRMED_KEPT_FOR).delete()
    forgotten = ActionStep.objects.exclude(cordoned="").exclude(action__state=Action.State.RUNNING)
    for cluster in Cluster.objects.filter(pk__in=forgotten.values("action__cluster")):
        enqueue(UNCORDON_JOB, cluster)
    for cluster in Cluster.objects.filter(action_settings__rules__enabled=True):
        rules = rules_of(cluster)
        auto_stop.warn_owners(cluster, rules, now)
        with suppress(gate.Busy):  # what is due stays due
            for service in cluster.services.all():
                _follow_schedule(service, now)
            auto_stop.stop_next(cluster, rules, now)


@transaction.atomic
def _follow_schedule(service: Service, now: datetime) -> None:
    """Only the latest time counts, so a resume that was missed is not followed by its quiesce."""
    if (turn := service.spec.latest_turn(now)) is None:
        return
    if turn.at > service.schedule_followed_to or _should_retry(service, turn.at, now):
        Service.objects.filter(pk=service.pk).update(schedule_followed_to=now)
        if turn.quiesces or service.saved_steps().exists():
            request = Quiesce(service=service.name) if turn.quiesces else Resume(service=service.name)
            gate.start_automatically(service.cluster, request)


def _should_retry(service: Service, due_at: datetime, now: datetime) -> bool:
    """A service must not stay down all day because its cluster was out of reach at the time to resume."""
    last = service.actions.exclude(confirmed_at=None).order_by("-confirmed_at").first()
    return (
        last is not None
        and last.is_automatic
        and last.kind == "resume"
        and last.state not in (Action.State.RUNNING, Action.State.CANCELLED)
        and due_at <= last.created_at <= now - RETRY_AFTER
        and service.saved_steps().exists()  # one that is done may have left steps out
    )
