"""Findings, their history, and snoozing."""

from typing import Any, get_args

from django_filters import ChoiceFilter, FilterSet, NumberFilter
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import RowSerializer, VisibleDetail, VisibleList, VisibleRows
from monitoring.checks.base import Severity
from monitoring.filters import FindingFilter
from monitoring.models import Finding, FindingEvent
from monitoring.models.finding import Status
from monitoring.web.snoozing import snooze


@extend_schema_field({"type": "string", "enum": [str(level) for level in Severity]})
class SeverityField(serializers.ReadOnlyField):
    def to_representation(self, value: int) -> str:
        return str(Severity(value))


class FindingSerializer(RowSerializer[Finding]):
    check = serializers.CharField(source="check_name")
    severity = SeverityField()
    status = serializers.ChoiceField(get_args(Status))
    numbers = serializers.DictField(
        help_text="The figures behind the message; their keys depend on the check."
    )

    class Meta:
        model = Finding
        fields = [
            *("id", "cluster", "check", "severity", "status", "kind", "namespace", "name", "aspect"),
            *("message", "next_step", "numbers", "harm", "unconfirmed"),
            *("opened_at", "resolved_at", "snoozed_until", "snooze_reason"),
        ]


class FindingEventSerializer(serializers.ModelSerializer[FindingEvent]):
    severity = SeverityField()
    by = serializers.CharField(source="by.username", allow_null=True)

    class Meta:
        model = FindingEvent
        fields = ["id", "finding", "at", "change", "severity", "note", "by"]


class SnoozeSerializer(serializers.Serializer[Any]):
    until = serializers.DateTimeField(help_text="Within a year. A date alone means its start in UTC.")
    reason = serializers.CharField(max_length=500)


class FindingEventFilter(FilterSet):  # type: ignore[misc]
    finding = NumberFilter("finding_id", min_value=0, max_value=2**63 - 1, help_text="A finding's id.")
    after = NumberFilter(
        "id", "gt", min_value=0, max_value=2**63 - 1, help_text="The last event's id that you saw."
    )
    change = ChoiceFilter(choices=FindingEvent.Change.choices)


class FindingList(VisibleList[Finding]):
    """Findings, the worst first. Only open ones, unless `status` says otherwise."""

    queryset = Finding.objects.worst_first()
    serializer_class = FindingSerializer
    filterset_class = FindingFilter


class FindingDetail(VisibleDetail[Finding]):
    """One finding, whatever its status."""

    queryset = Finding.objects.all()
    serializer_class = FindingSerializer


class FindingEventList(VisibleList[FindingEvent]):
    """What happened to findings, the newest first."""

    queryset = FindingEvent.objects.select_related("by").order_by("-pk")
    serializer_class = FindingEventSerializer
    cluster_lookup = "finding__cluster__name"
    filterset_class = FindingEventFilter


class Snooze(VisibleRows[Finding]):
    queryset = Finding.objects.all()
    serializer_class = FindingSerializer
    filter_backends = ()

    @extend_schema(request=SnoozeSerializer, responses=FindingSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Leave a finding out of lists and mail until a date."""
        finding = self.get_object()
        snooze(self.user, finding, **self.validated(SnoozeSerializer))
        return Response(FindingSerializer(finding).data)

    @extend_schema(responses={200: FindingSerializer})
    def delete(self, request: Request, pk: int) -> Response:
        """End the snooze."""
        finding = self.get_object()
        snooze(self.user, finding, None)
        return Response(FindingSerializer(finding).data)
