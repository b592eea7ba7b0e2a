import re
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from msgspec.structs import replace

from monitoring.collecting import history
from monitoring.jobs.queue import enqueue
from monitoring.kube.nodes import Pool
from monitoring.kube.resources import GIB
from monitoring.models.usage import UsageDay
from monitoring.usage.history import day_of
from monitoring.usage.series import CLUSTER, Series
from monitoring.usage.tracks import replay
from monitoring.usage.trends import trends_of
from tests.api_client import ApiClient
from tests.builders import NOW, deployment, node, snapshot
from tests.stored import member, run_jobs, stored_cluster, tenant

OBJECTS = [
    node("a", cpu="10"),
    node("b", cpu="10", pool="steady"),
    deployment("web", on=["a"], namespace="shop"),
]
DAYS = 21


@pytest.fixture
def cluster(db, monkeypatch):
    """Pool general has peaked 200m higher each day, at 09:00 UTC, and reached 7 cores yesterday."""
    monkeypatch.setattr(timezone, "now", lambda: NOW)
    stored = stored_cluster(OBJECTS)
    hours = np.arange(DAYS * 24)
    growing, flat = np.where(hours % 24 == 9, 3000 + 200 * (hours // 24), 1000.0), np.full(len(hours), 1000.0)
    memory, start = np.full(len(hours), float(GIB)), NOW.replace(hour=0) - timedelta(days=DAYS)
    nodes = {"a": (growing, memory), "b": (flat, memory)}
    history.backfill(
        stored,
        replay(snapshot(OBJECTS), start, 3600, {("shop", "web-0"): {"main": (growing, memory)}}, nodes),
    )
    assert run_jobs("trends")[0].error == ""
    return stored


def test_the_page_and_the_api_say_when_a_pool_is_full(cluster, admin, admin_client):
    pools = ApiClient(admin).get("clusters/prod/trends/").json()["pools"]
    firsts = [
        (pool["pool"], pool["outlooks"][0]["state"], pool["outlooks"][0]["full_in_days"]) for pool in pools
    ]
    assert firsts == [("general", "growing", 12), ("steady", "no-trend", None)]
    assert (
        "Pool general will be full in 12 days, by CPU used."
        in admin_client.get("/clusters/prod/trends/").text
    )


def test_growth_is_unknown_while_it_is_too_early_to_tell(cluster, admin_client):
    UsageDay.objects.filter(day__lt=day_of(NOW) - 5).delete()
    enqueue("trends", cluster)
    run_jobs("trends")
    page = admin_client.get("/clusters/prod/trends/")
    assert "Too early to tell: 5 of 14 days" in page.text
    assert not re.search(r">\s*none\s*<", page.text)


@pytest.mark.parametrize(
    ("pool", "state", "days"),
    [
        (Pool("general", autoscaler="cluster-autoscaler", max_nodes=2), "growing", 59),
        (Pool("general", autoscaler="karpenter", limits={"cpu": 12_000}), "growing", 21),
        (Pool("general", autoscaler="karpenter", limits={"cpu": 7000}), "full", 0),
        (Pool("general", autoscaler="karpenter"), "growing", None),
    ],
)
def test_an_autoscaled_pool_fills_at_its_maximum(cluster, pool, state, days):
    found = history.histories(cluster, [CLUSTER, Series.of_pool("general")], NOW, 30)
    first = trends_of(replace(snapshot(OBJECTS), pools=(pool,)), found, NOW).pools[0].outlooks[0]
    assert (first.state, first.full_in_days) == (state, days)


def test_the_usual_week_is_in_the_chosen_time_zone(cluster, admin):
    client = ApiClient(admin)
    week = client.get("clusters/prod/week/", {"pool": "general", "time_zone": "Asia/Tokyo"}).json()
    assert [int(np.argmax(day)) for day in week["cpu_used_m"]] == [18] * 7
    assert "not a time zone" in client.get("clusters/prod/week/", {"time_zone": "Tokyo"}).json()["detail"]


def test_a_tenant_sees_the_history_of_its_own_namespaces_only(cluster, client):
    user = member("shopper", cluster, of=tenant(cluster, "shop"))
    api = ApiClient(user)
    web = api.get("clusters/prod/history/", {"namespace": "shop", "kind": "Deployment", "name": "web"}).json()
    assert max(filter(None, web["cpu_peak_m"])) == 7000
    for query, status in (
        ({}, 403),
        ({"pool": "general"}, 403),
        ({"node": "a"}, 403),
        ({"namespace": "other"}, 404),
    ):
        assert api.get("clusters/prod/history/", query).status_code == status
    client.force_login(user)
    page = client.get("/clusters/prod/trends/", {"of": "pool/general"}).text
    assert "Namespace shop" in page
    assert "general" not in page.replace("pool/general", "").replace("pool%2Fgeneral", "")
