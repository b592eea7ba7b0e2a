import re

import pytest

from tests.builders import deployment, node, node_metrics, pod
from tests.stored import stored_cluster

NODES = "/clusters/prod/nodes/"


@pytest.fixture
def cluster(db):
    nodes = [node("cool"), node("hot"), node("dark", pool="gpu")]
    return stored_cluster(nodes, node_metrics("cool", cpu="1"), node_metrics("hot", cpu="3800m"))


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("", ["hot", "cool", "dark"]),
        ("sort=cpu_used_share", ["cool", "hot", "dark"]),
        ("sort=-cpu_used_share", ["hot", "cool", "dark"]),
        ("sort=name", ["cool", "dark", "hot"]),
        ("sort=cluster__credentials&page=x", ["hot", "cool", "dark"]),
        ("pool=general&sort=name", ["cool", "hot"]),
        ("q=HO", ["hot"]),
        ("q=%25", []),
    ],
)
def test_page_and_csv_agree_on_filter_and_order(read, cluster, query, names):
    assert re.findall(r'<td class="whole"><a [^>]*>(\w+)</a>', read.source(f"{NODES}?{query}")) == names
    assert [row["Node"] for row in read.rows(f"{NODES}?{query}")] == names


@pytest.mark.parametrize("sort", ["cpu_used", "-cpu_used"])
def test_unknown_sorts_last_in_lists_too(read, cluster, sort):
    stored_cluster(node("a"), name="blind")
    assert [row["Cluster"] for row in read.rows(f"/?sort={sort}")] == ["prod", "blind"]


def test_csv_holds_raw_values_and_leaves_unknown_empty(read, cluster):
    hot, _, dark = read.rows(NODES)
    assert (hot["CPU (millicores)"], hot["Memory (bytes)"]) == ("4000", str(16 * 2**30))
    assert (hot["CPU used (share)"], dark["CPU used (share)"]) == ("0.95", "")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_csv_defuses_formulas(read, name):
    stored_cluster(node(name))
    assert read.rows(NODES)[0]["Node"] == f"'{name}"


def test_pages_hold_each_row_once_and_keep_the_filter(read):
    stored_cluster([node(f"n{number}") for number in range(70)])
    first, last = read.source(f"{NODES}?pool=general"), read.source(f"{NODES}?pool=general&page=99")
    assert 'href="?pool=general&amp;page=2#nodes"' in first
    assert "51 to 70 of 70" in last
    assert len(set(re.findall(r'<td class="whole"><a [^>]*>(\w+)</a>', first + last))) == 70
    assert len(read.rows(f"{NODES}?page=2")) == 70


def test_a_later_page_goes_on_in_the_same_order(read):
    stored_cluster([[node(f"n{n}"), node_metrics(f"n{n}", cpu=f"{n * 7 % 53 + 1}m")] for n in range(53)])
    last = re.findall(r'<td class="whole"><a [^>]*>(\w+)</a>', read.source(f"{NODES}?page=2"))
    assert last == ["n23", "n38", "n0"]


def test_the_heat_map_of_a_huge_cluster_keeps_the_fullest_nodes(read, cluster, monkeypatch):
    monkeypatch.setattr("monitoring.web.heat_map.MOST_TILES", 1)
    source = read.source(NODES)
    assert re.findall(r'class="tile [^>]*title="(\w+)', source) == [read.rows(NODES)[0]["Node"]]
    assert "on the 1 fullest" in source


@pytest.mark.parametrize(
    ("url", "text"),
    [
        (f"{NODES}?q=nothing", "Nothing matches these filters"),
        (f"{NODES}?state=odd", "State: Select a valid choice"),
        (f"{NODES}?q=%00", "Null characters are not allowed"),
        ("/clusters/prod/ratios/?min_ratio=lots", "Ratio from: Enter a number"),
    ],
)
def test_an_empty_table_says_why(read, cluster, url, text):
    assert text in read.text(url)


def test_names_stay_text_and_their_links_work(read):
    name = '<i a="b">%{x}?#'
    stored_cluster(
        node(name, pool=name, labels={"items": name}),
        deployment(name, on=[name], cpu_limit="8"),
        pod(f"{name}/2", node=name),
    )
    pending = {f"/clusters/prod/{page}" for page in ("", "nodes/", "namespaces/", "workloads/", "ratios/")}
    pending |= set(re.findall(r'href="(/clusters/prod/[^"]*%3C[^"]*)"', "".join(map(read.source, pending))))
    assert len(pending) >= 9
    for url in pending:
        assert "<i a" not in read.source(url)
    labels = read.figures("/clusters/prod/ratios/")[0]["data"][0]["y"]
    assert labels == ['1. &lt;i a="b"&gt;&#37;{x}?# / main']
