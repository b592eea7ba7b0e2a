"""Notebooks, RStudio sessions and Spark applications, and how long each has been idle."""

from datetime import timedelta

import django_tables2 as tables
from django.http import HttpRequest, HttpResponseBase
from django.utils.html import format_html

from monitoring.accounts.roles import audiences
from monitoring.accounts.stopping import StopRights
from monitoring.filters import RuntimeFilter
from monitoring.kube.wording import duration
from monitoring.models import Runtime
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.action_button import action_button
from monitoring.web.idle import idle_summary
from monitoring.web.load import ratio
from monitoring.web.tables import Listing, render_page


def _tone(runtime: Runtime) -> str:
    if runtime.idle_seconds is None or runtime.idle_seconds < runtime.warning_seconds:
        return "good" if runtime.state == Runtime.State.ACTIVE else "info"
    return "critical" if runtime.idle_seconds >= runtime.limit_seconds else "warning"


class RuntimeTable(tables.Table):  # type: ignore[misc]
    rights: StopRights

    name = columns.SubjectColumn("Runtime")
    platform = columns.Column("Platform", visible=False)
    owner = columns.WordColumn("Owner", empty_values=())
    state = columns.WordColumn("State")
    gpu_activity = columns.Column("GPU activity", visible=False)
    idle_seconds = columns.DurationColumn("Idle for", default=cells.NOTHING)
    of_limit = columns.ShareColumn("Of its limit", alarm=False, default=cells.NOTHING)
    limit_seconds = columns.DurationColumn("Idle limit", visible=False)
    cpu_used_m = columns.CpuColumn("CPU used")
    cpu_requested_m = columns.CpuColumn("CPU held")
    memory_requested_bytes = columns.MemoryColumn("Memory held")
    gpus = columns.NumberColumn("GPUs")
    started_at = columns.AgeColumn("Started", visible=False)

    may_stop = columns.Column(
        "Action", orderable=False, exclude_from_export=True, empty_values=(), accessor="pk"
    )

    class Meta:
        order_by = "-of_limit"

    def render_owner(self, record: Runtime) -> str:
        return format_html(
            '{}<div class="note">{}</div>', record.owner or cells.UNKNOWN, record.get_platform_display()
        )

    def render_state(self, record: Runtime) -> str:
        gpu = record.get_gpu_activity_display() if record.gpu_activity else ""
        return format_html(
            '{}<div class="note">{}</div>', cells.pill(record.get_state_display(), _tone(record)), gpu
        )

    def render_idle_seconds(self, record: Runtime) -> str:
        limit = duration(timedelta(seconds=record.limit_seconds))
        return format_html(
            '<strong>{}</strong><div class="note">limit {}</div>', duration(record.idle_for), limit
        )

    def render_may_stop(self, record: Runtime) -> str:
        if not self.rights.cover(record):
            return ""
        return action_button(
            self.request, self.cluster_name, "Stop…", "btn-sm", action="stop-runtime", **record.ref._asdict()
        )


def runtimes_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster)
    runtimes = Runtime.objects.visible_to(user).filter(cluster=shown).defer("activity", "pods")
    summary = idle_summary(user, shown)
    listing = Listing(
        request,
        RuntimeTable,
        runtimes.annotate(of_limit=ratio("idle_seconds", "limit_seconds")),
        title="Running now",
        filters=RuntimeFilter,
        empty="No runtimes were found. An admin can add other kinds by label, under the idle limits.",
    )
    listing.table.rights = StopRights(user, shown)
    context = {
        "cluster": shown,
        "title": "Runtimes",
        "answer": summary.answer,
        "summary": summary,
        "allowed": audiences(user, shown),
        "runtimes": listing,
    }
    return render_page(request, "pages/runtimes.html", context)
