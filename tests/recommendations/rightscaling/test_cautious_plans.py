from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from monitoring.collecting import rollups as stored_rollups
from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster
from recommendations.models import HourlyPlan, PriceList, Recommendation
from recommendations.planners.rightscale.window import WindowCheck
from recommendations.pricing import DEMO_LIST
from recommendations.rightscaling import cautious
from recommendations.rightscaling.planning import Planning
from tests import builders as b
from tests.recommendations.rightscaling.site_parts import API, OPTIONS, PAGES, PRICES, plan, poll, priced
from tests.recommendations.usage_days import rollups, series
from tests.stored import run_jobs, stored_cluster

HOURS = 730


def shown(api, variant="requests", **query):
    return api.get(f"{API}rightscaling/", query).json()["results"][variant]


def test_the_saving_is_on_the_page_the_overview_and_in_the_api(api, admin_client):
    assert "Waiting to start" in admin_client.get(f"/clusters/{priced(poll())}/rightscaling/").text
    assert api.get(f"{API}rightscaling/").status_code == 404
    plan()
    result = shown(api)

    assert {group["instance_type"] for group in result["plan"]["groups"]} == {"cheap.1x"}
    assert result["saving_usd_per_month"] == pytest.approx((6 - 0.2 * result["nodes"]) * HOURS)
    assert (
        Recommendation.objects.get(planner="rightscale").saving_usd_per_month
        == result["saving_usd_per_month"]
    )
    for page in (PAGES, f"{PAGES}rightscaling/"):
        assert result["summary"] in admin_client.get(page).text
    for form in ("terraform", "karpenter", "machineset"):
        text = api.get(f"{API}rightscaling/export/{form}/").text
        assert "general-cheap-1x" in text
        assert admin_client.get(f"{PAGES}rightscaling/?download={form}").text == text


def test_the_night_counts_until_it_leaves_the_window(api):
    priced(poll(24, hours_ago=36))
    plan()
    night = shown(api)
    poll(4)
    plan()
    history = api.results(f"{API}rightscaling/history/")

    assert [point["usd_per_month"] < night["usd_per_month"] for point in history] == [False, True]
    assert (shown(api)["nodes"], shown(api)["plan"]["snapshots_checked"]) == (night["nodes"], 2)

    api.put(f"{API}scenarios/default/", {"window_days": 1})
    plan()
    assert shown(api)["usd_per_month"] == pytest.approx(history[1]["usd_per_month"])
    assert HourlyPlan.objects.count() == 1


def test_a_snapshot_without_a_plan_of_its_own_counts_too(api, monkeypatch):
    monkeypatch.setattr(cautious, "MOST_CAUGHT_UP", 0)
    poll(24, hours_ago=12)
    priced(poll(4))
    plan()

    assert HourlyPlan.objects.count() == 1
    assert shown(api)["nodes"] * 4 > 24


def test_snapshots_are_checked_once_and_the_nodes_that_one_added_go_with_it(api, monkeypatch):
    monkeypatch.setattr(cautious, "MOST_CAUGHT_UP", 0)
    checked, add = [], WindowCheck.add
    monkeypatch.setattr(WindowCheck, "add", lambda *given: checked.append(given[1]) or add(*given))
    poll(24, hours_ago=12)
    poll(4, hours_ago=6)
    cluster = priced(poll(4))
    plan()
    night = shown(api)["nodes"]
    enqueue("rightscale", cluster)
    plan()

    assert (checked[3:], shown(api)["nodes"], shown(api)["plan"]["snapshots_checked"]) == (
        checked[2:3],
        night,
        3,
    )

    cluster.snapshots.earliest("taken_at").delete()
    enqueue("rightscale", cluster)
    plan()
    assert shown(api)["nodes"] < night


def test_a_large_cluster_is_checked_against_fewer_snapshots(api, monkeypatch):
    for name in ("PODS_CHECKED", "FEWEST_CHECKED"):
        monkeypatch.setattr(cautious, name, 2)
    for hours_ago in (150, 140, 20, 10, 0):
        priced(poll(hours_ago=hours_ago))
    plan()
    assert shown(api)["plan"]["snapshots_checked"] == 2


def test_refreshed_prices_keep_the_history_and_reprice_the_plan(api):
    poll(24, hours_ago=12)
    cluster = priced(poll(4))
    plan()
    before = shown(api)
    priced(cluster, PRICES.replace("0.2,", "0.3,"))
    plan()

    assert shown(api)["usd_per_month"] == pytest.approx(before["usd_per_month"] * 1.5)
    assert HourlyPlan.objects.count() == 2


def test_the_saving_is_against_the_nodes_that_run_now(api):
    poll(hours_ago=12, nodes=2)
    priced(poll(nodes=4))
    plan()
    assert shown(api)["current_usd_per_month"] == 8 * HOURS


def test_an_autoscaled_pool_is_compared_with_the_node_hours_that_ran(api):
    karpenter = {"pool": None, "labels": {"karpenter.sh/nodepool": "work"}}
    poll(24, hours_ago=1, nodes=4, **karpenter)
    priced(poll(4, nodes=2, **karpenter))
    plan()
    result = shown(api)
    (group,) = result["plan"]["groups"]

    assert result["current_usd_per_month"] == 3 * 2 * HOURS
    assert group["min_count"] * 0.2 * HOURS < result["usd_per_month"] < result["nodes"] * 0.2 * HOURS


