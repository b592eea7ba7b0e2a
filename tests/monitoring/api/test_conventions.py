"""What holds for every endpoint: tokens, paging, sorting and errors."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from monitoring.models import Token
from tests import builders
from tests.api_client import ApiClient
from tests.stored import stored_cluster


def test_a_read_only_token_reads_but_cannot_write(admin, prod):
    reader = ApiClient(admin, can_write=False)

    assert reader.get("clusters/prod/").status_code == 200
    refusal = reader.delete("clusters/prod/")
    assert (refusal.status_code, "read-only" in refusal.json()["detail"]) == (403, True)
    assert reader.post("me/tokens/", {"name": "wider", "can_write": True}).status_code == 403


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer cg_wrong", "Bearer é", "Basic YTpi"])
def test_without_a_valid_token_the_answer_is_401(client, db, header):
    response = client.get("/api/v1/clusters/", headers={"Authorization": header})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_an_expired_token_is_refused(api):
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert api.get("clusters/").status_code == 401


def test_a_session_reads_but_needs_the_csrf_token_to_write(admin, prod):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(admin)

    assert browser.get("/api/v1/clusters/").status_code == 200
    assert browser.delete("/api/v1/clusters/prod/").status_code == 403


def test_following_next_gives_every_row_once(api):
    stored_cluster([builders.node(f"n{number}") for number in range(7)])
    names, link = [], "nodes/?page_size=3&ordering=pool"
    while link:
        page = api.get(link.removeprefix("http://testserver")).json()
        names += [node["name"] for node in page["results"]]
        link = page["next"]

    assert sorted(names) == [f"n{number}" for number in range(7)]


@pytest.mark.parametrize("ordering", ["cpu_used_m", "-cpu_used_m", "-cpu_used_share,name"])
def test_unknown_values_sort_last_either_way(api, prod, ordering):
    assert [node["cpu_used_m"] for node in api.results("nodes/", ordering=ordering)] == [3000, None]


def test_a_bad_parameter_is_named(api, prod):
    error = api.get("findings/", {"severity": "dire"}).json()

    assert error["detail"].startswith("severity: ")
    assert list(error["fields"]) == ["severity"]
    assert "cpu_used_m" in api.get("nodes/", {"ordering": "cluster__credentials"}).json()["detail"]


def test_a_misspelt_field_or_path_is_named(api, prod):
    assert (
        api.patch("clusters/prod/", {"poll_minute": 5})
        .json()["detail"]
        .startswith("poll_minute: No such field")
    )
    assert api.get("node/").json()["detail"].startswith("No such endpoint")
