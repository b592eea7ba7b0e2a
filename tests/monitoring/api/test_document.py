"""The OpenAPI document is clean and true, and no operation in it fails on bad input."""

import json
import re

import jsonschema
import pytest
from django.core.management import call_command
from django.db import transaction

from monitoring.models import Finding, Job

HUGE = "9" * 40
AWKWARD_TEXT = [
    "\0",
    HUGE,
    f"-{HUGE}",
    "1e999",
    "nan",
    "inf",
    "é😀",
    "9999-12-31T23:59:59-23:00",
    "x" * 5000,
    "-",
]
AWKWARD_VALUES = [*AWKWARD_TEXT, int(HUGE), -1, 1e308, None, True, [], [[]], [None], {}, {"a": 1}]
BROKEN_BODIES = [b"{", b"[]", b"null", b"\xff", b'{"a": NaN}', b'{"a": "\\ud800"}', b'{"a":' + b"[" * 100_000]
# One implementation serves these for every endpoint, so elsewhere one awkward value is enough.
SHARED_PARAMETERS = {"cluster", "page", "page_size", "ordering", "q"}
TRIED_IN_FULL = {"/api/v1/nodes/", "/api/v1/clusters/{cluster}/"}


@pytest.fixture
def document(api):
    return api.get("schema/").json()


def operations(document):
    for template, methods in document["paths"].items():
        for method, operation in methods.items():
            yield template, method, operation


def filled(template, **given):
    row = (Job if "/jobs/" in template else Finding).objects.first()
    values = {"cluster": "prod", "check": "limit-ratio", "id": row.pk} | given
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], "1")), template)


def body_fields(document, operation):
    schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    return schema.get("properties", {})


def awkward_requests(document, template, operation):
    """Each is a path, a query and a body. One thing at a time is wrong, so that no error hides another."""
    path = filled(template)
    for parameter in operation.get("parameters", []):
        is_repeat = parameter["name"] in SHARED_PARAMETERS and template not in TRIED_IN_FULL
        for text in AWKWARD_TEXT[:1] if is_repeat else AWKWARD_TEXT:
            if parameter["in"] == "query":
                yield path, {parameter["name"]: text}, b""
            else:
                yield filled(template, **{parameter["name"]: text.replace("\0", "%00")}), {}, b""
    if "requestBody" in operation:
        yield from ((path, {}, body) for body in BROKEN_BODIES)
        plausible = {
            "name": "x",
            "server": "https://127.0.0.1:1",
            "token": "t",
            "reason": "r",
            "until": "2000-01-01",
        }
        fields = body_fields(document, operation)
        rest = {name: value for name, value in plausible.items() if name in fields}
        for name in fields or ["enabled"]:
            yield from ((path, {}, json.dumps(rest | {name: value}).encode()) for value in AWKWARD_VALUES)


def test_the_document_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/findings/" in (tmp_path / "schema.yaml").read_text()


def test_answers_match_the_document(api, prod, document):
    checked = set()
    for template, method, operation in operations(document):
        if method == "get":
            response = api.get(filled(template))
            described = operation["responses"].get(str(response.status_code), operation["responses"]["4XX"])
            if response["Content-Type"] == "application/json":
                schema = described["content"]["application/json"]["schema"]
                jsonschema.Draft202012Validator(schema | {"components": document["components"]}).validate(
                    response.json()
                )
            checked.add((template, response.status_code))

    assert {("/api/v1/findings/{id}/", 200), ("/api/v1/overview/", 200)} <= checked


def test_bad_input_is_never_a_server_error(api, prod, document):
    api.raise_request_exception = False
    failures = []
    for template, method, operation in operations(document):
        for path, query, body in awkward_requests(document, template, operation):
            with transaction.atomic():
                response = api.generic(method.upper(), path, body, "application/json", query_params=query)
                transaction.set_rollback(True)
            if response.status_code >= 500:
                failures.append(
                    f"{method} {path[:80]} {str(query)[:80]} {body[:200]}: {response.exc_info[1]!r:.100}"
                )

    assert failures == []


def test_a_body_past_the_limit_is_refused(api):
    response = api.post("clusters/", {"name": "big", "kubeconfig": "#" * 3 * 2**20})
    assert (response.status_code, "2 MiB" in response.json()["detail"]) == (400, True)
