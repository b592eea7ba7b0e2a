"""Price lists, and size presets: the site's inputs to right-scaling."""

from datetime import datetime
from typing import Any

import msgspec
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.clusters import UploadField
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import results_of, schema_of
from monitoring.models import User
from monitoring.web.access import site_admin
from recommendations.api.bodies import body, listed
from recommendations.models import PriceList
from recommendations.pricing import lists
from recommendations.rightscaling import presets


class ListSummary(msgspec.Struct):
    name: str
    source: str  # the URL without its query, for site admins; empty for an upload
    refresh_hours: int
    types: int | None
    regions: list[str]
    read_at: datetime | None
    tried_at: datetime | None
    error: str


class Choice(msgspec.Struct, forbid_unknown_fields=True):
    price_list: str | None


class SizesBody(msgspec.Struct, forbid_unknown_fields=True):
    sizes: presets.Sizes


class FileSerializer(serializers.Serializer[Any]):
    file = UploadField()


def _summary(row: PriceList, user: User) -> ListSummary:
    fields = {name: getattr(row, name) for name in ListSummary.__struct_fields__}
    return ListSummary(**fields if user.is_superuser else fields | {"source": ""})


class PriceLists(Endpoint):
    @extend_schema(operation_id="price_lists_list", responses={200: results_of(ListSummary)})
    def get(self, request: Request) -> Response:
        """The stored price lists, with the date of each one's prices."""
        return listed([_summary(row, self.user) for row in lists.visible_lists(self.user)])


class PriceListDetail(Endpoint):
    @extend_schema(responses={200: schema_of(ListSummary)})
    def get(self, request: Request, name: str) -> Response:
        """One price list."""
        return Response(_summary(get_object_or_404(lists.visible_lists(self.user), name=name), self.user))

    @extend_schema(request=body(lists.Origin), responses=ACCEPTED)
    def put(self, request: Request, name: str) -> Response:
        """Add a list from a preset or a URL, or give it another origin. It is downloaded now."""
        admin = site_admin(request)
        return accepted(lists.subscribe(name, msgspec.convert(request.data, lists.Origin), admin))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Its clusters go back to estimates."""
        lists.remove(get_object_or_404(lists.visible_lists(site_admin(request)), name=name))
        return Response(status=status.HTTP_204_NO_CONTENT)


class PriceListFile(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=FileSerializer, responses={200: schema_of(ListSummary)})
    def post(self, request: Request, name: str) -> Response:
        """Add or replace a list with a CSV file."""
        admin, file = site_admin(request), self.validated(FileSerializer)["file"]
        return Response(_summary(lists.upload(name, file, file.name), admin))


class PriceListRefresh(Endpoint):
    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request, name: str) -> Response:
        """Download it again now."""
        admin = site_admin(request)
        return accepted(lists.refresh(get_object_or_404(lists.visible_lists(admin), name=name), admin))


class ClusterPriceList(Endpoint):
    @extend_schema(responses={200: schema_of(Choice)})
    def get(self, request: Request, cluster: str) -> Response:
        """The list that prices this cluster's nodes. Null means estimates from its rates."""
        chosen = lists.list_of(self.cluster("cluster"))
        return Response(Choice(chosen.name if chosen else None))

    @extend_schema(request=body(Choice), responses={200: schema_of(Choice)})
    def put(self, request: Request, cluster: str) -> Response:
        """Choose it, and plan again."""
        shown, name = self.cluster("admin"), msgspec.convert(request.data, Choice).price_list
        lists.choose(shown, lists.named_list(name) if name else None)
        return self.get(request, cluster)


class SizePresets(Endpoint):
    @extend_schema(responses={200: results_of(presets.Preset)})
    def get(self, request: Request) -> Response:
        """What small, medium and large mean for each service."""
        return listed(presets.visible_presets(self.user))


class SizePresetDetail(Endpoint):
    @extend_schema(request=body(SizesBody), responses={200: schema_of(presets.Preset)})
    def put(self, request: Request, service: str) -> Response:
        """Add or replace a service's sizes."""
        site_admin(request)
        return Response(presets.save_preset(service, msgspec.convert(request.data, SizesBody).sizes))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, service: str) -> Response:
        """Experiments and scenarios that used it keep their sizes."""
        site_admin(request)
        if not presets.remove_preset(service):
            raise NotFound("There is no such preset.")
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("price-lists/", PriceLists.as_view(), name="price-lists"),
    path("price-lists/<str:name>/", PriceListDetail.as_view(), name="price-list"),
    path("price-lists/<str:name>/file/", PriceListFile.as_view(), name="price-list-file"),
    path("price-lists/<str:name>/refresh/", PriceListRefresh.as_view(), name="price-list-refresh"),
    path("clusters/<str:cluster>/prices/", ClusterPriceList.as_view(), name="cluster-prices"),
    path("size-presets/", SizePresets.as_view(), name="size-presets"),
    path("size-presets/<str:service>/", SizePresetDetail.as_view(), name="size-preset"),
]
