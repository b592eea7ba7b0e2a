"""Tells a dump with the pods of only some namespaces by the traces of the others. None says so itself."""

import re
from collections.abc import Mapping, Set

from monitoring.kube.resources import PODS
from monitoring.kube.snapshot import Snapshot

_NAMESPACES_BY_DEFAULT = 2  # without -A, `kubectl get` reads one, and `cluster-info dump` adds kube-system
_RACING_SHARE = 0.01  # of the pods may start or end between one list and the next
_SYSTEM_IMAGE = re.compile(r"/(?:kube-proxy|coredns)[:@]|/openshift-release-dev/")


def lacks_namespaces(snapshot: Snapshot, ready_pods: Mapping[str, int], gathered: Set[str]) -> bool:
    """`ready_pods` is what workloads report, by namespace. `gathered` has a must-gather's folders."""
    present = {pod.namespace for pod in snapshot.pods}
    if sum(name.startswith("openshift-") for name in gathered) > len(gathered) / 2 and present <= gathered:
        return True  # a must-gather has every node, but the pods of OpenShift's own namespaces and few others
    if not (snapshot.nodes and present):
        return False
    absent = _pods_known_outside(present, snapshot, ready_pods)
    return absent > len(snapshot.pods) * _RACING_SHARE or _lacks_system_pods(snapshot, present)


def _pods_known_outside(present: Set[str], snapshot: Snapshot, ready_pods: Mapping[str, int]) -> int:
    measured = sum(namespace not in present for namespace, _ in snapshot.usage.pods)
    return max(
        sum(count for namespace, count in ready_pods.items() if namespace not in present),
        max((q.used.get(PODS, 0) for q in snapshot.quotas if present.isdisjoint(q.namespaces)), default=0),
        sum(budget.current_healthy or 0 for budget in snapshot.budgets if budget.namespace not in present),
        measured if measured > 1 else 0,  # a reading outlives its pod by a minute or so
    )


def _lacks_system_pods(snapshot: Snapshot, present: Set[str]) -> bool:
    """Some clusters have none, as EKS Auto Mode; then their nodes have not pulled such pods' images."""
    if any(name == "kube-system" or name.startswith("openshift-") for name in present):
        return False
    return any(_SYSTEM_IMAGE.search(image) for node in snapshot.nodes for image in node.images)


def doubt_about_pods(snapshot: Snapshot) -> str:
    """Why totals per node are unknown, or may be too low."""
    if not snapshot.nodes:
        return ""
    if not snapshot.knows_node_load:
        cause = "Only some namespaces' pods are" if snapshot.knows("Pod") else "No pods are"
        return f"{cause} in the dump, so totals per node are unknown. Add `kubectl get pods -A -o json`."
    namespaces = sorted({pod.namespace for pod in snapshot.pods})
    if 0 < len(namespaces) <= _NAMESPACES_BY_DEFAULT:
        return (
            f"All pods are in {' and '.join(namespaces)}. "
            "If the dump was taken without --all-namespaces, totals per node are too low."
        )
    return ""
