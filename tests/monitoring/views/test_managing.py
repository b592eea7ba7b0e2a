import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from monitoring import registry
from monitoring.jobs.queue import find
from monitoring.models import Cluster, Finding, Job
from monitoring.sources.jupyterhub import Hub
from tests.builders import as_list, deployment, node
from tests.stored import run_jobs, stored_cluster

SETTINGS = "/clusters/prod/settings/"
CREDENTIALS = {"server": "https://127.0.0.1:6443", "token": "very-secret"}


@pytest.fixture
def cluster(db):
    return stored_cluster(node("a"), deployment("web", on=["a"], cpu="100m", cpu_limit="8"))


def upload(name, content):
    return SimpleUploadedFile(name, json.dumps(content).encode())


def test_adding_a_cluster_queues_its_first_poll(read):
    response = read.client.post(
        "/add-cluster/", CREDENTIALS | {"name": "prod", "namespaces": "b, a"}, follow=True
    )
    connection = Cluster.objects.get().connection
    assert (connection.token, connection.namespaces) == ("very-secret", ("a", "b"))
    assert "Reading the cluster" in response.text


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"name": "prod"}, "already a cluster named prod"),
        ({"name": "a/b"}, "Use letters, digits"),
        ({"server": "http://127.0.0.1"}, "must be an https address"),
        ({"ca": "not a certificate"}, "CA certificate"),
    ],
)
def test_bad_details_are_explained_without_echoing_the_token(admin_client, cluster, change, error):
    response = admin_client.post("/add-cluster/", CREDENTIALS | {"name": "new"} | change)
    assert error in response.text
    assert "very-secret" not in response.text
    assert Cluster.objects.count() == 1


def test_a_kubeconfig_that_runs_a_command_is_not_even_tested(admin_client):
    config = {
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": CREDENTIALS["server"]}}],
        "users": [{"name": "u", "user": {"exec": {"command": "true"}}}],
    }
    response = admin_client.post(
        "/add-cluster/?by=kubeconfig", {"test": 1, "kubeconfig": upload("config", config)}
    )
    assert "may not use exec" in response.text
    assert not Job.objects.exists()


def test_an_uploaded_dump_becomes_a_cluster(read):
    files = [
        upload("nodes.json", as_list(node("a"))),
        upload("pods.json", as_list(deployment("web", on=["a"]))),
    ]
    waiting = read.client.post("/add-cluster/?by=dump", {"name": "site", "dump": files}).url
    assert "Waiting to start" in read.text(waiting)
    (job,) = run_jobs("import")
    assert read.client.get(f"/jobs/{job.pk}/")["HX-Refresh"] == "true"
    assert read.client.get(waiting).url == "/clusters/site/"
    assert [(row["Node"], row["Pods"]) for row in read.rows("/clusters/site/nodes/")] == [("a", "1")]
    assert "never polled" in read.client.post("/clusters/site/polls/now/", follow=True).text


def test_a_broken_dump_names_its_file(read):
    files = [SimpleUploadedFile("cut.json", b'{"kind": "List", "items": [')]
    waiting = read.client.post("/add-cluster/?by=dump", {"name": "site", "dump": files}).url
    run_jobs("import")
    assert "The import failed. cut.json" in read.text(waiting)


def test_poll_now_queues_a_poll(admin_client, cluster):
    admin_client.post("/clusters/prod/polls/now/")
    assert find("poll", cluster).awaited


def test_rates_and_interval_are_validated_and_saved(admin_client, cluster):
    values = {"poll_minutes": 15, "usd_per_core_hour": 0.05, "usd_per_gib_hour": 0, "usd_per_gpu_hour": 2}
    assert "greater than or equal to 1" in admin_client.post(SETTINGS, values | {"poll_minutes": 0}).text
    admin_client.post(SETTINGS, values)
    assert Cluster.objects.values(*values).get() == values


def shown_values(client, url):
    return {
        field.name: field.value() for field in client.get(url).context["form"] if field.value() is not None
    }


@pytest.mark.parametrize("name", registry.checks())
def test_saving_a_check_as_shown_changes_nothing(admin_client, name):
    cluster, url = Cluster.objects.create(name="prod"), f"{SETTINGS}checks/{name}/"
    assert admin_client.post(url, shown_values(admin_client, url)).status_code == 302
    cluster.refresh_from_db()
    assert cluster.check_settings == {name: {}}


def test_an_exemption_resolves_the_finding_and_a_reset_brings_it_back(admin_client, cluster):
    url = f"{SETTINGS}checks/limit-ratio/"
    ratios = Finding.objects.filter(check_name="limit-ratio").with_status("open")
    admin_client.post(url, shown_values(admin_client, url) | {"exempt_namespaces": "other\r\n\r\n def* "})
    run_jobs("recheck")
    assert not ratios.exists()
    admin_client.post(url, {"reset": 1})
    run_jobs("recheck")
    assert ratios.get().name == "web"


def test_a_hub_is_connected_and_disconnected(admin_client, cluster):
    url, given = f"{SETTINGS}jupyterhub/", {"url": "https://127.0.0.1:8443", "token": "very-secret"}
    assert "must be an address" in admin_client.post(url, given | {"url": "ftp://127.0.0.1"}).text
    assert "very-secret" not in admin_client.post(url, given, follow=True).text
    assert cluster.sources.get().config(Hub).token == "very-secret"
    admin_client.post(url, {"disconnect": 1})
    assert not cluster.sources.exists()


def test_removal_needs_the_name(admin_client, cluster):
    admin_client.post(f"{SETTINGS}remove/", {"name": "test"})
    assert Cluster.objects.exists()
    admin_client.post(f"{SETTINGS}remove/", {"name": "prod"})
    assert not Cluster.objects.exists()
