import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.kube.resources import GIB
from recommendations.planners.costs.billing import Histories, Prices, bill
from recommendations.planners.costs.prices import at_rates, unit_prices
from recommendations.planners.costs.tenant import means
from recommendations.prices.catalog import Catalog, InstanceType
from recommendations.prices.estimates import Rates
from tests.builders import node, snapshot
from tests.recommendations.tenants.past import history

CPU_ONLY = at_rates(Rates(core_hour=1, gib_hour=0, gpu_hour=0))
LIST = Catalog((InstanceType("m", 4000, 16 * GIB, 0.5), InstanceType("g", 4000, 16 * GIB, 3, gpus=1)))
DAY = slice(24)


def day(namespaces, nodes=1, cluster=(0, 0)):
    whole = history(0, 24, *cluster, nodes)
    return Histories(
        whole, {"general": whole}, {name: history(0, 24, *of) for name, of in namespaces.items()}
    )


def costs(found):
    return {name: pytest.approx(charge.usd.sum()) for name, charge in found.namespaces.items()}


def test_the_larger_of_request_and_use_is_charged_hour_by_hour():
    found = bill(
        day({"lazy": (1000, 250), "spiky": (1000, [2000] * 12 + [0] * 12)}), Prices({}, CPU_ONLY), DAY
    )
    assert costs(found) == {"lazy": 24, "spiky": 36}
    assert [charge.wasted_usd for charge in found.namespaces.values()] == pytest.approx([18, 12])
    assert found.idle.usd.sum() == pytest.approx(96 - 60)


def test_room_that_one_requests_and_another_uses_is_paid_for_once():
    found = bill(day({"holder": (4000, 0), "burster": (0, 4000)}), Prices({}, CPU_ONLY), DAY)
    assert (costs(found), found.idle.usd.sum()) == ({"holder": 48, "burster": 48}, 0)


def test_what_is_unknown_is_counted_and_never_called_waste_or_idle():
    read = np.array([1000] * 20 + [np.nan] * 4)
    found = bill(day({"a": (read, np.nan)}, nodes=np.nan, cluster=(read, np.nan)), Prices({}, CPU_ONLY), DAY)
    assert (found.hours, found.hours_without_usage, found.hours_without_nodes) == (20, 20, 20)
    assert (costs(found), found.namespaces["a"].wasted_usd, found.idle) == ({"a": 20}, None, None)


def test_credentials_limited_to_some_namespaces_give_no_idle_cost():
    assert bill(day({"a": (1000, 0)}), Prices({}, CPU_ONLY, sees_all=False), DAY).idle is None


def test_one_namespaces_overuse_does_not_hide_anothers_waste():
    histories = day({"a": (1000, 0), "b": (1000, 2000)})
    assert means(histories, ["a", "b"], "cpu", DAY) == [2000, 2000, 1000]
    assert means(day({"a": (1000, np.nan)}), ["a"], "cpu", DAY) == [1000, None, None]


@pytest.mark.parametrize("rates", [Rates(), Rates(0, 0, 0)])
def test_unit_prices_add_up_to_the_listed_node_prices(rates):
    manifests = [node("a", instance_type="m"), node("b", instance_type="g", gpu=1)]
    manifests[0]["status"]["allocatable"]["cpu"] = "3"
    prices = unit_prices(snapshot(manifests).nodes, LIST, rates)
    assert np.add(prices.usable, prices.reserved) @ [7000, 32 * GIB, 1] == pytest.approx(3.5)
    assert prices.reserved[0] > 0


def test_without_a_list_the_prices_are_the_rates():
    manifest = node("a")
    manifest["status"]["allocatable"]["cpu"] = "3"
    assert unit_prices(snapshot(manifest).nodes, None, Rates()).usable == pytest.approx(
        at_rates(Rates()).usable
    )


def test_pools_weigh_by_their_size_in_each_hour():
    pools = {"cheap": history(0, 24, nodes=1), "dear": history(0, 24, nodes=[1] * 12 + [np.nan] * 12)}
    histories = Histories(history(0, 24, 0, 0, [2] * 12 + [1] * 12), pools, {"a": history(0, 24, 1000, 0)})
    found = bill(histories, Prices({"dear": at_rates(Rates(3, 0, 0))}, CPU_ONLY), DAY)
    assert costs(found) == {"a": 12 * 2 + 12 * 1}
    assert found.idle.usd.sum() == pytest.approx(4 * 24 + 12 * 12 - 36)


@given(st.integers(0, 10**6))
def test_the_charges_always_add_up_to_what_the_nodes_cost(seed):
    random = np.random.default_rng(seed)
    amounts = np.where(random.random((4, 2, 24)) < 0.2, np.nan, random.integers(0, 5000, (4, 2, 24)))
    nodes = random.integers(1, 5, 24)
    prices = unit_prices(snapshot(node("a", instance_type="m")).nodes, LIST, Rates())
    found = bill(
        day(dict(zip("abcd", amounts, strict=True)), nodes), Prices({"general": prices}, CPU_ONLY), DAY
    )
    charged = [charge.usd for charge in (*found.namespaces.values(), found.idle)]
    assert np.sum(charged) + found.reserved_usd.sum() == pytest.approx(0.5 * nodes.sum())
    assert np.min(charged) >= 0
