"""Scheduled jobs: their load, and staggered schedules."""

import msgspec
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import schema_of
from recommendations.api.downloads import FILE_RESPONSES, FORM_PARAMETER, DownloadEndpoint
from recommendations.planners.stagger.check import CHECK
from recommendations.planners.stagger.plan import PileUpSettings, StaggerPlan
from recommendations.schedules.plans import export, replan, stored_plan


class Schedules(Endpoint):
    @extend_schema(responses={200: schema_of(StaggerPlan)})
    def get(self, request: Request, cluster: str) -> Response:
        """Every CronJob with its staggered schedule, and the load before and after."""
        return Response(stored_plan(self.user, self.cluster("cluster")))

    @extend_schema(request={"application/json": schema_of(PileUpSettings)}, responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Change the given settings, such as `max_delay_minutes`, and plan again."""
        shown = self.cluster("admin")
        values = msgspec.to_builtins(shown.settings_of(CHECK)) | dict(request.data)
        return accepted(replan(shown, msgspec.convert(values, PileUpSettings), by=self.user))


class SchedulesExport(DownloadEndpoint):
    @extend_schema(parameters=[FORM_PARAMETER], responses=FILE_RESPONSES)
    def get(self, request: Request, cluster: str, form: str) -> HttpResponseBase:
        """The staggered schedules as a patch for git, kubectl commands or CSV."""
        return export(self.user, self.cluster("cluster"), form)


urlpatterns = [
    path("clusters/<str:cluster>/schedules/", Schedules.as_view(), name="schedules"),
    path(
        "clusters/<str:cluster>/schedules/export/<str:form>/",
        SchedulesExport.as_view(),
        name="schedules-export",
    ),
]
