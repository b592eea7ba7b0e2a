from datetime import timedelta

from django.utils import timezone

from tests import builders
from tests.api_client import ApiClient
from tests.stored import member, stored_cluster, tenant


def test_nodes_carry_their_load_and_filter_by_cluster(api, prod):
    stored_cluster(builders.node("elsewhere"), name="other")
    a, b = api.results("nodes/", cluster="prod")

    assert (a["cluster"], a["name"], a["pods"], a["cpu_requested_m"], a["cpu_limit_m"]) == (
        "prod",
        "a",
        2,
        200,
        16000,
    )
    assert (a["cpu_used_share"], b["cpu_used_share"]) == (0.75, None)
    assert [cluster["name"] for cluster in api.results("clusters/", cluster="other")] == ["other"]


def test_containers_lead_with_the_most_harmful_ratio(api, prod):
    ratios = [(row["workload_name"], row["cpu_ratio"]) for row in api.results("containers/")]

    assert ratios == [("web", 80), ("lone", 1)]
    assert len(api.results("containers/", min_ratio=10)) == 1


def test_a_tenant_lists_only_its_own_namespaces(prod):
    viewer = ApiClient(member("viewer", prod, of=tenant(prod, "shop")))

    assert [(row["name"], row["tenant"]) for row in viewer.results("namespaces/")] == [("shop", "shop")]
    assert {pod["workload_name"] for pod in viewer.results("pods/")} == {"web"}
    assert viewer.results("nodes/") == []


def test_the_overview_leads_to_a_finding(api, prod):
    worst = api.get("clusters/prod/overview/").json()["problems"][0]["worst"][0]

    assert api.get(f"findings/{worst['id']}/").json()["message"] == worst["message"]
    assert api.get("overview/").json()["clusters"][0]["worst"] == worst
    assert api.results("clusters/prod/pools/")[0]["load"]["cpu"]["requested"] == 1200


def test_a_snoozed_finding_leaves_the_list_until_it_is_woken(api, prod):
    [finding] = api.results("findings/", cluster="prod", check="limit-ratio")
    path = f"findings/{finding['id']}/snooze/"
    next_week = (timezone.now() + timedelta(days=7)).date()

    assert api.post(path, {"until": "2001-01-01", "reason": "Past"}).status_code == 400
    assert api.post(path, {"until": next_week, "reason": "Fix is in review"}).json()["status"] == "snoozed"
    assert api.results("findings/", check="limit-ratio") == []
    assert api.results("findings/", status="snoozed")[0]["snooze_reason"] == "Fix is in review"
    assert api.delete(path).json()["status"] == "open"
    history = [
        (event["change"], event["by"]) for event in api.results("finding-events/", finding=finding["id"])
    ]
    assert history == [("woken", "admin"), ("snoozed", "admin"), ("opened", None)]
