"""Tenants, their statements and their quotas."""

from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.accounts.roles import Audience
from monitoring.api.base import Endpoint, RowSerializer, VisibleList
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import results_of, schema_of
from monitoring.models import Tenant
from monitoring.time_zones import zone_of
from monitoring.usage.week import UsualWeek, usual_week
from recommendations.api.downloads import FILE_RESPONSES, FORM_PARAMETER, DownloadEndpoint
from recommendations.models import TenantReport
from recommendations.planners.costs.tenant import TenantForecast
from recommendations.planners.quotas.plan import PRESETS, QuotaPlan
from recommendations.tenants import managing, quotas, reports, statements


class ReportSerializer(serializers.ModelSerializer[TenantReport]):
    class Meta:
        model = TenantReport
        exclude = ["id", "tenant", "forecast", "first_day", "history"]


class TenantSerializer(RowSerializer[Tenant]):
    namespaces = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Names; * is a wildcard."
    )
    members: Any = serializers.SlugRelatedField(
        slug_field="name", many=True, read_only=True, help_text="The namespaces that it has now."
    )
    report = ReportSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Tenant
        fields = ["cluster", *managing.FIELDS, "members", "report"]
        validators: list[Any] = []


class TenantChange(TenantSerializer):
    class Meta(TenantSerializer.Meta):
        extra_kwargs = {"name": {"required": False}}


class ByLabel(serializers.Serializer[Any]):
    label: Any = serializers.CharField(max_length=317, help_text="A namespace label's key, such as team.")


class TenantWeekQuery(serializers.Serializer[Any]):
    time_zone = serializers.CharField(default="UTC", help_text="Such as Europe/Berlin.")


class StatementQuery(serializers.Serializer[Any]):
    tenant = serializers.CharField(default="", help_text="Only this tenant's lines.")


class PresetQuery(serializers.Serializer[Any]):
    preset = serializers.ChoiceField(list(PRESETS), required=False, help_text="Instead of its history.")


class QuotaExportQuery(PresetQuery):
    namespace = serializers.CharField(required=False, help_text="By default, all of them.")


class Tenants(VisibleList[Tenant]):
    """The cluster's tenants, with what each requests, uses, wastes and costs."""

    queryset = Tenant.objects.all()
    serializer_class = TenantSerializer

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):
            return super().get_queryset()
        return reports.visible_tenants(self.user, self.cluster()).prefetch_related("cluster")

    @extend_schema(responses={201: TenantSerializer})
    def post(self, request: Request, cluster: str) -> Response:
        """Add a tenant."""
        tenant = managing.save(self.cluster("admin"), self.validated(TenantSerializer), by=self.user)
        return Response(TenantSerializer(tenant).data, status.HTTP_201_CREATED)


class TenantsByLabel(Endpoint):
    @extend_schema(request=ByLabel, responses={201: results_of(str)})
    def post(self, request: Request, cluster: str) -> Response:
        """Add a tenant for each value of a label on namespaces that have none, and list their names."""
        added = managing.add_by_label(self.cluster("admin"), self.validated(ByLabel)["label"], by=self.user)
        return Response({"results": [tenant.name for tenant in added], "next": None}, status.HTTP_201_CREATED)


class OneTenant(Endpoint):
    def tenant(self, audience: Audience = "tenant") -> Tenant:
        return reports.tenant_for(self.user, self.cluster(audience), self.kwargs["name"])


