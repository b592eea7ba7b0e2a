"""Adding, changing and removing clusters. Credentials go in and never come out."""

import math
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint, VisibleList
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.collecting import clusters, importing
from monitoring.collecting.replanning import replan
from monitoring.errors import InputError
from monitoring.models import Cluster
from monitoring.sources import connection as connections
from monitoring.web.access import site_admin

SETTABLE = ["poll_minutes", "usd_per_core_hour", "usd_per_gib_hour", "usd_per_gpu_hour"]


class ClusterSerializer(serializers.ModelSerializer[Cluster]):
    stale = serializers.BooleanField(source="is_stale", read_only=True, help_text="Two polls are overdue.")
    failing = serializers.SerializerMethodField(help_text="The last poll failed; `polls/` has the error.")

    class Meta:
        model = Cluster
        fields = [
            *("name", "origin", "version", "created_at", "polled_at", "observed_at", "sampled_at"),
            *("stale", "failing", *SETTABLE),
        ]
        read_only_fields = ["name"]

    def get_failing(self, cluster: Cluster) -> bool:
        return bool(cluster.error)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if any(math.isnan(value) for value in attrs.values() if isinstance(value, float)):
            raise serializers.ValidationError("A rate must be a number.")
        return attrs


class CredentialsSerializer(serializers.Serializer[Any]):
    """Either `server` and `token`, or `kubeconfig`."""

    server = serializers.CharField(required=False)
    token = serializers.CharField(required=False)
    ca = serializers.CharField(default="", allow_blank=True, help_text="PEM, or PEM in base64.")
    kubeconfig = serializers.CharField(
        required=False, trim_whitespace=False, help_text="The file's text, with inline credentials."
    )
    namespaces = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="For credentials that may read only these."
    )

    def get_fields(self) -> dict[str, "serializers.Field[Any, Any, Any, Any]"]:
        # Declared here because a serializer has a `context` of its own.
        context = serializers.CharField(
            default="", allow_blank=True, help_text="By default, the current one."
        )
        return super().get_fields() | {"context": context}


class NewClusterSerializer(CredentialsSerializer):
    name = serializers.CharField(max_length=63)


@extend_schema_field({"type": "string", "format": "binary"})
class UploadField(serializers.FileField):
    pass


class ImportSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=63)
    files = serializers.ListField(child=UploadField(), allow_empty=False)


def _connection(given: dict[str, Any]) -> connections.Connection:
    match sorted(given.keys() & {"kubeconfig", "server", "token"}):
        case ["kubeconfig"]:
            connection = connections.from_uploaded_kubeconfig(given["kubeconfig"].encode(), given["context"])
        case ["server", "token"]:
            connection = connections.from_token(given["server"], given["token"], given["ca"])
        case _:
            raise InputError("Give either `server` and `token`, or `kubeconfig`.")
    return connection.limited_to(given["namespaces"])


class ClusterList(VisibleList[Cluster]):
    """The clusters in which you have a grant."""

    queryset = Cluster.objects.all()
    serializer_class = ClusterSerializer
    cluster_lookup = "name"

    @extend_schema(request=NewClusterSerializer, responses={201: ClusterSerializer})
    def post(self, request: Request) -> Response:
        """Add a live cluster, and queue its first poll."""
        admin, given = site_admin(request), self.validated(NewClusterSerializer)
        cluster = clusters.add(given["name"], _connection(given), by=admin)
        return Response(ClusterSerializer(cluster).data, status.HTTP_201_CREATED)


class ClusterDetail(Endpoint):
    serializer_class = ClusterSerializer

    def get(self, request: Request, cluster: str) -> Response:
        """One cluster."""
        return Response(ClusterSerializer(self.cluster()).data)

    def patch(self, request: Request, cluster: str) -> Response:
        """Change the poll interval or the rates."""
        changed = self.cluster("admin")
        changes = self.validated(ClusterSerializer)
        Cluster.objects.filter(pk=changed.pk).update(**changes)
        replan(changed)
        return self.get(request, cluster)

    def delete(self, request: Request, cluster: str) -> Response:
        """Forget the cluster and its history. Nothing in the cluster itself changes."""
        clusters.remove(self.cluster("admin"))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Credentials(Endpoint):
    @extend_schema(request=CredentialsSerializer, responses={204: None})
    def put(self, request: Request, cluster: str) -> Response:
        """Replace the credentials, and poll with the new ones."""
        changed = self.cluster("admin")
        clusters.reconnect(changed, _connection(self.validated(CredentialsSerializer)), by=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ConnectionTest(Endpoint):
    @extend_schema(request=CredentialsSerializer, responses=ACCEPTED)
    def post(self, request: Request, cluster: str | None = None) -> Response:
        """Try credentials without keeping them. The job's result names each missing permission."""
        if cluster:
            self.cluster("admin")
        else:
            site_admin(request)
        connection = _connection(self.validated(CredentialsSerializer))
        return accepted(clusters.start_connection_test(connection, by=self.user))


class Import(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=ImportSerializer, responses=ACCEPTED)
    def post(self, request: Request) -> Response:
        """Store a dump as a cluster. The same name again replaces its state and keeps its history."""
        admin = site_admin(request)
        importing.check_upload_size(int(request.headers.get("Content-Length") or 0))
        given = self.validated(ImportSerializer)
        uploads = [(file.name, file.read()) for file in given["files"]]
        return accepted(importing.start_import(given["name"], uploads, by=admin))
