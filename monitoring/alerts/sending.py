"""The job that writes whatever is due into the outbox, and then empties it."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from monitoring.alerts import outbox
from monitoring.alerts.recipients import reachable
from monitoring.alerts.report import compose
from monitoring.jobs.running import Run, Stopped
from monitoring.models import AlertRule, Subscription
from monitoring.time_zones import zone_of

logger = logging.getLogger(__name__)


def latest_turn(now: datetime, zone: str, *, weekly: bool = False) -> datetime:
    """When a digest was last due there. The week turns on Monday."""
    local = now.astimezone(zone_of(zone))
    turn = local.replace(hour=settings.DIGEST_HOUR, minute=0, second=0, microsecond=0, fold=0)
    turn -= timedelta(days=turn.weekday() * weekly)
    return turn if turn <= now else turn - timedelta(days=7 if weekly else 1)


def _is_due(subscription: Subscription, now: datetime) -> bool:
    rule, told_at = subscription.terms, subscription.told_at
    if told_at is None:
        return True
    if not rule.is_digest:
        return now - told_at >= timedelta(minutes=rule.minutes_between)
    weekly = rule.schedule == AlertRule.Schedule.WEEKLY
    return told_at < latest_turn(now, subscription.recipient.time_zone, weekly=weekly)


def send_due(run: Run) -> dict[str, int]:
    failure = None
    for subscription in reachable().select_related("rule", "user", "channel").defer("told").order_by("pk"):
        try:
            if _is_due(subscription, timezone.now()):
                _queue_news(run, subscription)
        except Stopped:
            raise
        except Exception as error:  # one recipient's message must not hold up everyone else's
            logger.exception("Could not write the %s", subscription)
            failure = error
    sent = outbox.flush(run)
    if failure:
        raise failure
    return {"sent": sent}


def _queue_news(run: Run, subscription: Subscription) -> None:
    now, report = timezone.now(), compose(subscription)
    # A digest with nothing to tell uses up its turn, but for the first: that goes as soon as there is news.
    turn_used = bool(report.sections or (subscription.terms.is_digest and subscription.told_at))
    if not turn_used and report.told == subscription.told:
        return
    message = report.as_message() if report.sections else None
    with transaction.atomic():
        run.confirm()
        row = Subscription.objects.filter(pk=subscription.pk)
        if row.update(told=report.told, told_at=now if turn_used else subscription.told_at) and message:
            outbox.put(subscription, message)
