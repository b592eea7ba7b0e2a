"""Tables that several pages show."""

from typing import Any

import django_tables2 as tables
from django.urls import reverse
from django.utils.encoding import escape_uri_path
from django.utils.html import format_html

from monitoring.models import Finding, Pod
from monitoring.web import cells, columns
from monitoring.web.overview import check_title

NOT_SET = format_html('<span class="unknown">{}</span>', "not set")
POD_TONES = {"Running": "good", "Completed": "info", "Succeeded": "info"}


class FindingTable(tables.Table):  # type: ignore[misc]
    severity = columns.SeverityColumn("Severity")
    name = columns.SubjectColumn("Subject", detail="aspect")
    check_name = columns.Column("Check", visible=False)
    message = columns.ProseColumn("Finding", order_by="check_name")
    next_step = columns.Column("Next step", visible=False)
    status = columns.Column("Status", visible=False, orderable=False)
    opened_at = columns.AgeColumn("Opened")

    def render_message(self, record: Finding) -> str:
        url = reverse("finding", args=[self.cluster_name, record.pk])
        status = "" if record.status == "open" else cells.pill(record.status.capitalize())
        html = '<a class="fw-medium" href="{}">{}</a> {}<div>{}</div>'
        return format_html(html, url, check_title(record.check_name), status, cells.prose(record.message))


class LoadTable(tables.Table):  # type: ignore[misc]
    """The columns that namespaces and workloads share."""

    pods = columns.NumberColumn("Pods")
    cpu_used_m = columns.CpuColumn("CPU used")
    cpu_requested_m = columns.CpuColumn("CPU requested")
    memory_used_bytes = columns.MemoryColumn("Memory used")
    memory_requested_bytes = columns.MemoryColumn("Memory requested")
    gpus_requested = columns.NumberColumn("GPUs")


class WorkloadTable(LoadTable):
    name = columns.SubjectColumn("Workload")
    ready_pods = columns.NumberColumn("Ready")

    class Meta:
        sequence = ["name", "pods", "ready_pods", "..."]
        order_by = "-cpu_requested_m"


class PodTable(tables.Table):  # type: ignore[misc]
    namespace = columns.Column("Namespace", visible=False)
    name = columns.Column("Pod", attrs={"cell": {"class": "subject"}})
    status = columns.WordColumn("Status")
    node = columns.LinkColumn("Node", page="node")
    cpu_used_m = columns.CpuColumn("CPU used")
    cpu_requested_m = columns.CpuColumn("CPU request")
    cpu_limit_m = columns.CpuColumn("CPU limit", default=NOT_SET)
    memory_used_bytes = columns.MemoryColumn("Memory used")
    memory_requested_bytes = columns.MemoryColumn("Memory request")
    memory_limit_bytes = columns.MemoryColumn("Memory limit", default=NOT_SET)
    restarts = columns.NumberColumn("Restarts")
    holds_room = columns.Column("Holds its requests", visible=False)
    request_note = columns.Column("Reason for the request", visible=False)

    class Meta:
        order_by = ["-holds_room", "-cpu_used_m", "-cpu_requested_m"]

    def render_name(self, record: Pod) -> str:
        url = cells.subject_url(
            self.cluster_name, record.namespace, record.workload_kind, record.workload_name
        )
        name, notes = record.name, [record.request_note, "" if record.holds_room else "holds no room"]
        if url != escape_uri_path(self.request.path):
            name, notes = format_html('<a href="{}">{}</a>', url, name), [record.namespace, *notes]
        return format_html('{}<div class="note">{}</div>', name, " · ".join(filter(None, notes)))

    def render_status(self, value: str) -> str:
        return cells.pill(value, POD_TONES.get(value, "warning"))


class RatioColumn(columns.NumberColumn):
    absent = None

    def render(self, value: float) -> str:
        return format_html("<strong>{}x</strong>", super().render(value))


class ContainerTable(tables.Table):  # type: ignore[misc]
    namespace = columns.Column("Namespace", visible=False)
    workload_kind = columns.Column("Kind", visible=False)
    workload_name = columns.Column("Workload", attrs={"cell": {"class": "subject"}})
    name = columns.WordColumn("Container")
    replicas = columns.NumberColumn("Replicas")
    cpu_used_m = columns.CpuColumn("CPU used")
    cpu_request_m = columns.CpuColumn("CPU request", default=NOT_SET)
    cpu_limit_m = columns.CpuColumn("CPU limit", default=NOT_SET)
    cpu_ratio = RatioColumn("CPU ratio")
    memory_used_bytes = columns.MemoryColumn("Memory used")
    memory_request_bytes = columns.MemoryColumn("Memory request", default=NOT_SET)
    memory_limit_bytes = columns.MemoryColumn("Memory limit", default=NOT_SET)
    memory_ratio = RatioColumn("Memory ratio")
    harm = columns.Column("Harm", visible=False)

    class Meta:
        order_by = "-harm"

    def render_workload_name(self, record: Any) -> str:
        return cells.subject_link(
            self.cluster_name, record.namespace, record.workload_kind, record.workload_name
        )

    def render_name(self, record: Any) -> str:
        return format_html("{} {}", record.name, "" if record.role == "app" else cells.pill(record.role))
