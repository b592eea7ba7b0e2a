"""Filters. Each serves a page and its API endpoint; those with hidden widgets have no control on the page."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet, NumberFilter

from monitoring import registry
from monitoring.checks.base import Severity
from monitoring.checks.runtimes import PLATFORM_TITLES
from monitoring.models import Runtime
from monitoring.models.finding import FindingQuerySet

Rows = QuerySet[Any]
Exact = partial(CharFilter, widget=forms.HiddenInput)


class Search(CharFilter):  # type: ignore[misc]
    """Every word must be in one of the fields."""

    def __init__(self, *fields: str) -> None:
        super().__init__(label="Search", max_length=300, help_text=f"Words to find in: {', '.join(fields)}.")
        self.fields = fields

    def filter(self, rows: Rows, text: str) -> Rows:
        for word in (text or "").split():
            rows = rows.filter(Q(*((f"{field}__icontains", word) for field in self.fields), _connector=Q.OR))
        return rows


class Among(CharFilter):  # type: ignore[misc]
    """An exact value, which a page offers from those that the visible rows have."""

    def choices(self, rows: Rows) -> Iterator[tuple[str, str]]:
        yield "", f"Any {self.label.lower()}"
        values = rows.order_by(self.field_name).values_list(self.field_name, flat=True).distinct()
        yield from ((value, value) for value in values if value)


class ClusterRowFilter(FilterSet):  # type: ignore[misc]
    cluster = Exact("cluster__name", label="Cluster")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for among in self.filters.values():
            if isinstance(among, Among):
                lazy_choices: Any = partial(among.choices, self.queryset)  # the API never asks for them
                among.extra["widget"] = forms.Select(choices=lazy_choices)


class NodeFilter(ClusterRowFilter):
    STATES = {
        "ready": Q(ready=True),
        "not-ready": Q(ready=False),
        "cordoned": Q(cordoned=True),
        "spot": Q(spot=True),
    }

    q = Search("name", "instance_type")
    name = Exact(label="Name")
    pool = Among(label="Pool")
    zone = Among(label="Zone")
    state = ChoiceFilter(
        label="State",
        choices=[(state, state.replace("-", " ").capitalize()) for state in STATES],
        empty_label="Any state",
        method="in_state",
    )

    def in_state(self, rows: Rows, name: str, state: str) -> Rows:
        return rows.filter(self.STATES[state])


class NamespaceFilter(ClusterRowFilter):
    q = Search("name", "tenant__name")
    name = Exact(label="Name")
    tenant = Exact("tenant__name", label="Tenant")


class WorkloadFilter(ClusterRowFilter):
    q = Search("name", "namespace")
    name = Exact(label="Name")
    namespace = Among(label="Namespace")
    kind = Among(label="Kind")


class PodFilter(ClusterRowFilter):
    q = Search("name", "namespace", "node")
    name = Exact(label="Name")
    namespace = Exact(label="Namespace")
    node = Exact(label="Node")
    workload_kind = Exact(label="Workload kind")
    workload_name = Exact(label="Workload name")
    status = Among(label="Status")


class ContainerFilter(ClusterRowFilter):
    LACKS = {
        "request": Q(cpu_request_m=None) | Q(memory_request_bytes=None),
        "memory-limit": Q(memory_limit_bytes=None),
    }

    q = Search("name", "workload_name", "namespace")
    namespace = Among(label="Namespace")
    workload_kind = Exact(label="Workload kind")
    workload_name = Exact(label="Workload name")
    min_ratio = NumberFilter(
        label="Ratio from", method="from_ratio", help_text="Of limit to request, CPU or memory."
    )
    lacks = ChoiceFilter(
        label="Lacks",
        choices=[("request", "No request"), ("memory-limit", "No memory limit")],
        empty_label="Any container",
        method="lacking",
    )

    def from_ratio(self, rows: Rows, name: str, ratio: float) -> Rows:
        return rows.filter(Q(cpu_ratio__gte=ratio) | Q(memory_ratio__gte=ratio))

    def lacking(self, rows: Rows, name: str, what: str) -> Rows:
        return rows.filter(self.LACKS[what])


class RuntimeFilter(ClusterRowFilter):
    q = Search("name", "namespace", "owner")
    name = Exact(label="Name")
    owner = Exact(label="Owner")
    namespace = Among(label="Namespace")
    platform = ChoiceFilter(
        label="Platform", choices=list(PLATFORM_TITLES.items()), empty_label="Any platform"
    )
    state = ChoiceFilter(label="State", choices=Runtime.State.choices, empty_label="Any state")


def _check_choices() -> list[tuple[str, str]]:
    return [(check.name, check.title) for check in registry.checks().values()]


class FindingFilter(ClusterRowFilter):
    q = Search("name", "namespace", "message")
    check = ChoiceFilter("check_name", label="Check", choices=_check_choices, empty_label="Any check")
    severity = ChoiceFilter(
        label="Severity",
        choices=[(str(level), str(level).capitalize()) for level in reversed(Severity)],
        empty_label="Any severity",
        method="of_severity",
    )
    namespace = Among(label="Namespace")
    kind = Exact(label="Kind")
    name = Exact(label="Name")
    status = ChoiceFilter(
        label="Status",
        choices=[(status, status.capitalize()) for status in ("open", "snoozed", "resolved", "all")],
        empty_label=None,
        method="in_status",
        help_text="Open, unless given.",
    )

    def of_severity(self, rows: Rows, name: str, severity: str) -> Rows:
        return rows.filter(severity=Severity[severity.upper()])

    def in_status(self, rows: FindingQuerySet, name: str, status: Any) -> Rows:
        return rows if status == "all" else rows.with_status(status)

    def filter_queryset(self, rows: FindingQuerySet) -> Any:
        return super().filter_queryset(
            rows if self.form.cleaned_data.get("status") else rows.with_status("open")
        )


class PollFilter(ClusterRowFilter):
    failed = BooleanFilter(
        label="Failed",
        method="by_outcome",
        widget=forms.Select(choices=[("", "Any outcome"), ("true", "Failed"), ("false", "Succeeded")]),
    )

    def by_outcome(self, rows: Rows, name: str, failed: bool) -> Rows:
        return rows.exclude(error="") if failed else rows.filter(error="")
