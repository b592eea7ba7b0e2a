"""The OpenAPI document is clean and true, and no operation in it fails on bad input."""

import json
import os
from urllib.parse import quote

import pytest
import requests
import schemathesis
from django.core.management import call_command
from django.db import transaction
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from monitoring.models import User
from tests.access.world import build_world
from tests.api_client import ApiClient
from tests.monitoring.api.calls import awkward_calls, generated_calls, good_calls

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
SAMPLE = int(os.environ.get("API_SAMPLE", "5"))  # of each kind of call, for each operation
# Their successes take an upload, a label or a password, and have tests of their own.
ONLY_REFUSED = {
    "POST /api/v1/imports/",
    "POST /api/v1/price-lists/{name}/file/",
    "POST /api/v1/clusters/{cluster}/tenants-by-label/",
    "PUT /api/v1/me/password/",
}


def sample(calls):
    calls = list({repr(call): call for call in calls}.values())
    return calls[:: len(calls) // SAMPLE + 1]


def send(api, operation, call):
    """In this process, and undone at once. No job runs, so no address in a call is ever contacted."""
    path = operation.path.format_map({k: quote(str(v), safe="") for k, v in call.path_parameters.items()})
    query = {name: value for name, value in call.query.items() if value is not None}
    body = "" if operation.method == "get" else json.dumps(call.body)
    with transaction.atomic():
        answer = api.generic(operation.method.upper(), path, body, "application/json", query_params=query)
        content = b"".join(answer)
        transaction.set_rollback(True)
    headers = {name: [value] for name, value in answer.items()}
    request = requests.Request(operation.method, f"http://localhost{path}").prepare()
    return schemathesis.Response(answer.status_code, headers, content, request, elapsed=0, verify=False)


def test_the_document_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/findings/" in (tmp_path / "schema.yaml").read_text()


def test_schemathesis_finds_no_server_error_and_no_mismatch(db):
    world = build_world()
    User.objects.update(email="someone@example.test")
    api = ApiClient(world.users["site admin"])
    api.raise_request_exception = False
    document = api.get("schema/").json()
    failures, only_refused = [], set()
    for operation in (each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()):
        good, statuses = list(good_calls(operation, world)), []
        generated = sample(generated_calls(operation, good[0]))
        awkward = sample(call for each in good for call in awkward_calls(operation, each, document))
        for call in good + generated + awkward:
            answer = send(api, operation, call)
            statuses.append(answer.status_code)
            try:
                operation.Case(path_parameters=call.path_parameters).validate_response(answer, checks=CHECKS)
            except FailureGroup as group:
                failures += [f"{operation.label} {call!s:.300}: {each!s:.500}" for each in group.exceptions]
        if min(statuses) >= 300:
            only_refused.add(operation.label)

    assert failures == []
    assert only_refused == ONLY_REFUSED


@pytest.mark.parametrize(
    "body",
    [b"{", b"[]", b"null", b"\xff", b'{"a": NaN}', b'{"name": "\\ud800"}', b'{"a":' + b"[" * 100_000],
    ids=["cut", "list", "null", "binary", "nan", "surrogate", "deep"],
)
def test_a_broken_body_is_refused(api, body):
    response = api.generic("POST", "me/tokens/", body, "application/json")
    assert (response.status_code, response.json()["detail"].startswith("The body")) == (400, True)


def test_a_body_past_the_limit_is_refused(api):
    response = api.post("clusters/", {"name": "big", "kubeconfig": "#" * 3 * 2**20})
    assert (response.status_code, "2 MiB" in response.json()["detail"]) == (400, True)
