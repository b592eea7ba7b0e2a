"""Small pieces of HTML that tables and templates share."""

import re
from datetime import UTC, datetime, timedelta

from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst

from monitoring.checks.base import Severity
from monitoring.kube import wording

UNKNOWN = format_html('<span class="unknown">{}</span>', wording.UNKNOWN)
NOTHING = "\N{EN DASH}"
WARM, HOT = 0.8, 0.9
SPELLINGS = {
    word.lower(): word for word in ("CPU", "GPU", "GPUs", "GiB", "MiB", "KiB", "OOM", "RStudio", "URL")
}
SPELLINGS["m"] = "millicores"


def label_of(key: str) -> str:
    """`cpu_ratio` as "CPU ratio"."""
    return str(capfirst(" ".join(SPELLINGS.get(word, word) for word in key.split("_"))))


def short_name(node: str) -> str:
    """Without its domain, unless it is an IP address."""
    host = node.partition(".")[0]
    return node if host.isdigit() else host or node


def prose(text: str) -> SafeString:
    """A message, with its `commands` set as code."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


def first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) (?=[A-Z])", text, maxsplit=1)[0]


def pill(text: object, tone: str = "info") -> SafeString:
    """`tone` is good, info, warning or critical."""
    return format_html('<span class="pill tone-{}">{}</span>', tone, text)


def severity(level: int) -> SafeString:
    name = str(Severity(level))
    return pill(name.capitalize(), name)


def share_tone(share: float | None) -> str:
    return "" if share is None or share < WARM else "warning" if share < HOT else "critical"


def share_bar(share: float | None, *, alarm: bool = True) -> SafeString:
    if share is None:
        return UNKNOWN
    return format_html(
        '<span class="share tone-{}"><span class="bar"><i style="width:{}"></i></span><span>{}</span></span>',
        share_tone(share) if alarm else "",
        wording.percent(min(share, 1)),
        wording.percent(share),
    )


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def ago(at: datetime | None) -> SafeString:
    if at is None:
        return UNKNOWN
    span = timezone.now() - at
    if abs(span) < timedelta(minutes=1):
        text = "just now"
    else:
        text = f"{wording.duration(span)} ago" if span > timedelta() else f"in {wording.duration(-span)}"
    return format_html('<time datetime="{}" title="{}">{}</time>', at.isoformat(), moment(at), text)


def subject_url(cluster: str, namespace: str, kind: str, name: str) -> str:
    """The page of a finding's or a recommendation's subject."""
    if kind == "Node":
        return reverse("node", args=[cluster, name])
    if kind == "Pool":
        return f"{reverse('nodes', args=[cluster])}?{urlencode({'pool': name})}"
    if kind == "Namespace":
        return reverse("namespace", args=[cluster, name])
    if namespace and kind and name and "/" not in namespace + kind:
        return reverse("workload", args=[cluster, namespace, kind, name])
    return reverse("cluster", args=[cluster])


def subject_link(cluster: str, namespace: str, kind: str, name: str, detail: str = "") -> SafeString:
    context = " · ".join(part for part in (kind, namespace if kind != "Namespace" else "", detail) if part)
    url = subject_url(cluster, namespace, kind, name)
    return format_html('<a href="{}">{}</a><div class="note">{}</div>', url, name, context)
