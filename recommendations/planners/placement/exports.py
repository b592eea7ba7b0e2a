"""The files that realise a plan."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from monitoring.kube.nodes import Node
from recommendations.hcl import tfvars
from recommendations.planners.placement.kustomize import Files, transformer_files
from recommendations.planners.placement.marks import is_own
from recommendations.planners.placement.outcome import Outcome
from recommendations.planners.placement.plan import PlannedPool
from recommendations.planners.placement.pools import as_planned, membership
from recommendations.planners.rightscale.exports import is_managed


def files_of(outcome: Outcome) -> Files:
    plan, snapshot = outcome.plan, outcome.snapshot
    homes = membership(plan, snapshot.nodes)
    changes = [(n, as_planned(n, homes[n.name], plan, snapshot)) for n in snapshot.nodes if n.name in homes]
    pools = {
        pool.name: _variables(pool, [node for node, _ in changes if homes[node.name] is pool])
        for pool in plan.pools
    }
    return {
        "nodes.sh": node_script(changes),
        "node-pools.tfvars": tfvars({"node_pools": pools}),
        **transformer_files(outcome.specs, snapshot, "placement"),
    }


def _variables(pool: PlannedPool, members: list[Node]) -> dict[str, object]:
    size = max(1, len(members)) if pool.size is None else pool.size
    return {
        "machine_type": pool.instance_type or (members[0].instance_type if members else "") or None,
        "min_nodes": size,
        "max_nodes": size if pool.max_size is None else pool.max_size,
        "node_labels": {key: value for key, value in pool.labels.items() if not is_managed(key)},
        "node_taints": [str(taint) for taint in pool.taints if is_own(taint)],
    }


def label_edits(before: Node, after: Node) -> list[str]:
    """As `kubectl label` takes them."""
    changed = [f"{key}={value}" for key, value in after.labels.items() if before.labels.get(key) != value]
    return changed + [f"{key}-" for key in before.labels if key not in after.labels]


def taint_edits(before: Node, after: Node) -> list[str]:
    staying = {(taint.key, taint.effect) for taint in after.taints}
    added = [str(taint) for taint in after.taints if taint not in before.taints]
    return added + [f"{t.key}:{t.effect}-" for t in before.taints if (t.key, t.effect) not in staying]


def node_script(changes: Iterable[tuple[Node, Node]]) -> str:
    """The commands that turn each first node into its second. Like nodes share a command."""
    nodes: dict[tuple[str, tuple[str, ...]], list[str]] = defaultdict(list)
    for before, after in changes:
        for verb, edits in (("label", label_edits(before, after)), ("taint", taint_edits(before, after))):
            if edits:
                nodes[verb, tuple(edits)].append(before.name)
    # After `--`, no name from a dump can pass for an option.
    commands = [
        shlex.join(["kubectl", verb, "--overwrite", "--", "nodes", *names, *edits])
        for (verb, edits), names in sorted(nodes.items())
    ]
    note = "# A node that its pool replaces loses these, so set them on the pool as well."
    return "\n".join(["#!/bin/sh", note, "set -e", *(commands or ["# No node needs a change."]), ""])
