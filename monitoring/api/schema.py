"""How endpoints describe themselves in the OpenAPI document."""

from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers


class ErrorSerializer(serializers.Serializer[Any]):
    """Every error has this shape."""

    def get_fields(self) -> dict[str, "serializers.Field[Any, Any, Any, Any]"]:
        messages = serializers.ListField(child=serializers.CharField())
        return {
            "detail": serializers.CharField(),
            "fields": serializers.DictField(child=messages, required=False),
        }


class Schema(AutoSchema):
    def _get_response_bodies(self, direction: Any = "response") -> Any:
        refusal = self._get_response_for_code(ErrorSerializer, "4XX", direction=direction)
        return super()._get_response_bodies(direction) | {"4XX": refusal | {"description": "Refused."}}


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "monitoring.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def schema_of(shape: Any) -> dict[str, Any]:
    """The JSON schema of a msgspec struct, dataclass or other type that doesn't contain itself."""
    (root,), components = msgspec.json.schema_components([shape], ref_template="{name}")

    def inlined(node: Any) -> Any:
        if isinstance(node, list):
            return [inlined(item) for item in node]
        if not isinstance(node, dict):
            return node
        named = inlined(components[node["$ref"]]) if "$ref" in node else {}
        return named | {
            key: inlined(value) for key, value in node.items() if key not in ("$ref", "discriminator")
        }

    return dict(inlined(root))


def results_of(shape: Any) -> dict[str, Any]:
    """The schema of a short list that always fits one page."""
    properties = {"results": {"type": "array", "items": schema_of(shape)}, "next": {"type": "null"}}
    return {"type": "object", "properties": properties, "required": list(properties)}
