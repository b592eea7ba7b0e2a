"""A plan that takes up an earlier one."""

import pytest
from msgspec.structs import replace

from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.planner import MOST_RESUMED, plan_cluster
from recommendations.planners.rightscale.search import Search
from tests.builders import deployment, snapshot
from tests.recommendations.planners.rightscale.clusters import CATALOG, failed_orders, on, planned_nodes, pool

EXACT = Options(headroom=0)


def cluster(web=40, *others):
    nodes = pool(9)
    return snapshot(
        nodes,
        deployment("web", on=on(nodes, web), cpu="1"),
        deployment("cache", on=on(nodes, 9), cpu="500m", memory="6Gi"),
        [deployment(name, on=on(nodes, 1), **size) for name, size in others],
    )


@pytest.fixture(scope="module")
def earlier():
    return plan_cluster(cluster(), CATALOG, EXACT)


@pytest.fixture
def whole_searches(monkeypatch):
    made, improve = [], Search.improve
    monkeypatch.setattr(Search, "improve", lambda *given: made.append(given) or improve(*given))
    return made


def test_unchanged_requests_are_checked_but_not_searched(earlier, whole_searches):
    again = plan_cluster(cluster(), CATALOG, EXACT, earlier=earlier)

    assert (again.plan.groups, again.resumed, whole_searches) == (earlier.plan.groups, 1, [])
    assert again.plan.orders_tried >= 300


@pytest.mark.parametrize("changed", [cluster(48), cluster(25)], ids=["more", "fewer"])
def test_a_changed_cluster_is_held_at_about_the_cost_of_a_new_search(earlier, changed):
    resumed = plan_cluster(changed, CATALOG, EXACT, earlier=earlier).plan

    assert failed_orders(changed, planned_nodes(resumed)) <= 1
    assert resumed.hourly_cost <= 1.06 * plan_cluster(changed, CATALOG, EXACT).plan.hourly_cost


def test_a_pod_too_large_for_the_earlier_types_gets_a_node(earlier):
    changed = cluster(4, ("giant", {"cpu": "14"}))
    resumed = plan_cluster(changed, CATALOG, EXACT, earlier=earlier).plan
    assert failed_orders(changed, planned_nodes(resumed)) <= 1


def test_a_whole_search_follows_a_day_of_short_ones(earlier, whole_searches):
    again = plan_cluster(cluster(), CATALOG, EXACT, earlier=replace(earlier, resumed=MOST_RESUMED))
    assert (again.resumed, len(whole_searches)) == (0, 1)
