"""The one way out for alerts and digests. A message stays here until it has been accepted."""

from dataclasses import asdict
from datetime import timedelta

import msgspec
from django.utils import timezone

from monitoring.alerts import channels
from monitoring.alerts.delivery import Message, RejectedError, ServerUnreachableError, deliver
from monitoring.errors import ExplainedError
from monitoring.jobs.running import Run
from monitoring.models import Delivery, Subscription

SLOWEST_RETRY_MINUTES = 10
GIVE_UP_AFTER = timedelta(days=3)
LOG_FOR = timedelta(days=30)


def put(subscription: Subscription, message: Message, *, is_test: bool = False) -> Delivery:
    return Delivery.objects.create(
        rule=subscription.rule,
        user=subscription.user,
        channel=subscription.channel,
        subject=message.subject,
        message=asdict(message),
        is_test=is_test,
    )


def flush(run: Run) -> int:
    """Each recipient's messages go in order, so that "resolved" never arrives before "new"."""
    Delivery.objects.filter(created_at__lt=timezone.now() - LOG_FOR).delete()
    waiting = Delivery.objects.pending().filter(is_test=False).select_related("user", "channel")
    held_up: set[object] = set()
    outage: ExplainedError | None = None
    sent = 0
    for delivery in waiting.defer("message").order_by("pk"):
        recipient = delivery.user or delivery.channel
        if recipient not in held_up and delivery.due_at and delivery.due_at <= timezone.now():
            run.confirm()
            # A mail server that hangs is waited for once, not once for each recipient.
            error = outage if outage and delivery.user else hand_over(delivery)
            record(delivery, error)
            outage = error if isinstance(error, ServerUnreachableError) else outage
            sent += error is None
        if delivery.due_at:
            held_up.add(recipient)
    return sent


def hand_over(delivery: Delivery) -> ExplainedError | None:
    message = msgspec.convert(delivery.message, Message)
    try:
        if delivery.channel:
            channels.post(delivery.channel, message)
        elif delivery.user and delivery.user.is_active:
            deliver(message, delivery.user.email)
        else:
            raise RejectedError("The user has been switched off.")
    except ExplainedError as error:
        return error
    return None


def record(delivery: Delivery, error: ExplainedError | None) -> None:
    now = timezone.now()
    final = delivery.is_test or isinstance(error, RejectedError) or now - delivery.created_at > GIVE_UP_AFTER
    pause = timedelta(minutes=min(2**delivery.attempts, SLOWEST_RETRY_MINUTES))
    delivery.due_at = now + pause if error and not final else None
    Delivery.objects.filter(pk=delivery.pk).update(
        attempts=delivery.attempts + 1,
        error=str(error or ""),
        sent_at=None if error else now,
        due_at=delivery.due_at,
        **({} if delivery.due_at else {"message": None}),
    )
