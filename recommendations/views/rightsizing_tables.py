"""The tables of the right-sizing pages."""

import django_tables2 as tables
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from monitoring.kube import wording
from monitoring.kube.resources import CPU, MEMORY
from monitoring.web import cells, columns
from recommendations.models import Recommendation
from recommendations.planners.rightsize.advice import Advice

_EFFECTS = ("cpu_freed_m", "memory_freed_bytes", "worth_usd_per_month")
HIDDEN_COLUMNS = {"open": ("summary",), "done": ("summary", *_EFFECTS), "declined": ("remarks", *_EFFECTS)}


def figure(resource: str, value: int | None) -> str:
    return "none" if value is None else wording.amount(resource, value)


def _sizes_cell(advice: Advice, resource: str) -> str:
    present = advice.present[resource]
    advised = advice.advised.sizes[resource] if advice.advised else present

    def step(old: int | None, new: int | None) -> str:
        if old == new:
            return figure(resource, old)
        return format_html("{} → <strong>{}</strong>", figure(resource, old), figure(resource, new))

    request, limit = step(present.request, advised.request), step(present.limit, advised.limit)
    note = "no limit" if present.limit is advised.limit is None else format_html("limit {}", limit)
    return format_html('{}<div class="note">{}</div>', request, note)


class AdviceTable(tables.Table):  # type: ignore[misc]
    name = columns.SubjectColumn("Container")
    cpu = columns.WordColumn("CPU request", accessor="payload", orderable=False)
    memory = columns.WordColumn("Memory request", accessor="payload", orderable=False)
    cpu_freed_m = columns.CpuColumn("CPU freed")
    memory_freed_bytes = columns.MemoryColumn("Memory freed")
    worth_usd_per_month = columns.MoneyColumn("Worth a month")
    remarks = columns.Column("Remarks", accessor="payload", orderable=False)
    summary = columns.ProseColumn("Reason")

    def render_name(self, record: Recommendation) -> str:
        url = reverse("rightsizing-advice", args=[self.cluster_name, record.pk])
        context = f"{record.kind} · {record.namespace} · {record.aspect}"
        return format_html('<a href="{}">{}</a><div class="note">{}</div>', url, record.name, context)

    def render_cpu(self, record: Recommendation) -> str:
        return _sizes_cell(record.read(Advice), CPU)

    def render_memory(self, record: Recommendation) -> str:
        return _sizes_cell(record.read(Advice), MEMORY)

    def render_remarks(self, record: Recommendation) -> str:
        advice = record.read(Advice)
        test, kinds = (
            advice.back_test,
            {note.kind for note in advice.advised.notes} if advice.advised else set(),
        )
        remarks = (
            ("blocker" in kinds, "Blocked", "critical"),
            ("risk" in kinds, "Hit its limit", "critical"),
            ("conflict" in kinds, "Ratio conflict", "warning"),
            (test and test.advised.hours_over_memory_limit, "Back-test overran", "warning"),
            (test and test.advised.hours_over_memory_limit == 0, "Back-test held", "good"),
            (advice.with_lower_limit, "Limit can go lower", "info"),
        )
        return format_html_join(
            " ", "{}", ((cells.pill(text, tone),) for shown, text, tone in remarks if shown)
        )


class ProfileTable(tables.Table):  # type: ignore[misc]
    namespace = columns.LinkColumn("Namespace", page="namespace")
    profile = columns.WordColumn("Profile")
