"""Requests for one operation of the OpenAPI document: good ones, schemathesis's, and awkward ones."""

import json
import re
from dataclasses import dataclass, field, replace

from django.core.serializers.json import DjangoJSONEncoder
from django.urls import resolve
from schemathesis import GenerationMode

from tests.access import CLUSTER
from tests.access.world import ROWS

# What a schema allows but a database, a date or a float can't hold.
AWKWARD = {
    "string": ["\0", "9" * 40, "nan", "1e999", "é😀/(", "9999-12-31T23:59:59-23:00", "x" * 5000],
    "integer": [-(10**40), 0, 2**31, 10**40],
    "number": [-1e308, 0, 1e-320, 1e308, "nan"],
}


@dataclass(frozen=True)
class Call:
    path_parameters: dict
    query: dict = field(default_factory=dict)
    body: object = None


def good_calls(operation, world):
    """From the URL table, so they name things that exist."""
    name = resolve(re.sub(r"\{\w+\}", "1", operation.path)).view_name
    rows = [row for row in ROWS if row.name == name]
    assert rows, f"{name} is not in the URL table"
    for row in [row for row in rows if row.method == operation.method] or rows[:1]:
        kwargs, data = (given(world) if callable(given) else given for given in (row.kwargs, row.data))
        known = {"cluster": CLUSTER, "id": kwargs.get("pk")} | kwargs
        path = {each.name: known[each.name] for each in operation.path_parameters}
        data = json.loads(json.dumps(data if row.method == operation.method else {}, cls=DjangoJSONEncoder))
        yield Call(path, query=data) if operation.method == "get" else Call(path, body=data)


def generated_calls(operation, good):
    """Schemathesis's boundary and invalid values, laid over a good call so that they get past its checks."""
    schema = operation.schema
    for case in schema.iter_coverage_cases(
        operation, generation_modes=list(GenerationMode), generation_config=schema.config.generation
    ):
        place = case.meta.phase.data.parameter_location
        if case.method.lower() == operation.method and place != "header":
            yield laid_over(good, case, own_path=place == "path")


def laid_over(good, case, *, own_path=False):
    body = case.body if case.media_type == "application/json" else good.body
    if isinstance(body, dict) and body.get("action") == good.body.get("action"):
        body = good.body | body
    return Call(case.path_parameters if own_path else good.path_parameters, good.query | case.query, body)


def awkward_calls(operation, good, document):
    """One thing at a time is wrong, so that no error hides another."""
    for parameter in operation.definition.raw.get("parameters", []):
        place = "query" if parameter["in"] == "query" else "path_parameters"
        for value in _awkward(parameter["schema"], None, document):
            yield replace(good, **{place: getattr(good, place) | {parameter["name"]: value}})
    content = operation.definition.raw.get("requestBody", {}).get("content", {})
    for body in _awkward(content.get("application/json", {}).get("schema", {}), good.body, document):
        yield replace(good, body=body)


def _awkward(schema, good, document):
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    for option in schema.get("anyOf", []) + schema.get("oneOf", []):
        tag = option.get("properties", {}).get("action", {}).get("enum")
        if not tag or good["action"] in tag:
            yield from _awkward(option, good, document)
    types = schema.get("type", [])
    for kind in [] if "enum" in schema else [types] if isinstance(types, str) else types:
        yield from AWKWARD.get(kind, [])
    if "items" in schema:
        yield from ([value] for value in _awkward(schema["items"], None, document))
    good = good if isinstance(good, dict) else {}
    members = schema.get("properties", {})
    if isinstance(others := schema.get("additionalProperties"), dict):
        name = next(iter(good), "a")
        members = members | {name: others}
        yield from ({text: good.get(name, "a")} for text in AWKWARD["string"])
    for name, member in members.items():
        yield from (good | {name: value} for value in _awkward(member, good.get(name), document))
