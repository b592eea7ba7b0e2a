"""Pools, their labels and taints, and who runs on them."""

from collections import Counter, defaultdict

from monitoring.checks.phrases import listing
from monitoring.kube.nodes import Node
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.placement.drift import Judge
from recommendations.planners.placement.plan import Plan
from recommendations.planners.placement.report import NodeView, PoolView, Residents, Standing


def topology(snapshot: Snapshot, plan: Plan | None, described: Plan) -> list[PoolView]:
    """Pools that are not in the plan are shown as `described`, the cluster's draft, has them."""
    judge = Judge(snapshot, plan)
    members: dict[str, list[Node]] = {pool.name: [] for pool in (plan.pools if plan else ())}
    for node in snapshot.nodes:
        members.setdefault(judge.pool_of(node), []).append(node)
    residents: dict[str, dict[tuple[str, Standing], Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    pods, misplaced = Counter[str](), Counter[str]()
    for pod, node, lapse in judge.residents():
        standing = lapse.standing if lapse else "placed"
        residents[judge.pool_of(node)][pod.namespace, standing][pod.workload.name] += 1
        pods[node.name] += 1
        misplaced[node.name] += lapse is not None
    views = []
    for name, nodes in members.items():
        planned = plan.pool(name) if plan else None
        pool = planned or described.pool(name)
        taints = pool.taints if pool else nodes[0].taints
        types = {node.instance_type for node in nodes if node.instance_type}
        views.append(
            PoolView(
                name,
                in_plan=planned is not None,
                dedicated=bool(pool and pool.is_dedicated),
                instance_type=(pool and pool.instance_type) or listing(sorted(types)),
                labels={k: v for k, v in pool.labels.items() if planned or k in nodes[0].labels}
                if pool
                else {},
                taints=[str(taint) for taint in taints],
                nodes=[NodeView(node.name, pods[node.name], misplaced[node.name]) for node in nodes],
                residents=_residents(residents[name]),
            )
        )
    return views


def _residents(found: dict[tuple[str, Standing], Counter[str]]) -> list[Residents]:
    rows = [
        Residents(namespace, standing, pods.total(), listing([name for name, _ in pods.most_common()]))
        for (namespace, standing), pods in found.items()
    ]
    return sorted(rows, key=lambda row: (row.standing == "placed", -row.pods, row.namespace))
