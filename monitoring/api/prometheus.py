"""A cluster's Prometheus."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import schema_of
from monitoring.collecting import prometheus
from monitoring.sources.prometheus.config import checked


def _optional(help_text: str, **options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text, **options)


class PrometheusSerializer(serializers.Serializer[Any]):
    url = serializers.CharField(max_length=2000)
    token = _optional("A bearer token.")
    username = _optional("For basic authentication.")
    password = _optional("For basic authentication.", trim_whitespace=False)
    ca = _optional("PEM, or PEM in base64.")
    headers = serializers.DictField(child=serializers.CharField(), required=False)
    cluster_label = _optional("On a store that holds several clusters, the label that tells them apart.")
    cluster_value = _optional("This cluster's value of that label.")


class PrometheusSource(Endpoint):
    @extend_schema(responses={200: schema_of(prometheus.PrometheusStatus)})
    def get(self, request: Request, cluster: str) -> Response:
        """The configuration without its secrets, and how far history has been read."""
        if (found := prometheus.status(self.cluster("admin"))) is None:
            raise NotFound("This cluster has no Prometheus.")
        return Response(found)

    @extend_schema(request=PrometheusSerializer, responses=ACCEPTED)
    def put(self, request: Request, cluster: str) -> Response:
        """Replace the whole configuration. The job back-fills 14 days."""
        shown = self.cluster("admin")
        return accepted(
            prometheus.connect(shown, checked(**self.validated(PrometheusSerializer)), by=self.user)
        )

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str) -> Response:
        """Stop reading it. The history that it gave stays."""
        prometheus.disconnect(self.cluster("admin"))
        return Response(status=status.HTTP_204_NO_CONTENT)


class PrometheusTest(Endpoint):
    @extend_schema(request=PrometheusSerializer, responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Try a configuration without saving it. The job's result counts the series of each metric used."""
        shown = self.cluster("admin")
        return accepted(
            prometheus.start_test(shown, checked(**self.validated(PrometheusSerializer)), by=self.user)
        )
