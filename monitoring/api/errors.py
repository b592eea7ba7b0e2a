"""Every error is `{"detail": "..."}`. Invalid input adds `fields`, with the messages for each."""

from collections.abc import Iterator
from typing import Any

import msgspec
from django.core import exceptions as django_errors
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.defaults import page_not_found
from rest_framework import exceptions, serializers, status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from monitoring.errors import ExplainedError


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, django_errors.ValidationError):
        error = exceptions.ValidationError(serializers.as_serializer_error(error))
    if isinstance(error, ExplainedError | msgspec.ValidationError | django_errors.SuspiciousOperation):
        error = exceptions.ParseError(str(error))
    if isinstance(error, exceptions.ValidationError):
        return Response(_invalid(error), status.HTTP_400_BAD_REQUEST)
    return exception_handler(error, context)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 404 handler: a script that mistypes a path gets JSON too."""
    if not request.path.startswith("/api/"):
        return page_not_found(request, exception)
    return JsonResponse({"detail": f"No such endpoint. {reverse('api:docs')} lists them."}, status=404)


def _invalid(error: exceptions.ValidationError) -> dict[str, object]:
    fields: dict[str, list[str]] = {}
    lines = []
    for field, message in _messages(error.detail, ()):
        if field:
            fields.setdefault(field, []).append(message)
        lines.append(f"{field}: {message}" if field else message)
    return {"detail": " ".join(lines), "fields": fields}


def _messages(detail: object, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, nested in detail.items():
            yield from _messages(
                nested, path if key in ("non_field_errors", "__all__") else (*path, str(key))
            )
    elif isinstance(detail, list):
        for nested in detail:
            yield from _messages(nested, path)
    else:
        yield ".".join(path), str(detail)
