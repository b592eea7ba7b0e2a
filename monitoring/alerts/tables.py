"""The tables of the alert pages."""

import django_tables2 as tables
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from monitoring.models import Delivery
from monitoring.web import cells, columns
from monitoring.web.tables import Listing

_TONES = {"sent": "good", "waiting": "warning", "failed": "critical"}


class RuleTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Rule", linkify=lambda record: reverse("alert-rule", args=[record["id"]]))
    where = columns.WordColumn("Where")
    what = columns.ProseColumn("What")
    when = columns.WordColumn("When")
    to = columns.ProseColumn("To", default="Nobody yet")


class ChannelTable(tables.Table):  # type: ignore[misc]
    name = columns.WordColumn("Channel", linkify=lambda record: reverse("channel", args=[record.pk]))
    kind = columns.WordColumn("Kind")
    time_zone = columns.WordColumn("Time zone")


class DeliveryTable(tables.Table):  # type: ignore[misc]
    created_at = columns.AgeColumn("Written")
    recipient = columns.WordColumn("To", orderable=False)
    subject = columns.ProseColumn("Subject")
    state = columns.WordColumn("State", orderable=False)
    attempts = columns.NumberColumn("Attempts")
    error = columns.ProseColumn("Last error")

    def render_state(self, value: str) -> str:
        return cells.pill(value.capitalize(), _TONES[value])


def log_of(request: HttpRequest, deliveries: QuerySet[Delivery]) -> Listing:
    newest_first = deliveries.select_related("user", "channel").defer("message").order_by("-pk")
    empty = "Nothing was sent in the last 30 days."
    return Listing(
        request, DeliveryTable, newest_first, title="Messages", empty=empty, prefix="log", per_page=20
    )
