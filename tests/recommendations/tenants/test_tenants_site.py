import csv
import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster
from recommendations.models import ClusterPrices
from recommendations.pricing import lists
from tests.api_client import ApiClient
from tests.builders import namespace, node, pod, quota
from tests.recommendations.tenants.past import store_past
from tests.stored import member, run_jobs, stored_cluster, tenant

MARCH = datetime(2026, 3, 1, tzinfo=UTC)
FEBRUARY = "clusters/prod/statements/2026-02/"
TENANTS = "clusters/prod/tenants/"
TEAMS = {"shop": "web", "blog": "web", "lab": "science", "kube-system": "platform"}
LOAD = {"shop": (2000, 500), "blog": (500, 1000), "lab": (1000, 1000), "kube-system": (250, 100)}


def polled(*more, at=MARCH, teams=TEAMS):
    """An imported cluster's clock stands at its dump's time."""
    nodes = [node(name, instance_type="m") for name in "ab"]
    namespaces = [namespace(name, labels={"team": team}) for name, team in teams.items()]
    rates = {"usd_per_core_hour": 0.1, "usd_per_gib_hour": 0}
    return stored_cluster(nodes, namespaces, *more, at=at, origin="import", **rates)


def settle(cluster):
    enqueue("tenants", cluster)
    assert not any(job.error for job in run_jobs("tenants"))


@pytest.fixture
def api(admin):
    return ApiClient(admin)


@pytest.fixture
def prod(api):
    cluster = polled()
    store_past(cluster, LOAD, days=20, end=MARCH)
    assert api.post(TENANTS, {"name": "web", "selector": "team=web"}).status_code == 201
    tenant(cluster, "science", "lab")
    settle(cluster)
    return cluster


def totals(api, path=FEBRUARY):
    statement = api.get(path).json()
    return {
        line["tenant"] or line["kind"]: line["total_usd"]
        for line in (*statement["lines"], statement["total"])
    }


def test_a_tenant_shows_requested_used_wasted_and_cost(api, admin_client, prod):
    web = api.get(f"{TENANTS}web/").json()
    report = web["report"]
    assert web["members"] == ["blog", "shop"]
    assert [report[f"cpu_{figure}_m"] for figure in ("requested", "used", "wasted")] == pytest.approx(
        [2500, 1500, 1500], rel=0.01
    )
    assert [report["usd_per_month"], report["wasted_usd_per_month"]] == pytest.approx([219, 109.5], rel=0.01)
    assert api.get(f"{TENANTS}web/week/").json()["cpu_used_m"][2][5] == 1500
    assert "An estimated $218 a month" in admin_client.get("/clusters/prod/tenants/web/").text


def test_the_statement_adds_up_and_names_its_gaps(api, admin_client, prod):
    assert totals(api) == {"science": 48, "web": 144, "shared": 12, "idle": 180, "total": 384}
    assert "For 192 of 672 hours there is no data" in admin_client.get(f"/{FEBRUARY}").text
    rows = list(csv.DictReader(b"".join(api.get(f"{FEBRUARY}csv/")).decode().splitlines()))
    assert sum(float(row["total_usd"]) for row in rows) == 384
    assert {row["hours_without_data"] for row in rows} == {"192"}
    assert "its cost is unknown" in admin_client.get("/clusters/prod/statements/").text


def test_with_a_price_list_the_total_is_what_the_nodes_cost(api, prod):
    listed = lists.upload(
        "ours", io.BytesIO(b"instance_type,vcpu,memory_mib,usd_per_hour\nm,4,16384,0.3337\n"), "ours.csv"
    )
    ClusterPrices.objects.create(cluster=prod, price_list=listed)
    settle(prod)
    assert totals(api)["total"] == round(2 * 480 * 0.3337, 2)
    assert "price list" in api.get(FEBRUARY).json()["notes"][-1]


def test_changed_rates_reach_the_open_month_without_a_poll(api, prod):
    api.patch("clusters/prod/", {"usd_per_core_hour": 0.2})
    run_jobs("tenants")
    assert totals(api)["total"] == 768


def test_a_tenants_user_sees_only_their_own_lines_and_total(prod):
    own = ApiClient(member("ada", prod, of=prod.tenants.get(name="science")))
    assert totals(own) == {"science": 48, "total": 48}
    assert totals(own, f"{FEBRUARY}?tenant=web") == {"total": 0}
    assert [row["name"] for row in own.results(TENANTS)] == ["science"]


def test_a_deleted_namespace_stays_on_its_tenants_statement(api, prod):
    settle(polled(at=MARCH + timedelta(hours=1), teams={"blog": "web"}))
    assert totals(api)["web"] == 144


