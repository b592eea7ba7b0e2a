"""Right-sizing: totals, one container's evidence, exports and profiles."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import results_of, schema_of
from monitoring.usage.over_time import UsageOverTime
from recommendations.api.downloads import FILE_RESPONSES, FORM_PARAMETER, DownloadEndpoint
from recommendations.planners.rightsize.advice import Advice
from recommendations.planners.rightsize.profiles import PROFILES
from recommendations.rightsizing.exports import export
from recommendations.rightsizing.profiles import NamespaceProfile, choose_profile, visible_profiles
from recommendations.rightsizing.reading import Totals, totals_of, usage_behind, visible_advice

_EXPORT_PARAMETERS = [
    FORM_PARAMETER,
    OpenApiParameter(
        "lower_limits", bool, description="Also lower memory limits, where true peaks allow it."
    ),
    OpenApiParameter("id", int, description="Only this recommendation."),
    *(OpenApiParameter(name, str) for name in ("namespace", "kind", "name", "status", "q")),
]


@dataclass(frozen=True)
class AdviceWithUsage:
    advice: Advice
    usage: UsageOverTime


class ProfileChoice(serializers.Serializer[Any]):
    profile = serializers.ChoiceField(list(PROFILES))


class RightSizingTotals(Endpoint):
    @extend_schema(operation_id="clusters_rightsizing_totals", responses={200: schema_of(Totals)})
    def get(self, request: Request, cluster: str) -> Response:
        """How many containers should be resized, and what that frees and takes."""
        return Response(totals_of(visible_advice(self.user, self.cluster())))


class RightSizingDetail(Endpoint):
    @extend_schema(responses={200: schema_of(AdviceWithUsage)})
    def get(self, request: Request, cluster: str, pk: int) -> Response:
        """One container's advice, with the hourly usage behind it."""
        shown = self.cluster()
        advice = get_object_or_404(visible_advice(self.user, shown), pk=pk).read(Advice)
        return Response(AdviceWithUsage(advice, usage_behind(shown, advice)))


class RightSizingExport(DownloadEndpoint):
    @extend_schema(parameters=_EXPORT_PARAMETERS, responses=FILE_RESPONSES)
    def get(self, request: Request, cluster: str, form: str) -> HttpResponseBase:
        """The advice as a patch for git, kubectl commands or CSV."""
        return export(self.user, self.cluster(), form, request.query_params)


class ProfileList(Endpoint):
    @extend_schema(responses={200: results_of(NamespaceProfile)})
    def get(self, request: Request, cluster: str) -> Response:
        """Each namespace's profile."""
        return Response({"results": visible_profiles(self.user, self.cluster()), "next": None})


class ProfileOfNamespace(Endpoint):
    @extend_schema(request=ProfileChoice, responses=ACCEPTED)
    def put(self, request: Request, cluster: str, namespace: str) -> Response:
        """Choose a namespace's profile, and plan again."""
        shown = self.cluster("admin")
        return accepted(
            choose_profile(shown, namespace, self.validated(ProfileChoice)["profile"], by=self.user)
        )


_BASE = "clusters/<str:cluster>/rightsizing/"
urlpatterns = [
    path(_BASE, RightSizingTotals.as_view(), name="rightsizing"),
    path(_BASE + "<int:pk>/", RightSizingDetail.as_view(), name="rightsizing-advice"),
    path(_BASE + "export/<str:form>/", RightSizingExport.as_view(), name="rightsizing-export"),
    path(_BASE + "profiles/", ProfileList.as_view(), name="rightsizing-profiles"),
    path(_BASE + "profiles/<str:namespace>/", ProfileOfNamespace.as_view(), name="rightsizing-profile"),
]
