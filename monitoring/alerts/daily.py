"""The jobs that send digests."""

from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone

from monitoring.alerts.delivery import DeliveryError, ServerUnreachableError, deliver
from monitoring.alerts.digest import compose
from monitoring.alerts.recipients import subscribers
from monitoring.errors import InputError
from monitoring.jobs.queue import ask
from monitoring.jobs.running import Run
from monitoring.models import DigestMark, Job, User

COPIES_AN_HOUR = 20  # the address is the user's to choose, so this could flood a stranger


def latest_turn(now: datetime) -> datetime:
    today = now.replace(hour=settings.DIGEST_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= now else today - timedelta(days=1)


def send_due(run: Run) -> dict[str, int]:
    """Runs every few minutes, so that whoever is still owed today's digest gets it once mail works again."""
    if not settings.MAIL_ENABLED:
        return {"sent": 0}
    owed = subscribers().exclude(email="").exclude(digest_mark__at__gte=latest_turn(timezone.now()))
    sent, refusals = 0, []
    for user in owed.order_by("pk"):
        run.confirm()
        try:
            sent += _send_daily(user)
        except ServerUnreachableError:
            raise
        except DeliveryError as error:
            refusals.append(str(error))
    if refusals:
        raise DeliveryError(" ".join(refusals))
    return {"sent": sent}


def _send_daily(user: User) -> bool:
    digest = compose(user)
    mark = {"at": timezone.now(), "last_event_id": digest.last_event_id}
    if digest.sections:
        deliver(digest.as_message(), user.email)
        DigestMark.objects.update_or_create(user=user, defaults=mark)
    else:
        # With no mark yet, none is made: a user's first digest goes as soon as there is something to tell.
        DigestMark.objects.filter(user=user).update(**mark)
    return bool(digest.sections)


def request_copy(user: User) -> Job:
    """Mails the digest as it stands. The daily one still comes."""
    if not user.email:
        raise InputError("Give your e-mail address first.")
    recent = Job.objects.filter(kind="digest-copy", requested_by=user).exclude(
        finished_at__lt=timezone.now() - timedelta(hours=1)
    )
    if recent.count() >= COPIES_AN_HOUR:
        raise InputError(f"At most {COPIES_AN_HOUR} copies are sent in an hour.")
    return ask("digest-copy", None, {"user": user.pk}, by=user)


def send_copy(run: Run) -> dict[str, str]:
    user = User.objects.get(pk=run.arguments["user"])
    deliver(compose(user).as_message(), user.email)
    return {"to": user.email}
