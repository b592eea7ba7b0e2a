import json
from datetime import timedelta

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from monitoring.kube.resources import GIB
from monitoring.sources.connection import from_kubeconfig_file
from monitoring.sources.live import read_cluster
from monitoring.usage.history import History, day_of
from recommendations.changes.exports import git_patch
from recommendations.changes.writes import manifest, write
from recommendations.planners.quotas.needs import Survey
from recommendations.planners.quotas.plan import PRESETS
from recommendations.planners.quotas.planner import plan_quota
from tests.builders import (
    GPU,
    NOW,
    container,
    cronjob,
    deployment,
    hpa,
    limit_range,
    namespace,
    node,
    pod,
    quota,
    snapshot,
)
from tests.recommendations.tenants.past import history
from tests.services.processes import wait_until


def plan_on(seen, *, name="default", days=14, peak=100, preset=None):
    past = history(day_of(seen.at) - days, 24 * days, peak, 40) if days else History.of({})
    return plan_quota(Survey(seen).needs_of(name, past, days), PRESETS.get(preset))


def plan(*objects, forbidden=(), **options):
    return plan_on(snapshot(namespace("default"), *objects, forbidden=forbidden), **options)


def specs(made):
    return {change.target.kind: manifest(change).get("spec") for change in made.changes}


def test_the_quota_covers_the_peak_of_its_history_and_comes_after_the_defaults():
    made = plan(pod("p", node="a"), peak=10_000)
    assert list(specs(made).items()) == [
        (
            "LimitRange",
            {"limits": [{"type": "Container", "defaultRequest": {"cpu": "40m", "memory": "64Mi"}}]},
        ),
        ("ResourceQuota", {"hard": {"requests.cpu": "12", "requests.memory": "12Gi"}}),
    ]


def test_autoscalers_rollouts_cronjobs_pending_pods_and_gpus_all_count():
    web = deployment("web", on=["a", "a"], cpu="1"), hpa("web", max_replicas=10)
    needs = plan(
        web,
        cronjob("monthly", cpu="8"),
        pod("waiting", cpu="4", gpu=2),
        pod("over", cpu="50", phase="Failed"),
    ).needs
    assert (needs.most["cpu"], needs.most[GPU]) == (1000 * (10 + 3 + 8 + 4), 2)


