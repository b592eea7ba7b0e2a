"""Nodes' history, those that an autoscaler has removed since too."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from monitoring.kube.resources import CPU, MEMORY, Resources, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.sources.prometheus import queries
from monitoring.sources.prometheus.client import Client
from monitoring.sources.prometheus.results import amounts, by_step
from monitoring.usage.histogram import Floats
from monitoring.usage.ledger import Ledger
from monitoring.usage.tracks import add_node


def add_nodes(ledger: Ledger, client: Client, snapshot: Snapshot, start: int, end: int) -> None:
    pool_labels = sorted({_exported(pool.label) for pool in snapshot.pools if pool.label})
    asked = queries.nodes(client, pool_labels, start, end)
    answers = client.run_all(asked)
    allocatable = {name: room for (name,), room in amounts(answers["allocatable"], "node").items()}
    labels = {result.metric.get("node"): result.metric for result in answers["labels"]}
    known = allocatable.keys() | snapshot.node_by_name.keys()

    tracks: dict[str, dict[str, Floats]] = defaultdict(
        lambda: defaultdict(lambda: np.full(len(ledger.times), np.nan))
    )
    for figure in ("cpu", "memory", "present"):
        for result in answers[figure]:
            names = [name for name in result.labels(*queries.NODE_LABELS) if name]
            # `instance` is often an address, which names no node and would count one twice.
            if name := next((name for name in names if name in known), result.metric.get("node")):
                tracks[name][figure] = np.fmax(tracks[name][figure], by_step(result, asked[figure]))
    for name, track in tracks.items():
        node = snapshot.node_by_name.get(name)
        if (node and node.virtual) or name.startswith("fargate-"):
            continue
        room = allocatable.get(name, node.allocatable if node else None)
        pool = node.pool if node else _former_pool(snapshot, labels.get(name, {}), room)
        add_node(ledger, name, pool, (track["cpu"], track["memory"]), room, ~np.isnan(track["present"]))


def _exported(label: str) -> str:
    """A label's name in kube_node_labels."""
    words = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", label)
    return "label_" + re.sub(r"[^a-z0-9_]", "_", words.lower())


def _former_pool(snapshot: Snapshot, labels: Mapping[str, str], room: Resources | None) -> str | None:
    """By its label, which is not exported by default; else the one pool with nodes of its size."""
    for pool in snapshot.pools:
        if pool.label and labels.get(_exported(pool.label)) == pool.name:
            return pool.name
    workers = [node for node in snapshot.nodes if not (node.control_plane or node.virtual)]
    alike = {node.pool for node in workers if room and _same_size(node.allocatable, room)}
    pools = alike or {node.pool for node in workers}
    return pools.pop() if len(pools) == 1 else None


def _same_size(one: Resources, other: Resources) -> bool:
    return gpus(one) == gpus(other) and all(
        math.isclose(one.get(name, 0), other.get(name, 0), rel_tol=0.02) for name in (CPU, MEMORY)
    )
