"""Bare price lists, and pods or clusters that make a plan mislead."""

import pytest

from recommendations.prices.estimates import DEFAULT_RATES
from recommendations.prices.reading import read_catalog
from tests.builders import deployment, job, node
from tests.recommendations.planners.rightscale.clusters import counts, on, plan_for, pool


@pytest.mark.parametrize(("name", "card"), [("g5.xlarge", 0), ("n1-standard-4", DEFAULT_RATES.gpu_hour)])
def test_a_gpu_pool_keeps_its_type_if_the_list_does_not_mention_gpus(name, card):
    prices = f"instance_type,vcpu,memory_mib,usd_per_hour\n{name},4,16384,1\nplain,4,16384,0.1\n"
    nodes = [node(f"n{number}", instance_type=name, gpu=1) for number in range(3)]
    catalog = read_catalog(prices.encode(), "prices.csv")
    plan = plan_for(nodes, deployment("train", on=on(nodes, 2), gpu=1), catalog=catalog)

    assert counts(plan) == {name: 2}
    assert (plan.hourly_cost, plan.current_hourly_cost) == pytest.approx((2 * (1 + card), 3 * (1 + card)))


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        (deployment("big", on=[None], cpu="14"), "Pending, 14 cores and 128 MiB in pool general"),
        (job("big", on=["general-0"], cpu="14"), "one-off, 14 cores and 128 MiB in pool general"),
        (deployment("big", on=["general-0"], cpu="14"), None),
        (job("small", on=["general-0"], cpu="600m"), None),
    ],
)
def test_a_huge_pod_that_may_not_last_is_named(extra, said):
    nodes = pool(3)
    plan = plan_for(nodes, deployment("web", on=on(nodes, 6), cpu="500m"), extra)

    assert plan.outsized == ({"default/big": said} if said else {})
    assert ("default/big" in plan.caveat) == bool(said)


def test_a_cluster_without_workers_is_not_praised():
    plan = plan_for(node("only", labels={"node-role.kubernetes.io/control-plane": ""}))
    assert plan.headline == "There is nothing to plan: every node is left alone."
