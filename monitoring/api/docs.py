"""The OpenAPI document, and Swagger UI served from this site."""

from functools import cache
from typing import Any

from django.contrib.auth.views import redirect_to_login
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint


@cache
def _document() -> Any:
    return SchemaGenerator().get_schema(public=True)


class OpenApiDocument(Endpoint):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return Response(_document())


class SwaggerPage(SpectacularSwaggerSplitView):
    url_name = "api:schema"
    title = "REST API"
    template_name = "pages/api.html"
    permission_classes = [IsAuthenticated]
    authentication_classes = Endpoint.authentication_classes

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, NotAuthenticated | AuthenticationFailed):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(exc)