def test_a_closed_month_changes_only_when_restated_and_goes_after_13_months(api, prod):
    settle(polled(at=MARCH + timedelta(days=4)))
    Cluster.objects.update(usd_per_core_hour=0.2)
    assert api.delete(f"{TENANTS}science/").status_code == 204
    settle(prod)
    assert totals(api)["science"] == 48
    assert api.post(FEBRUARY).status_code == 202
    run_jobs("tenants")
    assert totals(api) == {"web": 288, "shared": 120, "idle": 360, "total": 768}
    for month, status in ((3, 200), (4, 404)):
        settle(polled(at=datetime(2027, month, 1, tzinfo=UTC)))
        assert api.get(FEBRUARY).status_code == status


def test_the_forecast_is_against_the_quota_that_fills_first(api, admin_client):
    cluster = polled(quota("q", {"cpu": "5"}, namespace="shop"), quota("q", {"cpu": "100"}, namespace="blog"))
    growing = np.repeat(1000 + 100 * np.arange(28), 24)
    store_past(cluster, {"shop": (growing, 500), "blog": (500, 500)}, days=28, end=MARCH)
    tenant(cluster, "web", "shop", "blog")
    settle(cluster)
    forecast = api.get(f"{TENANTS}web/forecast/").json()
    assert forecast["quotas"][0]["namespaces"] == ["shop"]
    assert forecast["quotas"][0]["outlook"]["full_in_days"] == 10  # 3,800m today, and full is 4,750m
    assert forecast["together"][0]["capacity"] == 105_000
    assert "The quota of shop is full in 10 days" in admin_client.get("/clusters/prod/tenants/web/").text


def test_a_new_tenant_gets_a_finding_and_a_preset_quota(api, admin_client):
    cluster = polled(pod("p", namespace="lab", node="a"))
    form = {"form": "tenant", "name": "science", "namespaces": "Lab, next\r\nlab"}
    assert admin_client.post("/clusters/prod/tenants/-/add/", form).status_code == 302
    assert cluster.tenants.get().namespaces == ["lab", "next"]
    run_jobs("tenants", "recheck")
    assert [row["name"] for row in api.results("findings/", check="no-quota")] == ["lab"]
    assert "choose a preset" in api.get("clusters/prod/quotas/next/").json()["summary"]
    assert "requests.memory: 64Gi" in admin_client.get("/clusters/prod/quotas/next/?preset=medium").text
    commands = api.get("clusters/prod/quotas/export/kubectl/?namespace=next&preset=small").text
    assert commands.count("kubectl create") == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"name": "WEB", "namespaces": ["x"]}, "already a tenant named"),
        ({"name": "a b", "namespaces": ["x"]}, "valid"),
        ({"name": "x"}, "at least one namespace"),
        ({"name": "x", "namespaces": ["shop"]}, "already belongs to the tenant web"),
        ({"name": "x", "namespaces": ["a/b"]}, "is not a namespace"),
        ({"name": "x", "selector": "team in"}, "is not a label rule"),
        ({"name": "x", "namespaces": ["x"], "contact": "nobody"}, "valid email"),
    ],
)
def test_bad_tenants_are_refused_alike_by_page_and_api(api, admin_client, given, message):
    cluster = polled()
    tenant(cluster, "web", "shop")
    assert message in api.post(TENANTS, given).json()["detail"]
    assert message in admin_client.post("/clusters/prod/tenants/-/add/", given | {"form": "tenant"}).text
    assert cluster.tenants.count() == 1


def test_tenants_are_added_by_label_and_changed(api):
    polled()
    assert api.post("clusters/prod/tenants-by-label/", {"label": "team"}).json()["results"] == [
        "science",
        "web",
    ]
    changed = api.patch(f"{TENANTS}science/", {"namespaces": ["sh*"]}).json()
    assert (changed["members"], changed["selector"]) == (["lab", "shop"], "team=science")


def test_awkward_text_is_refused_or_stays_text(api, admin_client, prod):
    for text in ("\0", "<b>é", "9" * 5000):
        for field in ("name", "contact", "selector", "namespaces"):
            value = [text] if field == "namespaces" else text
            assert api.patch(f"{TENANTS}web/", {field: value}).status_code == 400
        assert "<b>é" not in admin_client.get(f"/{FEBRUARY}", {"tenant": text}).text
        assert admin_client.get("/clusters/prod/tenants/web/", {"time_zone": text}).status_code == 200
        assert admin_client.get("/clusters/prod/quotas/export/csv/", {"namespace": text}).status_code in (
            200,
            404,
        )
    assert api.get("clusters/prod/statements/2026-13/").status_code == 404
