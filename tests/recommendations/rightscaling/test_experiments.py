import json

import pytest

from monitoring.kube.codec import unpack
from monitoring.models import Job
from recommendations.models import Recommendation
from recommendations.rightscaling import experiments, scenarios
from tests import builders as b
from tests.recommendations.rightscaling.site_parts import API, OPTIONS, PAGES, plan, poll, priced
from tests.stored import member, run_jobs

SMALL = {"replicas": 2, "cpu": "2", "memory": "4Gi"}


@pytest.fixture
def cluster(db):
    return priced(poll())


def answered(api, path, **question):
    started = api.post(path, question)
    assert started.status_code == 202, started.content
    run_jobs("experiment")
    return api.get(f"{path}{started.json()['id']}/").json()


def planned(experiment):
    return experiment["outcome"]["results"]["requests"]["plan"]


def test_the_form_and_the_api_agree_and_compare_side_by_side(cluster, api, admin_client):
    form = OPTIONS | {"name": "<b>ARM", "arm": "on", "growth": 50, "commitments": "arm.1x, 1, $0.05"}
    page = admin_client.post(f"{PAGES}experiments/", form).url
    assert "Waiting to start" in admin_client.get(page).text
    commitment = {"instance_type": "arm.1x", "count": 1, "usd_per_hour": 0.05}
    asked = answered(
        api, f"{API}experiments/", options={"arm": True, "growth": 0.5, "commitments": [commitment]}
    )
    plan()
    second, first = api.results(f"{API}experiments/")
    ids = [first["id"], second["id"]]
    default, *sides = api.results(f"{API}experiments/comparison/", id=ids)

    assert sides[0]["result"] == sides[1]["result"]
    assert first["usd_per_month"] == asked["usd_per_month"] < default["result"]["usd_per_month"]
    assert "must be built for arm64" in admin_client.get(page).text
    compared = admin_client.get(f"{PAGES}experiments/", {"compare": ids}).text
    assert ("2. &lt;b&gt;ARM" in compared, "<b>ARM" in compared, "Growth: 50%" in compared) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"commitments": "arm.1x"}, "Write each line like"), ({"min_vcpu": 8, "max_vcpu": 4}, "above max_vcpu")],
)
def test_a_bad_form_names_the_cause(cluster, admin_client, fields, cause):
    assert cause in admin_client.post(f"{PAGES}experiments/", OPTIONS | fields).text
    assert not Job.objects.filter(kind="experiment")


def test_a_viewer_cancels_their_own_experiment_but_cannot_save_it(cluster, client):
    client.force_login(member("viewer", cluster))
    page = client.post(f"{PAGES}experiments/", OPTIONS).url
    client.post(page, {"cancel": "1"})

    assert run_jobs("experiment") == []
    assert "It was cancelled" in client.get(page).text
    assert client.post(page, {"scenario": "mine"}).status_code == 403


def test_an_impossible_experiment_says_why(cluster, api, admin_client):
    failed = answered(api, f"{API}experiments/", options={"families": ["none"]})
    assert (failed["state"], failed["outcome"]) == ("failed", None)
    assert "Failed" in admin_client.get(f"{PAGES}experiments/").text


def test_experiments_and_scenarios_are_limited(cluster, api, monkeypatch):
    monkeypatch.setattr(experiments, "MAX_PENDING", 1)
    monkeypatch.setattr(scenarios, "MAX_SCENARIOS", 1)
    assert [api.post(f"{API}experiments/", {}).status_code for _ in "ab"] == [202, 400]
    assert [api.post(f"{API}scenarios/", {"name": n}).status_code for n in ("default", "a", "b")] == [
        400,
        201,
        400,
    ]


def test_a_saved_experiment_is_planned_after_every_poll(cluster, api, admin_client):
    experiment = answered(api, f"{API}experiments/", runtimes={"notebooks": SMALL | {"replicas": 10}})
    page = admin_client.post(f"{PAGES}experiments/{experiment['id']}/", {"scenario": "term"}).url
    plan()
    assert "notebooks: 10 pods of 2 CPU" in admin_client.get(page).text

    poll(24)
    plan()
    plan()
    results = [
        api.get(f"{API}rightscaling/", query).json()["results"] for query in ({}, {"scenario": "term"})
    ]
    assert [result["requests"]["plan"]["pools"][0]["pods"] for result in results] == [24, 34]
    assert Recommendation.objects.get(aspect="term").saving_usd_per_month is None

    assert api.delete(f"{API}scenarios/term/").status_code == 204
    assert not Recommendation.objects.filter(aspect="term")


def test_a_new_cluster_is_sized_from_presets_runtimes_and_manifests(cluster, api, admin_client):
    sizes = {f"medium-{name}": value for name, value in SMALL.items()}
    admin_client.post("/calculator/presets/", sizes | {"service": "catalog"})
    secret = b.container(cpu="1", memory="1Gi", env=[{"name": "PASSWORD", "value": "hush"}])
    manifests = json.dumps(b.as_list(b.deployment("own", replicas=3, containers=[secret])))
    form = {
        "service-catalog": "medium",
        "notebooks-replicas": 5,
        "notebooks-cpu": 1,
        "notebooks-memory": "4Gi",
    }
    page = admin_client.post(
        "/calculator/", OPTIONS | form | {"manifests": manifests, "price_list": "list"}
    ).url
    asked = answered(
        api,
        "calculator/",
        services={"catalog": "medium"},
        runtimes={"notebooks": {"replicas": 5, "cpu": "1", "memory": "4Gi"}},
        manifests=manifests,
        price_list="list",
    )

    (pool,) = planned(asked)["pools"]
    assert (pool["pods"], pool["requested"]["cpu"], asked["saving_usd_per_month"]) == (10, 12_000, None)
    assert asked["summary"] in admin_client.get(page).text
    assert "cheap.1x" in api.get(f"calculator/{asked['id']}/export/terraform/").text
    kept = experiments.setup_of(Job.objects.get(pk=asked["id"])).additions.manifests
    assert "hush" not in repr(unpack(kept))


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({}, "Pick a service"),
        ({"services": {"catalog": "large"}}, "no large preset"),
        ({"runtimes": {"notebooks": SMALL | {"memory": "4"}}}, "Give a unit"),
        ({"manifests": "kind: ["}, "manifests"),
        ({"runtimes": {"notebooks": SMALL}, "price_list": "gone"}, "no price list"),
    ],
)
def test_a_bad_question_is_refused_at_once(api, question, cause):
    assert cause in api.post("calculator/", question).json()["detail"]
