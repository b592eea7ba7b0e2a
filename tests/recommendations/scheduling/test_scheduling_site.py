import json

import pytest

from monitoring.models import Finding, Job
from monitoring.models.job import JobAttachment
from recommendations.models import Recommendation
from tests import builders as b
from tests.api_client import ApiClient
from tests.recommendations.scheduling.cluster import OBJECTS
from tests.stored import run_jobs, stored_cluster

HOURLY = ("rebalance", "pending", "loss", "policies")
PAGES, API = "/clusters/prod/", "clusters/prod/"


@pytest.fixture
def api(admin):
    stored_cluster(OBJECTS)
    assert [job.error for job in run_jobs(*HOURLY)] == [""] * 4
    return ApiClient(admin)


def answered(client, page, data):
    """Submits a form, runs its job, and returns the page that then shows."""
    url = client.post(PAGES + page, data).url
    assert "Waiting to start" in client.get(url).text
    run_jobs("fit", "explain-pod", "rebalance-once", *HOURLY)
    return client.get(url).text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rebalance", "moving 1 pod fixes it"),
        ("pending", "1 pod is waiting"),
        ("loss", "1 of 2 nodes can"),
        ("policies", "80% today"),
    ],
)
def test_a_page_and_its_endpoint_give_the_hourly_answer(api, admin_client, name, words):
    assert words in api.get(f"{API}{name}/").json()["answer"]["summary"]
    assert words in admin_client.get(f"{PAGES}{name}/").text


@pytest.mark.parametrize("name", HOURLY)
def test_before_the_first_answer(admin, admin_client, name):
    stored_cluster(OBJECTS)

    assert ApiClient(admin).get(f"{API}{name}/").status_code == 404
    assert "Waiting to start" in admin_client.get(f"{PAGES}{name}/").text


def test_a_plan_is_done_once_the_cluster_is_even(api):
    statuses = Recommendation.objects.filter(planner="rebalance").values_list("aspect", "status")
    assert dict(statuses.all()) == {"requests": "open", "usage": "declined"}

    stored_cluster(OBJECTS[:2], b.deployment("web", on=["hot", "cold"]))
    run_jobs("rebalance")
    assert dict(statuses.all())["requests"] == "done"


def test_the_rebalance_page_opens_on_the_plan_that_the_overview_quotes(api, admin_client):
    plans = Recommendation.objects.filter(planner="rebalance")
    assert admin_client.get(f"{PAGES}rebalance/").context["by"] == "requests"
    plans.filter(aspect="usage").update(status="open", summary="Busy by usage.")

    assert "Busy by usage." in admin_client.get(PAGES).text
    assert admin_client.get(f"{PAGES}rebalance/").context["by"] == "usage"
    assert admin_client.get(f"{PAGES}rebalance/?by=requests").context["by"] == "requests"


def test_a_refused_question_is_not_shown_with_an_earlier_answer(api, admin_client):
    asked = {"replicas": 1, "gpus": 0, "cpu": "100", "namespace": "default"}
    assert "Does not fit" in answered(admin_client, "fit/", asked)
    assert "Does not fit" not in admin_client.post(f"{PAGES}fit/", asked | {"cpu": "two"}).text


def test_the_loss_finding_comes_with_the_slow_checks(api):
    run_jobs("slow-checks")

    assert (
        "If hot were lost, 4 pods would be Pending"
        in Finding.objects.get(check_name="loss-tolerance").message
    )


def test_options_hold_once_or_for_the_hourly_plans(api, admin_client):
    options = {"by": "requests", "ceiling": 0.6, "cool_down_minutes": 0, "include": ["jobs"]}
    typed = options | {"ceiling": 60}

    assert "moving 2 pods" in answered(admin_client, "rebalance/", typed)
    assert api.get(f"{API}rebalance/settings/").json()["ceiling"] == 0.7
    assert "moving 2 pods" in answered(admin_client, "rebalance/", typed | {"keep": "1"})
    assert api.get(f"{API}rebalance/settings/").json() == options | {"allow_pods": []}


def test_pasted_manifests_are_answered_and_not_kept(api, admin_client):
    manifests = b.as_list(
        b.deployment("new", replicas=7, containers=[b.container(cpu="1", args=["hunter2"])])
    )
    page = answered(admin_client, "fit/", {"replicas": 1, "gpus": 0, "manifests": json.dumps(manifests)})

    assert "No: 1 of 7 pods would be Pending" in page
    assert "hunter2" not in str(list(Job.objects.values()))
    assert not JobAttachment.objects.exists()
    assert "Last tried: 7 pods in default. No: 1 of 7" in admin_client.get(f"{PAGES}fit/").text


def test_questions_by_api(api):
    fit = api.post(f"{API}fit/", {"replicas": 2, "cpu": "2"}).json()["url"]
    pod = api.post(f"{API}pending/", {"namespace": "default", "pod": "web-0"}).json()["url"]
    run_jobs("fit", "explain-pod")

    assert api.get(fit).json()["result"]["answer"]["verdict"] == "fits"
    assert api.get(pod).json()["result"]["answer"]["explanation"]["best"] == ["cold"]


def test_any_pod_can_be_explained(api, admin_client):
    assert "How cold scores" in answered(admin_client, "pending/", {"namespace": "default", "pod": "web-0"})
    assert "no unfinished pod" in answered(admin_client, "pending/", {"namespace": "default", "pod": "nope"})


def test_a_policy_changes_every_plan(api, admin_client):
    custom = {"default-scheduler": {"weights": {"most_allocated": 1}}}
    assert api.put(f"{API}policies/settings/", custom).json()["yunikorn"] == "fair"
    run_jobs(*HOURLY)

    assert api.get(f"{API}rebalance/").json()["answer"]["moves"] == []
    assert api.get(f"{API}policies/").json()["answer"]["outcomes"][-1]["policy"] == "custom"
    assert "most_allocated: 1" in admin_client.get(f"{PAGES}policies/").text


@pytest.mark.parametrize(
    ("page", "data", "cause"),
    [
        ("fit/", {"replicas": 1, "gpus": 0, "cpu": "lots"}, "is not a quantity"),
        ("fit/", {"replicas": 1, "gpus": 0, "manifests": "kind: [}"}, "not valid YAML"),
        ("policies/", {"policies": "volcano: dense"}, "Invalid enum value"),
        (
            "rebalance/",
            {"by": "requests", "ceiling": 0.7, "cool_down_minutes": 0},
            "greater than or equal to 1",
        ),
    ],
)
def test_a_form_names_what_is_wrong(admin_client, page, data, cause):
    stored_cluster(OBJECTS)

    assert cause in admin_client.post(PAGES + page, data).text
