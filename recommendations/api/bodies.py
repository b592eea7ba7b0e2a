"""Requests and answers that are msgspec types."""

from collections.abc import Sequence
from typing import Any

from rest_framework.response import Response

from monitoring.api.schema import schema_of


def body(shape: object) -> dict[str, Any]:
    return {"application/json": schema_of(shape)}


def listed(results: Sequence[object]) -> Response:
    """As `schema.results_of` describes it."""
    return Response({"results": results, "next": None})
