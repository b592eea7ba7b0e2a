"""Runtimes, and the JupyterHub that knows when its notebooks were last used."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.db.models import F
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint, RowSerializer, VisibleList
from monitoring.api.schema import schema_of
from monitoring.collecting import hub
from monitoring.filters import RuntimeFilter
from monitoring.models import Runtime
from monitoring.sources.jupyterhub import Hub
from monitoring.web.idle import IdleSummary, idle_summary


class RuntimeSerializer(RowSerializer[Runtime]):
    pods = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Runtime
        exclude = ["activity"]


@dataclass(frozen=True)
class HubStatus:
    url: str | None = None
    namespace: str = ""
    read_at: datetime | None = None
    error: str = ""


class RuntimeList(VisibleList[Runtime]):
    """Running notebooks, RStudio sessions and Spark applications, the longest idle first."""

    queryset = Runtime.objects.defer("activity").order_by(F("idle_seconds").desc(nulls_last=True))
    serializer_class = RuntimeSerializer
    filterset_class = RuntimeFilter


class IdleTotals(Endpoint):
    @extend_schema(responses={200: schema_of(IdleSummary)})
    def get(self, request: Request, cluster: str) -> Response:
        """How many runtimes have long been idle, and what they hold."""
        return Response(idle_summary(self.user, self.cluster()))


class JupyterHub(Endpoint):
    @extend_schema(responses={200: schema_of(HubStatus)})
    def get(self, request: Request, cluster: str) -> Response:
        """The hub's address, or null without one, and how its last reading went."""
        source = self.cluster("admin").sources.filter(kind=hub.KIND).first()
        if source is None:
            return Response(HubStatus())
        connected = source.config(Hub)
        return Response(HubStatus(connected.url, connected.namespace, source.read_at, source.error))

    @extend_schema(request={"application/json": schema_of(Hub)}, responses={200: schema_of(HubStatus)})
    def put(self, request: Request, cluster: str) -> Response:
        """Connect a hub. The next usage sample reads it."""
        hub.connect(self.cluster("admin"), msgspec.convert(request.data, Hub))
        return self.get(request, cluster)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str) -> Response:
        """Forget the hub. Its notebooks are then judged by their usage alone."""
        hub.disconnect(self.cluster("admin"))
        return Response(status=status.HTTP_204_NO_CONTENT)
