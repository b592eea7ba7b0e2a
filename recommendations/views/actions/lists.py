"""The list of actions, which is also where their buttons post, and the audit log."""

import json
from typing import Any

import django_tables2 as tables
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from monitoring.accounts.roles import audiences
from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.models import Cluster
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.tables import Listing, render_page
from recommendations.actions.audit import AUTOMATIC
from recommendations.actions.filters import ActionFilter, AuditFilter
from recommendations.actions.requests import parse_request
from recommendations.actions.rules import rules_of
from recommendations.models import Action, AuditEntry
from recommendations.views.actions.action import TONES, open_preview


def _link(table: Any, pk: int, text: str) -> str:
    return format_html('<a href="{}">{}</a>', reverse("action", args=[table.cluster_name, pk]), text)


class ActionTable(tables.Table):  # type: ignore[misc]
    title = columns.Column("Action")
    state = columns.WordColumn("State")
    outcome = columns.ProseColumn("Outcome")
    requested_by = columns.WordColumn("Asked by", default=AUTOMATIC)
    created_at = columns.AgeColumn("When")

    def render_title(self, record: Action) -> str:
        return _link(self, record.pk, record.title)

    def render_state(self, record: Action) -> str:
        return cells.pill(record.get_state_display(), TONES.get(record.state, "info"))


class ValuesColumn(columns.Column):
    def raw(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def render(self, value: dict[str, Any]) -> str:
        pairs = (
            (key, "unset" if item is None else self.raw(item))
            for key, item in value.items()
            if item not in ("", {})
        )
        return format_html_join("", '<div class="text-break"><span class="note">{}</span> {}</div>', pairs)


class AuditTable(tables.Table):  # type: ignore[misc]
    at = columns.AgeColumn("When")
    who = columns.WordColumn("Who")
    action_number = columns.Column("Action", visible=False)
    subject = columns.Column("Subject", visible=False)
    what = columns.ProseColumn("What")
    before = ValuesColumn("Before", orderable=False)
    after = ValuesColumn("After", orderable=False)
    outcome = columns.Column("Outcome")
    detail = columns.Column("Detail", visible=False)

    def render_what(self, record: AuditEntry) -> str:
        what = _link(self, record.action_number, record.what) if record.action_number else record.what
        return format_html('{}<div class="note">{}</div>', what, record.subject)

    def render_outcome(self, record: AuditEntry) -> str:
        pill = cells.pill(record.outcome.capitalize(), TONES.get(record.outcome, "info"))
        return format_html('{}<div class="note">{}</div>', pill, record.detail)


def _switch_answer(cluster: Cluster) -> str:
    if rules_of(cluster).enabled:
        return "Actions are on. Each is previewed as a dry run, and is carried out only once confirmed."
    return "Actions are off: their buttons give kubectl commands or a patch for git, and write nothing."


def actions_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    if request.method == "POST":
        fields = {name: value for name, value in request.POST.dict().items() if name != "csrfmiddlewaretoken"}
        try:
            return open_preview(request, cluster, parse_request(fields, strict=False))
        except InputError as error:
            messages.error(request, str(error))
            return redirect("actions", cluster)
    rows = Action.objects.visible_to(user).filter(cluster=shown).order_by("-pk")
    empty = "None yet. Start one from a finding, a runtime, a service or a page of advice."
    context = {
        "cluster": shown,
        "title": "Actions",
        "answer": _switch_answer(shown),
        "allowed": audiences(user, shown),
        "table": Listing(
            request, ActionTable, rows, title="Previews and runs", filters=ActionFilter, empty=empty
        ),
    }
    return render_page(request, "actions/list.html", context)


def audit_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    shown = cluster_for(request, cluster)
    rows = AuditEntry.objects.visible_to(user_of(request)).filter(cluster=shown).order_by("-pk")
    empty = "Nothing that you can see has been changed from here."
    context = {
        "cluster": shown,
        "title": "Audit log",
        "answer": f"{wording.count(rows.count(), 'entry', 'entries')}. Nobody can edit or delete them here.",
        "table": Listing(request, AuditTable, rows, title="Entries", filters=AuditFilter, empty=empty),
    }
    return render_page(request, "actions/audit.html", context)
