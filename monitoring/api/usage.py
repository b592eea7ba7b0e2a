"""Usage history, the usual week, and forecasts."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.prometheus import PrometheusSource, PrometheusTest
from monitoring.api.schema import schema_of
from monitoring.collecting.history import chart_data
from monitoring.collecting.trends import stored_trends, week_of
from monitoring.usage.over_time import UsageOverTime
from monitoring.usage.trends import Trends
from monitoring.usage.week import UsualWeek
from monitoring.web.series_access import series_for

MAX_DAYS = 430


class SeriesQuery(serializers.Serializer[Any]):
    pool = serializers.CharField(required=False)
    node = serializers.CharField(required=False)
    namespace = serializers.CharField(required=False)
    kind = serializers.CharField(required=False, help_text="With namespace and name: a workload.")
    name = serializers.CharField(required=False)
    container = serializers.CharField(required=False, help_text="One of the workload's, per replica.")


class HistoryQuery(SeriesQuery):
    days = serializers.IntegerField(default=7, min_value=1, max_value=MAX_DAYS)


class WeekQuery(SeriesQuery):
    time_zone = serializers.CharField(default="UTC", help_text="Such as Europe/Berlin.")


class History(Endpoint):
    @extend_schema(parameters=[HistoryQuery], responses={200: schema_of(UsageOverTime)})
    def get(self, request: Request, cluster: str) -> Response:
        """Hourly usage, requests and capacity of the cluster, or of the one thing in it that is named."""
        shown, query = self.cluster(), self.validated(HistoryQuery)
        days = query.pop("days")
        return Response(chart_data(shown, series_for(request, shown, **query), days))


class Week(Endpoint):
    @extend_schema(parameters=[WeekQuery], responses={200: schema_of(UsualWeek)})
    def get(self, request: Request, cluster: str) -> Response:
        """The mean of each hour of the week over the last four weeks."""
        shown, query = self.cluster(), self.validated(WeekQuery)
        time_zone = query.pop("time_zone")
        return Response(week_of(shown, series_for(request, shown, **query), time_zone))


class PoolTrends(Endpoint):
    @extend_schema(responses={200: schema_of(Trends)})
    def get(self, request: Request, cluster: str) -> Response:
        """Each pool's forecast, and the days until it is full. `at` is null until the first is computed."""
        return Response(stored_trends(self.cluster("cluster")))


urlpatterns = [
    path("clusters/<str:cluster>/history/", History.as_view(), name="history"),
    path("clusters/<str:cluster>/week/", Week.as_view(), name="week"),
    path("clusters/<str:cluster>/trends/", PoolTrends.as_view(), name="trends"),
    path("clusters/<str:cluster>/prometheus/", PrometheusSource.as_view(), name="prometheus"),
    path("clusters/<str:cluster>/prometheus/test/", PrometheusTest.as_view(), name="prometheus-test"),
]
