import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from monitoring.models import Cluster
from tests import builders
from tests.stored import run_jobs


def outcome(api, accepted):
    assert (accepted.status_code, accepted.json()["pending"]) == (202, True), accepted.content
    run_jobs(accepted.json()["kind"])
    return api.get(accepted["Location"]).json()


def upload(api, name, content):
    return api.post(
        "imports/", {"name": name, "files": [SimpleUploadedFile("dump.json", content)]}, "multipart"
    )


def test_a_live_cluster_from_first_test_to_removal(api, control_plane):
    control_plane.load([builders.node("worker")])
    weak = control_plane.token_with("weak", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}])
    credentials = {"server": control_plane.server, "ca": control_plane.ca, "token": weak}

    assert "nodes" in json.dumps(outcome(api, api.post("connection-tests/", credentials))["result"])
    added = api.post("clusters/", credentials | {"name": "live"})
    assert (added.status_code, weak.encode() in added.content) == (201, False)
    assert outcome(api, api.post("clusters/live/poll/"))["state"] == "done"
    assert api.results("polls/")[0]["gaps"]["Node"]["cause"] == "forbidden"

    replaced = api.put("clusters/live/credentials/", {"kubeconfig": control_plane.kubeconfig.read_text()})
    assert replaced.status_code == 204
    run_jobs("poll")
    assert [node["name"] for node in api.results("nodes/")] == ["worker"]

    assert api.delete("clusters/live/").status_code == 204
    assert api.results("nodes/") == api.results("clusters/") == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": "x"}, "either `server` and `token`"),
        ({"name": "x", "server": "http://127.0.0.1:1", "token": "t"}, "https"),
        ({"name": "a/b", "server": "https://127.0.0.1:1", "token": "t"}, "letters"),
        ({"name": "prod", "server": "https://127.0.0.1:1", "token": "t"}, "already"),
        ({"name": "x", "kubeconfig": "/etc/kubeconfig"}, "not a kubeconfig"),
    ],
)
def test_a_bad_cluster_is_refused_with_the_cause(api, prod, body, cause):
    response = api.post("clusters/", body)

    assert (response.status_code, Cluster.objects.count()) == (400, 1)
    assert cause in response.json()["detail"]


def test_changing_one_setting_keeps_the_others(api, prod):
    api.patch("clusters/prod/", {"poll_minutes": 5})
    changed = api.patch("clusters/prod/", {"usd_per_gpu_hour": 2}).json()

    assert (changed["poll_minutes"], changed["usd_per_gpu_hour"]) == (5, 2)
    assert list(api.patch("clusters/prod/", {"poll_minutes": 0}).json()["fields"]) == ["poll_minutes"]


def test_an_uploaded_dump_becomes_a_cluster_that_is_never_polled(api):
    job = outcome(api, upload(api, "site", json.dumps(builders.as_list(builders.node("a"))).encode()))

    assert job["result"] == {"cluster": "site"}
    assert api.results("nodes/", cluster="site")[0]["name"] == "a"
    assert api.post("clusters/site/poll/").status_code == 400


def test_a_broken_dump_fails_its_job_naming_the_file(api):
    job = outcome(api, upload(api, "site", b'{"items": ['))
    assert (job["state"], "dump.json" in job["error"]) == ("failed", True)


def test_an_upload_past_the_limit_is_refused_unread(api):
    response = api.post("imports/", {"name": "site"}, "multipart", CONTENT_LENGTH=str(2**30))
    assert (response.status_code, "256 MiB" in response.json()["detail"]) == (400, True)


def test_an_exemption_resolves_the_finding_and_a_reset_brings_it_back(api, prod):
    path = "clusters/prod/checks/limit-ratio/"

    assert api.patch(path, {"exempt_namespaces": ["sh*"]}).status_code == 200
    assert api.patch(path, {"enabled": True}).json()["settings"]["exempt_namespaces"] == ["sh*"]
    run_jobs("recheck")
    assert api.results("findings/", check="limit-ratio") == []
    api.put(path, {})
    run_jobs("recheck")
    assert len(api.results("findings/", check="limit-ratio")) == 1
    assert "exempt_namespace" in api.patch(path, {"exempt_namespace": []}).json()["detail"]


def test_a_cancelled_job_never_runs(api, prod):
    job = api.post("clusters/prod/poll/").json()

    assert api.post(f"{job['url']}cancel/").json()["state"] == "cancelled"
    assert run_jobs("poll") == []


def test_a_token_works_until_it_is_revoked(api, client):
    secret = api.post("me/tokens/", {"name": "ci"}).json()["token"]
    headers = {"Authorization": f"Bearer {secret}"}
    [listed] = [token for token in api.results("me/tokens/") if token["name"] == "ci"]

    assert client.get("/api/v1/me/", headers=headers).json()["username"] == "admin"
    assert (listed["can_write"], secret in str(listed)) == (False, False)
    api.delete(f"me/tokens/{listed['id']}/")
    assert client.get("/api/v1/me/", headers=headers).status_code == 401


def test_a_new_password_takes_the_old_one_and_signs_other_sessions_out(api, admin, client):
    admin.set_password("the old one")
    admin.save()
    client.force_login(admin)

    def change(old, new):
        return api.put("me/password/", {"old_password": old, "new_password": new}).status_code

    assert [change("a guess", "a long enough one"), change("the old one", "short")] == [400, 400]
    assert client.get("/api/v1/me/").status_code == 200
    assert change("the old one", "a long enough one") == 204
    assert client.get("/api/v1/me/").status_code == 401
    admin.refresh_from_db()
    assert admin.check_password("a long enough one")