def test_thin_history_raises_a_quota_but_neither_sets_nor_lowers_one():
    running = pod("p", node="a", cpu="4")
    assert "takes 7 days of history" in plan(running, days=2).summary
    sized = quota("q", {"cpu": "4", "memory": "900Gi"})
    assert specs(plan(running, sized, days=2)) == {
        "ResourceQuota": {"hard": {"requests.cpu": "5", "cpu": None}}
    }
    assert plan(running, sized).advised == {"cpu": 5000, "memory": GIB // 2}


def test_a_new_namespace_in_an_old_cluster_has_thin_history():
    needs = Survey(snapshot(pod("p", node="a"))).needs_of("default", history(day_of(NOW) - 1, 24, 100), 30)
    assert plan_quota(needs).status == "declined"


def test_a_ban_stays():
    banned = quota("q", {"cpu": "500m", "memory": "512Mi", f"requests.{GPU}": "0"})
    assert plan(cronjob("wishful", gpu=1), banned).status == "done"


@pytest.mark.parametrize("kind", ["Pod", "ResourceQuota", "LimitRange", "CronJob"])
def test_nothing_is_generated_from_half_the_picture(kind):
    assert plan(pod("p", node="a"), forbidden=[kind], preset="small").changes == []


def test_existing_defaults_are_kept():
    made = plan(pod("p", node="a"), limit_range("defaults", default={"memory": "64Mi"}))
    assert specs(made)["LimitRange"]["limits"] == [{"type": "Container", "defaultRequest": {"cpu": "40m"}}]
    assert made.changes[0].target.name == "defaults-2"


def test_a_preset_sets_up_a_new_namespace_but_never_squeezes_a_used_one():
    new = specs(plan(name="new", days=0, preset="small"))
    assert list(new) == ["Namespace", "LimitRange", "ResourceQuota"]
    assert new["LimitRange"]["limits"][0]["default"] == {"memory": "2Gi"}
    used = plan(pod("p", node="a", cpu="10"), days=0, preset="small")
    assert used.advised == {"cpu": 12_000, "memory": 16 * GIB}
    assert "default" not in specs(used)["LimitRange"]["limits"][0]


@given(st.integers(1, 9000), st.integers(0, 12), st.integers(1, 10**5), st.integers(1, 10**6))
def test_applied_advice_covers_the_need_and_is_then_done(cpu, replicas, peak, hard):
    web = deployment("web", on=["a"] * replicas, cpu=f"{cpu}m")
    first = plan(web, quota("q", {"cpu": f"{hard}m", "memory": f"{hard}Mi"}), peak=peak)
    applied = first.present | first.advised
    assert applied["cpu"] > max(peak, cpu * replicas)
    again = plan(web, quota("q", {"cpu": f"{applied['cpu']}m", "memory": str(applied["memory"])}), peak=peak)
    assert again.status == "done"


def test_the_real_api_server_takes_the_changes_and_still_admits_every_pod(control_plane):
    plane = control_plane

    def read():
        return read_cluster(from_kubeconfig_file(plane.kubeconfig), timeout=timedelta(seconds=60))

    def admit(name, where, **spec):
        made = pod(name, namespace=where, **spec)
        plane.kubectl(
            "create",
            "--filename=-",
            stdin=json.dumps(made | {"metadata": {"name": name, "namespace": where}}),
        )

    shapes = {
        "bare": {"cpu": None, "memory": None},
        "large": {"cpu": "3", "memory": "20Gi", "gpu": 1},
        "limited": {"cpu": None, "memory": None, "cpu_limit": "20m", "memory_limit": "16Mi"},
        "init": {"initContainers": [container("migrate")]},
        "pod-level": {
            "cpu": None,
            "memory": None,
            "resources": {"requests": {"cpu": "15m", "memory": "20Mi"}},
        },
    }
    plane.load(
        [
            node("a"),
            namespace("busy"),
            namespace("tight"),
            quota("q", {"cpu": "1", "memory": "9Gi"}, namespace="tight", used={"cpu": "0", "memory": "0"}),
        ]
    )
    for name, spec in shapes.items():
        admit(name, "busy", **spec)
    admit("first", "tight", cpu="1")
    before = read()
    plans = {"busy": {}, "tight": {"peak": 2000}, "new": {"days": 0, "preset": "small"}}
    for name, options in plans.items():
        for change in plan_on(before, name=name, **options).changes:
            if change.creates:
                plane.kubectl("apply", "--filename=-", stdin=git_patch([change]))
            else:
                plane.kubectl(
                    "patch", "quota", "q", "-n", name, "--type=merge", "-p", json.dumps(write(change).body)
                )
    plane.kubectl("delete", "pods", "--all", "-n", "busy", "--wait=false")
    plane.start_controllers("resourcequota")

    def counted():
        quotas = yaml.safe_load(plane.kubectl("get", "quota", "-A", "-o", "json"))["items"]
        return all(one["status"].get("used", {}).keys() == one["spec"]["hard"].keys() for one in quotas)

    wait_until(counted, "the quota controller")
    for name, spec in shapes.items():
        admit(name, "busy", **spec)
    admit("second", "tight", cpu="1")
    admit("bare", "new", cpu=None, memory=None)
    for where in plans:
        with pytest.raises(RuntimeError, match="exceeded quota"):
            admit("greedy", where, cpu="5")
    after = read()
    assert {plan_on(after, name=name, **options).status for name, options in plans.items()} == {"done"}
