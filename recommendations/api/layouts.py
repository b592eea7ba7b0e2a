"""Placement plans and partitions: the text, what the last poll made of it, and the generated files."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from django.http import HttpResponse
from django.urls import include, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import schema_of
from monitoring.errors import InputError
from recommendations.api.bodies import body
from recommendations.api.downloads import DownloadEndpoint
from recommendations.api.scheduling import latest
from recommendations.layouts import store
from recommendations.planners.partitions.report import PartitionReport
from recommendations.planners.placement.report import Review
from recommendations.scheduling import answers
from recommendations.scheduling.answers import Dated


class Text(msgspec.Struct, forbid_unknown_fields=True):
    text: Annotated[str, msgspec.Meta(description="YAML or JSON.")]


class Submission(Text):
    manifests: Annotated[
        str | None,
        msgspec.Meta(
            description="For a placement plan: workloads as in git. Null keeps the last, and '' none."
        ),
    ] = None


class Saved(Text):
    updated_at: datetime


class Placement(Endpoint):
    @extend_schema(responses={200: schema_of(Dated[Review])})
    def get(self, request: Request, cluster: str) -> Response:
        """The topology, the lint, the preview, and a plan drafted from the cluster."""
        return latest(answers.hourly(self.user, self.cluster("cluster"), "placement", Review))


class Partitions(Endpoint):
    @extend_schema(responses={200: schema_of(Dated[PartitionReport])})
    def get(self, request: Request, cluster: str) -> Response:
        """Share, used, lent and borrowed, and whom the owners' return would preempt."""
        return latest(answers.hourly(self.user, self.cluster("cluster"), "partitions", PartitionReport))


class LayoutText(Endpoint):
    @extend_schema(responses={200: schema_of(Saved)})
    def get(self, request: Request, cluster: str, kind: str) -> Response:
        """The text as it was saved."""
        if layout := store.layout_of(self.user, self.cluster("cluster"), kind):
            return Response(Saved(layout.text, layout.updated_at))
        raise NotFound("Nothing is saved for this cluster.")

    @extend_schema(request=body(Submission), responses={200: schema_of(Saved)})
    def put(self, request: Request, cluster: str, kind: str) -> Response:
        """Save it, and check the cluster against it. The cluster itself is not changed."""
        shown, given = self.cluster("admin"), msgspec.convert(request.data, Submission)
        if given.manifests and kind != "placement":
            raise InputError("Only a placement plan takes manifests.")
        store.save(shown, kind, given.text, self.user, given.manifests)
        return self.get(request, cluster, kind)

    @extend_schema(request=body(Text), responses=ACCEPTED)
    def post(self, request: Request, cluster: str, kind: str) -> Response:
        """Try a text without saving it."""
        shown = self.cluster("cluster")
        return accepted(store.ask_trial(shown, kind, msgspec.convert(request.data, Text).text, self.user))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, cluster: str, kind: str) -> Response:
        """Forget it."""
        store.remove(self.cluster("admin"), kind, self.user)
        return Response(status=204)


class LayoutFiles(DownloadEndpoint):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, cluster: str, kind: str) -> HttpResponse:
        """The generated files, as a zip archive."""
        return store.archive_response(self.user, self.cluster("cluster"), kind)


of_cluster: list[Any] = [
    path("placement/", Placement.as_view(), name="placement"),
    path("partitions/", Partitions.as_view(), name="partitions"),
]
for kind in ("placement", "partitions"):
    of_cluster += [
        path(f"{kind}/plan/", LayoutText.as_view(), {"kind": kind}, name=f"{kind}-plan"),
        path(f"{kind}/files/", LayoutFiles.as_view(), {"kind": kind}, name=f"{kind}-files"),
    ]
urlpatterns = [path("clusters/<str:cluster>/", include(of_cluster))]