class TenantDetail(OneTenant):
    serializer_class = TenantSerializer

    def get(self, request: Request, cluster: str, name: str) -> Response:
        """One tenant."""
        return Response(TenantSerializer(self.tenant()).data)

    def patch(self, request: Request, cluster: str, name: str) -> Response:
        """Change the given fields."""
        tenant = self.tenant("admin")
        managing.save(tenant.cluster, self.validated(TenantChange), tenant, by=self.user)
        return Response(TenantSerializer(reports.tenant_for(self.user, tenant.cluster, tenant.name)).data)

    def delete(self, request: Request, cluster: str, name: str) -> Response:
        """Remove the tenant and its grants. Nothing in the cluster itself changes."""
        managing.remove(self.tenant("admin"), by=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class TenantWeek(OneTenant):
    @extend_schema(parameters=[TenantWeekQuery], responses={200: schema_of(UsualWeek)})
    def get(self, request: Request, cluster: str, name: str) -> Response:
        """The mean of each hour of the week over the last four weeks."""
        history = reports.history_of(self.tenant())
        return Response(usual_week(history, zone_of(self.validated(TenantWeekQuery)["time_zone"])))


class Forecast(OneTenant):
    @extend_schema(responses={200: schema_of(TenantForecast)})
    def get(self, request: Request, cluster: str, name: str) -> Response:
        """The days until each of its quotas is full, and the forecast of its requests together."""
        return Response(reports.forecast_of(self.tenant()))


class Statements(Endpoint):
    @extend_schema(operation_id="statements_list", responses={200: results_of(statements.MonthSummary)})
    def get(self, request: Request, cluster: str) -> Response:
        """The months that have a statement, the newest first."""
        return Response({"results": statements.months(self.user, self.cluster()), "next": None})


class StatementDetail(Endpoint):
    @extend_schema(parameters=[StatementQuery], responses={200: schema_of(statements.MonthlyStatement)})
    def get(self, request: Request, cluster: str, month: str) -> Response:
        """One month, written like 2027-01."""
        return Response(
            statements.statement_of(self.user, self.cluster(), month, **self.validated(StatementQuery))
        )

    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request, cluster: str, month: str) -> Response:
        """Work the month out again, with today's tenants and prices."""
        return accepted(statements.restate(self.cluster("admin"), month, by=self.user))


class StatementCsv(DownloadEndpoint):
    @extend_schema(parameters=[StatementQuery], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, cluster: str, month: str) -> HttpResponseBase:
        """A row for each namespace, and for reserved and idle room."""
        return statements.export(self.user, self.cluster(), month, **self.validated(StatementQuery))


class Quotas(Endpoint):
    @extend_schema(operation_id="quotas_list", responses={200: results_of(QuotaPlan)})
    def get(self, request: Request, cluster: str) -> Response:
        """Each namespace's quota, and the one generated from its history."""
        return Response({"results": quotas.plans(self.user, self.cluster()), "next": None})


class QuotaDetail(Endpoint):
    @extend_schema(parameters=[PresetQuery], responses={200: schema_of(QuotaPlan)})
    def get(self, request: Request, cluster: str, namespace: str) -> Response:
        """The ResourceQuota and LimitRange for one namespace."""
        return Response(quotas.plan_for(self.user, self.cluster(), namespace, **self.validated(PresetQuery)))


class QuotaExport(DownloadEndpoint):
    @extend_schema(parameters=[FORM_PARAMETER, QuotaExportQuery], responses=FILE_RESPONSES)
    def get(self, request: Request, cluster: str, form: str) -> HttpResponseBase:
        """Generated quotas as a patch for git, kubectl commands or CSV."""
        return quotas.export(self.user, self.cluster(), form, **self.validated(QuotaExportQuery))


_IN = "clusters/<str:cluster>"
urlpatterns = [
    path(f"{_IN}/tenants/", Tenants.as_view(), name="tenants"),
    path(f"{_IN}/tenants-by-label/", TenantsByLabel.as_view(), name="tenants-by-label"),
    path(f"{_IN}/tenants/<str:name>/", TenantDetail.as_view(), name="tenant"),
    path(f"{_IN}/tenants/<str:name>/week/", TenantWeek.as_view(), name="tenant-week"),
    path(f"{_IN}/tenants/<str:name>/forecast/", Forecast.as_view(), name="tenant-forecast"),
    path(f"{_IN}/statements/", Statements.as_view(), name="statements"),
    path(f"{_IN}/statements/<str:month>/", StatementDetail.as_view(), name="statement"),
    path(f"{_IN}/statements/<str:month>/csv/", StatementCsv.as_view(), name="statement-csv"),
    path(f"{_IN}/quotas/", Quotas.as_view(), name="quotas"),
    path(f"{_IN}/quotas/<str:namespace>/", QuotaDetail.as_view(), name="quota"),
    path(f"{_IN}/quotas/export/<str:form>/", QuotaExport.as_view(), name="quotas-export"),
]
