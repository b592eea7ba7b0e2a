import csv
import io
from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from monitoring.collecting import rollups as stored_rollups
from monitoring.collecting import snapshots
from monitoring.kube.resources import CPU
from monitoring.usage.series import Field
from recommendations.planners.rightsize.resizing import resized_snapshot
from recommendations.rightsizing.advised import advised_sizes
from tests.api_client import ApiClient
from tests.builders import container_status, deployment, node, pod
from tests.recommendations.usage_days import rollups, series
from tests.stored import run_jobs, stored_cluster

PAGE = "/clusters/prod/rightsizing/"
API = "clusters/prod/rightsizing/"
HELM = {"meta.helm.sh/release-name": "storefront"}
LARGE = {"cpu": "2", "memory": "2Gi", "memory_limit": "2Gi"}


def publish(*objects, **web):
    workloads = [
        deployment("web", on=["a", "a"], annotations=HELM, **LARGE | web),
        deployment("huge", on=["a"]),
    ]
    return stored_cluster(node("a"), workloads, deployment("new", on=["a"]), objects)


def planned(cluster):
    (job,) = run_jobs("rightsize")
    assert not job.error
    return {row.name: row for row in cluster.recommendations.filter(planner="rightsize")}


def record(cluster, key, **usage):
    stored_rollups.store(cluster, {key: rollups(end=timezone.now() - timedelta(hours=2), **usage)})


@pytest.fixture
def cluster(db):
    made = publish()
    record(made, series(), figures={Field.TRUE_PEAKS: 1})
    record(made, series("huge"), mib=20_000)
    return made


@pytest.fixture
def rows(cluster):
    return planned(cluster)


def test_each_container_gets_advice_or_a_reason(rows):
    assert {name: row.status for name, row in rows.items()} == {
        "web": "open",
        "huge": "open",
        "new": "declined",
    }
    assert rows["web"].cpu_freed_m == 2 * 1882
    freed_gib = rows["web"].memory_freed_bytes / 2**30
    assert rows["web"].worth_usd_per_month == round((3.764 * 0.031611 + freed_gib * 0.004237) * 730, 2)


def test_advice_is_done_once_the_live_spec_matches(cluster, rows):
    memory = rows["web"].payload["advised"]["sizes"]["memory_bytes"]["request"]
    publish(cpu="118m", memory=memory)
    done = planned(cluster)["web"]
    assert (done.pk, done.status, done.cpu_freed_m) == (rows["web"].pk, "done", 0)


def test_a_small_drift_leaves_the_figures_alone(cluster, rows):
    record(cluster, series(), cpu=106, figures={Field.TRUE_PEAKS: 1})
    publish()
    assert planned(cluster)["web"].summary == rows["web"].summary


def test_a_kill_is_remembered_and_raises_the_limit_of_a_container_never_sampled(cluster):
    killed = [container_status(last="OOMKilled", since=timezone.now())]
    publish(pod("lone", node="a", memory_limit="256Mi", statuses=killed))
    publish(pod("lone", node="a", memory_limit="256Mi"))
    assert planned(cluster)["lone"].summary == "Raise the memory limit from 256 MiB to 356 MiB."


def test_advice_goes_with_its_workload(cluster, rows):
    stored_cluster(node("a"))
    assert planned(cluster) == {}


def test_the_advised_snapshot_leaves_out_blocked_advice(cluster, rows):
    after = resized_snapshot(snapshots.latest(cluster), advised_sizes(cluster))
    assert after.requested_by_node["a"][CPU] == 2 * 118 + 100 + 100
    assert after.workload_by_ref[series().workload].template.spec.requests[CPU] == 118


def test_the_list_answers_first_and_the_detail_shows_the_evidence(admin_client, rows):
    listed = admin_client.get(PAGE).text
    assert "2 of 2 containers should be resized. Cuts free 3.76 cores" in listed
    assert "Blocked" in listed
    assert "No CPU and memory usage" in admin_client.get(PAGE, {"status": "declined"}).text
    detail = admin_client.get(f"{PAGE}{rows['web'].pk}/").text
    for words in ("Cut the CPU request from 2 cores to 118m", "Helm storefront", "scored on the last 3 days"):
        assert words in detail
    assert "cut the memory limit" not in detail
    assert "cut the memory limit" in admin_client.get(f"{PAGE}{rows['web'].pk}/?lower_limits=true").text
    assert admin_client.get(f"{PAGE}{rows['new'].pk}/").status_code == 200


@pytest.mark.parametrize(("query", "limit"), [({}, None), ({"lower_limits": "true"}, {"memory": "353Mi"})])
def test_the_bulk_patch_skips_blocked_advice_and_says_so(admin, admin_client, rows, query, limit):
    text = ApiClient(admin).get(f"{API}export/patch/", query, headers={"Accept": "text/plain"}).text
    assert text == admin_client.get(f"{PAGE}export/patch/", query).text
    assert text.startswith("# 1 container left out: blocked")
    (container,) = yaml.safe_load(text)["spec"]["template"]["spec"]["containers"]
    assert (container["resources"]["requests"]["cpu"], container["resources"].get("limits")) == (
        "118m",
        limit,
    )


def test_a_system_namespace_is_exported_only_by_name(admin, cluster):
    record(cluster, series("dns", namespace="kube-system"))
    planned(publish(deployment("dns", namespace="kube-system", on=["a"], cpu="2")))
    api = ApiClient(admin)
    assert "dns" not in api.get(f"{API}export/kubectl/").text
    assert "deployment.apps/dns" in api.get(f"{API}export/kubectl/", {"namespace": "kube-system"}).text


def test_the_undo_export_puts_the_present_request_back(admin, rows):
    undo = ApiClient(admin).get(f"{API}export/undo/", {"id": rows["web"].pk}).text
    assert ("deployment.apps/web" in undo, '"cpu":"2"' in undo.replace(" ", ""), "118m" in undo) == (
        True,
        True,
        False,
    )


def test_one_container_as_csv(admin, rows):
    response = ApiClient(admin).get(f"{API}export/csv/", {"id": rows["web"].pk})
    (row,) = csv.DictReader(io.StringIO(b"".join(response).decode()))
    assert (row["workload"], row["present_cpu_request_m"], row["cpu_request_m"]) == ("web", "2000", "118")


def test_a_filter_that_cannot_be_read_exports_nothing(admin, rows):
    assert ApiClient(admin).get(f"{API}export/kubectl/", {"id": "web"}).status_code == 400


def test_the_api_lists_open_advice_first(admin, rows):
    api = ApiClient(admin)
    assert [row["name"] for row in api.results("recommendations/", cluster="prod")] == ["web", "huge", "new"]
    assert api.get(API).json()["cpu_freed_m"] == 3764
    assert 100 in api.get(f"{API}{rows['web'].pk}/").json()["usage"]["cpu_peak_m"]


def test_a_profile_applies_at_once(admin, admin_client, cluster, rows):
    assert ApiClient(admin).put(f"{API}profiles/default/", {"profile": "cautious"}).status_code == 202
    assert "to 130m" in planned(cluster)["web"].summary
    admin_client.post(f"{PAGE}profiles/", {"namespace": "default", "profile": "lean"})
    assert "to 110m" in planned(cluster)["web"].summary
    assert ApiClient(admin).results(f"{API}profiles/") == [{"namespace": "default", "profile": "lean"}]
    assert ApiClient(admin).put(f"{API}profiles/typo/", {"profile": "lean"}).status_code == 400
