"""Slack, Teams and webhooks, through Apprise. A URL is a secret: no error, page or log line repeats it."""

import logging
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction

from monitoring.alerts.delivery import DeliveryError, Message
from monitoring.encryption import decrypt, encrypt
from monitoring.models import AlertRule, Channel

if TYPE_CHECKING:
    from apprise import Apprise

LONGEST_TEXT = 12_000  # Teams refuses more than 28 KB, after escaping
_EXPECTED = {
    "slack": "Give an incoming webhook of Slack, which starts with https://hooks.slack.com/services/.",
    "teams": "Give the URL of a Teams workflow that posts to a channel when a webhook request is received.",
    "webhook": "Give a URL that starts with https:// or http://.",
}


@transaction.atomic
def save(fields: Mapping[str, Any], channel: Channel | None = None) -> Channel:
    """Adds a channel, or changes the given fields of one. Without a `url` it keeps the one it has."""
    changes, channel = dict(fields), channel or Channel()
    url, kind_before = changes.pop("url", "").strip(), channel.kind
    for name, value in changes.items():
        setattr(channel, name, value)
    channel.full_clean()
    if url or channel.kind != kind_before:
        if not _notifier(channel.kind, url):
            raise ValidationError({"url": _EXPECTED[channel.kind]})
        channel.sealed = encrypt(url.encode())
    channel.save()
    return channel


def remove(channel: Channel) -> None:
    if rule := AlertRule.objects.filter(subscriptions__channel=channel).first():
        raise ValidationError(f"The rule {rule} sends to this channel. Take it out of that rule first.")
    channel.delete()


def post(channel: Channel, message: Message) -> None:
    text = message.text if len(message.text) <= LONGEST_TEXT else f"{message.text[:LONGEST_TEXT]}…"
    notifier = _notifier(channel.kind, decrypt(channel.sealed).decode())
    with notifier.notify(text, message.subject, body_format="text", log_level=logging.WARNING) as result:
        if not result:
            status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
            outcome = f"answered with status {status[1]}" if status else "could not be reached"
            raise DeliveryError(f"The channel {channel} {outcome}.")


def _notifier(kind: str, url: str) -> "Apprise":
    """It is empty if the URL is not of that kind."""
    import apprise  # slow to load, and most runs of the job post nothing

    log = logging.getLogger("apprise")
    log.propagate = False  # its lines can hold the URL
    notifier = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Cluster Guardrails", http_redirects=False))
    if address := _apprise_url(kind, url):
        notifier.add(address)
    expected = {"slack": "NotifySlack", "teams": "NotifyWorkflows", "webhook": "NotifyJSON"}[kind]
    if any(type(service).__name__ != expected for service in notifier):
        notifier.clear()
    return notifier


def _apprise_url(kind: str, url: str) -> str:
    """Apprise takes options from the query, some of which read files, so it is not passed on as it is."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[!-~]{1,2000}", url):
        return ""
    query = parse_qsl(parts.query)
    if kind == Channel.Kind.WEBHOOK:
        scheme, query = parts.scheme.replace("http", "json"), [(f"-{name}", value) for name, value in query]
    else:
        signature = [(name, value) for name, value in query if name in ("api-version", "sp", "sv", "sig")]
        scheme, query = "https", [*signature, ("image", "no")]  # Apprise's logo, from GitHub
    return f"{scheme}://{parts.netloc}{parts.path}?{urlencode(query, quote_via=quote)}".removesuffix("?")
