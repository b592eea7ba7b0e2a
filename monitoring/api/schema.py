"""How endpoints describe themselves in the OpenAPI document."""

from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema


class Error(msgspec.Struct):
    detail: str
    fields: dict[str, list[str]] = {}


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            content = {"application/json": {"schema": schema_of(Error)}}
            operation["responses"]["4XX"] = {"description": "Refused.", "content": content}
        return operation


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
        if (places := node.get("prefixItems")) and places.count(places[0]) == len(places):
            # The same meaning, in the form that client generators and testing tools understand.
            node = {key: value for key, value in node.items() if key != "prefixItems"} | {"items": places[0]}
        named = inlined(components[node["$ref"]]) if "$ref" in node else {}
        return named | {
            key: inlined(value) for key, value in node.items() if key not in ("$ref", "discriminator")
        }

    return dict(inlined(root))


def results_of(shape: Any) -> dict[str, Any]:
    """The schema of a short list that always fits one page."""
    properties = {"results": {"type": "array", "items": schema_of(shape)}, "next": {"type": "null"}}
    return {"type": "object", "properties": properties, "required": list(properties)}
