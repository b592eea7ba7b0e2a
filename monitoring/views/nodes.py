"""Nodes by pool, and one node."""

import django_tables2 as tables
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils.html import format_html, format_html_join

from monitoring.filters import NodeFilter, PodFilter
from monitoring.kube.wording import count, percent
from monitoring.models import Cluster, Node, Pod, User
from monitoring.usage.series import Series
from monitoring.views.findings import open_findings
from monitoring.views.history import history
from monitoring.views.tables import PodTable
from monitoring.web import cells, columns
from monitoring.web.access import cluster_for, user_of
from monitoring.web.heat_map import MEASURES, heat_map
from monitoring.web.load import pool_loads, share, with_node_shares
from monitoring.web.tables import Listing, render_page


def node_states(node: Node) -> str:
    states = [
        (node.ready is False, "Not ready", "critical"),
        (node.draining, "Draining", "warning"),
        (node.cordoned, "Cordoned", "warning"),
        (node.virtual, "Virtual", "info"),
        (node.spot, "Spot", "info"),
    ]
    return format_html_join(
        " ", "{}", ((cells.pill(text, tone),) for applies, text, tone in states if applies)
    )


class NodeTable(tables.Table):  # type: ignore[misc]
    name = columns.LinkColumn("Node", page="node")
    pool = columns.WordColumn("Pool")
    instance_type = columns.Column("Instance type", visible=False)
    zone = columns.Column("Zone", visible=False)
    ready = columns.Column("Ready", visible=False)
    pods = columns.NumberColumn("Pods")
    cpu_allocatable_m = columns.CpuColumn("CPU")
    cpu_used_share = columns.ShareColumn("CPU used")
    cpu_requested_share = columns.ShareColumn("CPU requested")
    memory_allocatable_bytes = columns.MemoryColumn("Memory")
    memory_used_share = columns.ShareColumn("Memory used")
    memory_requested_share = columns.ShareColumn("Memory requested")

    class Meta:
        order_by = ["-cpu_used_share", "-cpu_requested_share"]

    def render_name(self, record: Node, column: columns.LinkColumn) -> str:
        about = " · ".join(filter(None, (record.instance_type, record.zone)))
        link = column.render(record.name, self)
        return format_html('{} {}<div class="note">{}</div>', link, node_states(record), about)


def _nodes(user: User, cluster: Cluster) -> QuerySet[Node]:
    return with_node_shares(Node.objects.visible_to(user).filter(cluster=cluster))


def _tally(nodes: QuerySet[Node]) -> dict[str, int]:
    hot = {measure: Count("pk", filter=Q(**{f"{measure}_share__gte": cells.HOT})) for measure in MEASURES}
    known = {"measured": Count("cpu_used_m"), "counted": Count("pods")}
    return nodes.filter(virtual=False).aggregate(
        all=Count("pk"), down=Count("pk", filter=Q(ready=False)), **known, **hot
    )


def _answer(tally: dict[str, int]) -> str:
    if not tally["all"]:
        return "No nodes are known."
    if not tally["measured"] and not tally["counted"]:
        return (
            f"The load on {count(tally['all'], 'node')} is unknown: that needs metrics, or all of their pods."
        )
    basis = "used" if tally["measured"] else "requested"
    among, level = count(tally["measured"] or tally["all"], "node"), percent(cells.HOT)
    full = [
        f"1 has {level} or more of its {name}"
        if number == 1
        else f"{number:,} have {level} or more of their {name}"
        for name in ("CPU", "memory")
        if (number := tally[f"{name.lower()}_{basis}"])
    ]
    claim = ", and ".join(f"{part} {basis}" for part in full)
    answer = f"Of {among}, {claim or f'none has {level} of its CPU or memory {basis}'}."
    if not tally["measured"]:
        answer += " Usage is unknown."
    elif unmeasured := tally["all"] - tally["measured"]:
        answer += f" Usage is unknown for {count(unmeasured, 'node')}."
    return f"{answer} Not ready: {count(tally['down'], 'node')}." if tally["down"] else answer


def nodes_page(request: HttpRequest, cluster: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    nodes = _nodes(user, shown)
    tally = _tally(nodes)
    measure = request.GET.get("by", "")
    if measure not in MEASURES:
        measure = "cpu_used" if tally["measured"] else "cpu_requested"
    table = Listing(request, NodeTable, nodes, title="Nodes", filters=NodeFilter, empty="No nodes are known.")
    assert isinstance(table.rows, QuerySet)
    context = {
        "cluster": shown,
        "title": "Nodes",
        "answer": _answer(tally),
        "measures": MEASURES,
        "heat_map": heat_map(table.rows, measure, request.path),
        "pools": pool_loads(user, shown),
        "nodes": table,
    }
    return render_page(request, "pages/nodes.html", context)


def _node_answer(node: Node) -> str:
    def shares(cpu: int | None, memory: int | None) -> str:
        of_cpu, of_memory = share(cpu, node.cpu_allocatable_m), share(memory, node.memory_allocatable_bytes)
        return f"{percent(of_cpu)} of its CPU and {percent(of_memory)} of its memory"

    if node.virtual:
        return "A virtual node: its pods run elsewhere, so it counts as no capacity."
    used = (
        "Usage is unknown."
        if node.cpu_used_m is None
        else f"Uses {shares(node.cpu_used_m, node.memory_used_bytes)}."
    )
    if node.pods is None:
        return f"{used} Not all of its pods can be read, so its requests are unknown."
    requested = shares(node.cpu_requested_m, node.memory_requested_bytes)
    return f"{used} Requests of {count(node.pods, 'pod')} hold {requested}."


def node_page(request: HttpRequest, cluster: str, name: str) -> HttpResponseBase:
    user, shown = user_of(request), cluster_for(request, cluster, "cluster")
    node = _nodes(user, shown).filter(name=name).first()
    if node is None:
        raise Http404
    pods = Pod.objects.visible_to(user).filter(cluster=shown, node=name)
    context = {
        "cluster": shown,
        "title": name,
        "answer": _node_answer(node),
        "node": node,
        "states": node_states(node),
        "findings": open_findings(request, shown, kind="Node", name=name),
        "history": history(request, shown, Series.of_node(name)),
        "pods": Listing(
            request,
            PodTable,
            pods,
            title="Pods",
            filters=PodFilter,
            exclude=["node"],
            empty="No pods are known here.",
        ),
    }
    return render_page(request, "pages/node.html", context)
