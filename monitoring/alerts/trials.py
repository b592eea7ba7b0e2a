"""Previews and test messages. Neither counts as having told anyone."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from monitoring.alerts import outbox
from monitoring.alerts.delivery import DeliveryError, Message
from monitoring.alerts.recipients import own_digest
from monitoring.alerts.report import Report, compose
from monitoring.errors import InputError
from monitoring.jobs.queue import ask
from monitoring.jobs.running import Run
from monitoring.models import AlertRule, Channel, Delivery, Job, Subscription, User

JOB = "alert-test"
TESTS_AN_HOUR = 20  # the address is the user's to choose, so this could flood a stranger
_NO_ADDRESS = "Give your e-mail address first."


def preview(user: User, rule: AlertRule | None = None) -> Report:
    """A rule's first message, which covers all that matches now; or else the user's next digest."""
    return compose(Subscription(rule=rule, user=user) if rule else own_digest(user))


def try_digest(user: User) -> Job:
    if not user.email:
        raise InputError(_NO_ADDRESS)
    return _send_reports(user, [own_digest(user)])


def try_rule(rule: AlertRule, by: User) -> Job:
    """Goes to the rule's channels and to whoever asks, but to none of its users."""
    readers = [
        Subscription(rule=rule, channel=each) for each in Channel.objects.filter(subscriptions__rule=rule)
    ]
    readers += [Subscription(rule=rule, user=by)] if by.email else []
    if not readers:
        raise InputError(_NO_ADDRESS)
    return _send_reports(by, readers)


def try_channel(channel: Channel, by: User) -> Job:
    message = Message(
        "[Guardrails] This channel works", "Alerts from Cluster Guardrails can arrive here.", ""
    )
    return _send(by, [(Subscription(channel=channel), message)])


def latest(user: User) -> Job | None:
    return (
        Job.objects.filter(kind=JOB, requested_by=user)
        .exclude(finished_at__lt=timezone.now() - timedelta(minutes=1))
        .order_by("pk")
        .last()
    )


def _send_reports(by: User, readers: list[Subscription]) -> Job:
    return _send(by, [(reader, compose(reader).as_message()) for reader in readers])


@transaction.atomic
def _send(by: User, messages: list[tuple[Subscription, Message]]) -> Job:
    recent = Job.objects.filter(kind=JOB, requested_by=by).exclude(
        finished_at__lt=timezone.now() - timedelta(hours=1)
    )
    if recent.count() >= TESTS_AN_HOUR:
        raise InputError(f"At most {TESTS_AN_HOUR} tests are sent in an hour.")
    queued = [
        outbox.put(reader, replace(message, subject=f"{message.subject} (test)"), is_test=True).pk
        for reader, message in messages
    ]
    return ask(JOB, None, {"deliveries": queued}, by=by)


def send_job(run: Run) -> dict[str, list[str]]:
    """Tries once, since someone is waiting to hear how it went."""
    deliveries, errors = list(Delivery.objects.pending().filter(pk__in=run.arguments["deliveries"])), []
    for delivery in deliveries:
        error = outbox.hand_over(delivery)
        outbox.record(delivery, error)
        errors += [str(error)] if error else []
    if errors:
        raise DeliveryError(" ".join(errors))
    return {"to": [delivery.user.email if delivery.user else delivery.recipient for delivery in deliveries]}