def test_a_shortage_now_is_said_even_if_an_earlier_plan_is_shown(api):
    poll(24, hours_ago=12)
    priced(
        poll(3, b.deployment("big", on=[None], cpu="3", memory="64Gi"), cpu="1"),
        PRICES + "big.1x,8,131072,0.3,,amd64\n",
    )
    plan()
    assert "too small" in shown(api)["summary"]


def test_a_shortage_that_has_passed_is_dated(api):
    poll(45, b.deployment("late", on=[None], cpu="2"), hours_ago=12)
    priced(poll(3))
    plan()
    result = shown(api)

    assert "too small" in result["summary"]
    assert "At the last poll they were not" in result["plan"]["notes"][0]


def test_the_saving_after_right_sizing(api, admin_client):
    cluster = priced(poll(24))
    stored_rollups.store(cluster, {series(): rollups(end=timezone.now() - timedelta(hours=2))})
    run_jobs("rightsize")
    plan()

    assert shown(api, "rightsized")["nodes"] < shown(api)["nodes"]
    assert "After right-sizing, the saving is" in admin_client.get(PAGES).text
    assert "After right-sizing: " in admin_client.get(f"{PAGES}rightscaling/?variant=rightsized").text


def test_a_few_huge_pods_bring_a_second_plan_with_its_patches(api, admin_client):
    nodes = [b.node(f"n{number}", cpu="64", memory="256Gi", instance_type="huge") for number in range(8)]
    small = [b.deployment(f"web{number}", on=[f"n{1 + number % 7}"], cpu="1") for number in range(40)]
    cluster = stored_cluster(nodes, small, b.deployment("giant", on=["n0"], cpu="60"))
    priced(cluster, PRICES + "huge,64,262144,8,,amd64\n")
    plan()

    assert shown(api, "dedicated")["usd_per_month"] < shown(api)["usd_per_month"]
    patch = api.get(f"{API}rightscaling/export/patch/?variant=dedicated").text
    assert ("name: giant" in patch, "name: web" in patch) == (True, False)
    assert "With dedicated groups, the saving is" in admin_client.get(PAGES).text
    assert "guardrails.dev/dedicated" in admin_client.get(f"{PAGES}rightscaling/?variant=dedicated").text


def test_settings_start_a_new_history_and_no_plan_says_why(api, admin_client):
    priced(poll())
    plan()
    settings = OPTIONS | {"window_days": 7, "price_list": "list", "types": "none.such"}
    page = admin_client.post(f"{PAGES}rightscaling/settings/", settings).url
    plan()

    assert "No plan: " in admin_client.get(page).text
    assert api.get(f"{API}rightscaling/").json()["detail"].startswith("No plan: ")
    assert not HourlyPlan.objects.exists()


def test_without_a_list_costs_are_labelled_as_estimates(admin_client):
    poll()
    plan()
    assert "All costs here are estimates" in admin_client.get(f"{PAGES}rightscaling/").text


def test_frequent_polls_plan_hourly_unless_someone_asks(api):
    priced(poll())
    Cluster.objects.update(poll_minutes=5)
    plan()
    before = shown(api)
    poll(24)
    plan()
    assert shown(api) == before

    api.post(f"{API}rightscaling/")
    plan()
    assert shown(api)["nodes"] > before["nodes"]


def test_an_unchanged_cluster_is_not_searched_again(api, monkeypatch):
    cluster = priced(poll(24, hours_ago=2))
    stored_rollups.store(cluster, {series(): rollups(end=timezone.now() - timedelta(hours=3))})
    run_jobs("rightsize")
    plan()
    before, searched, search = shown(api, "rightsized")["nodes"], [], Planning.plan
    monkeypatch.setattr(Planning, "plan", lambda *given: searched.append(given) or search(*given))
    poll(24, hours_ago=1)
    plan()

    assert (searched, HourlyPlan.objects.count(), shown(api, "rightsized")["nodes"]) == ([], 2, before)

    poll(25)
    plan()
    assert searched


@pytest.mark.parametrize("has_a_plan_of_its_own", [True, False])
def test_a_huge_one_off_job_is_named_while_it_is_in_the_window(
    admin_client, monkeypatch, has_a_plan_of_its_own
):
    monkeypatch.setattr(cautious, "MOST_CAUGHT_UP", int(has_a_plan_of_its_own))
    poll(4, b.job("backfill", on=["n0"], cpu="12", memory="8Gi"), hours_ago=12)
    priced(poll(4))
    plan()
    page = admin_client.get(f"{PAGES}rightscaling/").text

    assert "default/backfill (one-off, 12 cores and 8 GiB in pool general)" in page
    assert "until they leave the window of 7 days" in page


def test_the_demos_prices_are_labelled_wherever_they_are_used(admin_client):
    priced(poll())
    plan()
    pages = (f"{PAGES}rightscaling/", reverse("price-lists"))
    assert not any("Made-up prices" in admin_client.get(page).text for page in pages)

    PriceList.objects.update(name=DEMO_LIST)
    admin_client.post(pages[0])
    plan()
    assert all("Made-up prices" in admin_client.get(page).text for page in pages)
