"""What every list takes: `cluster`, `ordering`, `page` and `page_size`."""

from typing import TYPE_CHECKING, Any

from django.db.models import F, QuerySet
from drf_spectacular.plumbing import build_parameter_type
from rest_framework.exceptions import ValidationError
from rest_framework.filters import BaseFilterBackend
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request

from monitoring.web.paging import IdsFirstPaginator

if TYPE_CHECKING:
    from rest_framework.views import APIView


class Pages(PageNumberPagination):
    django_paginator_class = IdsFirstPaginator
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        # The inherited one says `nullable`, which OpenAPI 3.1 no longer has.
        link = {"type": ["string", "null"], "format": "uri"}
        properties = {"count": {"type": "integer"}, "next": link, "previous": link, "results": schema}
        return {"type": "object", "properties": properties, "required": list(properties)}


def _text_parameter(name: str, description: str) -> list[Any]:
    return [build_parameter_type(name, {"type": "string"}, "query", description=description)]


class ClusterFilter(BaseFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        name = request.query_params.get("cluster")
        return queryset.filter(**{view.cluster_lookup: name}) if name else queryset

    def get_schema_operation_parameters(self, view: "APIView") -> list[Any]:
        return _text_parameter("cluster", "Only this cluster, by name.")


class Ordering(BaseFilterBackend):
    """Unknown values sort last on both databases, and ties by id, so that pages never overlap."""

    def filter_queryset(self, request: Request, queryset: QuerySet[Any], view: Any) -> QuerySet[Any]:
        terms = [term.strip() for term in request.query_params.get("ordering", "").split(",") if term.strip()]
        if not terms:
            return queryset.order_by(*(queryset.query.order_by or queryset.model._meta.ordering), "pk")
        columns = self._sortable(queryset, view)
        order = []
        for term in terms:
            if (column := columns.get(term.removeprefix("-"))) is None:
                raise ValidationError({"ordering": f"Choose from {', '.join(columns)}."})
            direction = F(column).desc if term.startswith("-") else F(column).asc
            order.append(direction(nulls_last=True))
        return queryset.order_by(*order, "pk")

    def _sortable(self, queryset: QuerySet[Any], view: Any) -> dict[str, str]:
        stored = {field.name for field in queryset.model._meta.concrete_fields} | set(
            queryset.query.annotations
        )
        shown = view.get_serializer().fields.items()
        return {
            name: field.source for name, field in shown if field.source in stored and not field.write_only
        }

    def get_schema_operation_parameters(self, view: "APIView") -> list[Any]:
        return _text_parameter(
            "ordering", "Fields to sort by, separated by commas; a leading - reverses one."
        )
