"""The one way out for alerts and digests. A message stays here until it has been accepted."""

from dataclasses import asdict, replace
from datetime import timedelta

import msgspec
from django.utils import timezone
from django.utils.html import linebreaks, urlize

from monitoring.alerts import channels
from monitoring.alerts.delivery import Message, RejectedError, ServerUnreachableError, deliver, public_link
from monitoring.errors import ExplainedError
from monitoring.jobs.running import Run
from monitoring.models import Delivery, Subscription, User

SLOWEST_RETRY_MINUTES = 10
GIVE_UP_AFTER = timedelta(days=3)
LOG_FOR = timedelta(days=30)
_WHOLE_SITE = "*"


def put(subscription: Subscription, message: Message, *, is_test: bool = False) -> Delivery:
    return Delivery.objects.create(
        rule=subscription.rule,
        user=subscription.user,
        channel=subscription.channel,
        subject=message.subject,
        message=asdict(message),
        written_for=_sight_of(subscription.user) if subscription.user else [],
        is_test=is_test,
    )


def _sight_of(user: User) -> list[str]:
    """Each as CLUSTER/TENANT, or CLUSTER/ for all of it."""
    grants = user.grants.values_list("cluster", "tenant")
    return [_WHOLE_SITE] if user.is_superuser else [f"{cluster}/{tenant or ''}" for cluster, tenant in grants]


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
        elif delivery.user:
            _mail(delivery, delivery.user, message)
    except ExplainedError as error:
        return error
    return None


def _mail(delivery: Delivery, user: User, message: Message) -> None:
    if not user.is_active:
        raise RejectedError("The user has been switched off.")
    sight = _sight_of(user)
    if _WHOLE_SITE not in sight and not all(_is_within(place, sight) for place in delivery.written_for):
        # What they may still see of its news goes into a fresh summary.
        user.subscriptions.filter(rule=delivery.rule_id).update(told={}, told_at=None)
        raise RejectedError("The user has lost a role since it was written.")
    deliver(_without_news(message) if user.has_lapsed else message, user.email)


def _is_within(place: str, sight: list[str]) -> bool:
    return place in sight or f"{place.partition('/')[0]}/" in sight


def _without_news(message: Message) -> Message:
    """Sent rather than nothing, since silence would pass for good news."""
    text = (
        "There is news of your clusters. You haven't signed in for a while, so it is left out of your mail "
        f"until you do: {public_link('login')}\n\nTo stop these messages: {message.unsubscribe_link}"
    )
    html = linebreaks(urlize(text, autoescape=True))
    return replace(message, subject="[Guardrails] Sign in to see your alerts", text=text, html=html)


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
