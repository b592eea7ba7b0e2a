"""Which pods may be evicted at all, and why the others stay."""

from collections import Counter
from datetime import timedelta

from monitoring.checks.runtimes import find_runtimes
from monitoring.kube.pods import Pod
from monitoring.kube.policies import Budget, is_system
from monitoring.kube.record import Labels
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.rebalance.plan import RebalanceOptions

PINNED = "DaemonSet or static pod"
SPENT = "this plan uses up its disruption budget"
OPT_OUT = "guardrails.dev/do-not-move"
_SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
_OPT_OUTS = {
    OPT_OUT: "true",
    _SAFE_TO_EVICT: "false",
    "karpenter.sh/do-not-disrupt": "true",
    "karpenter.sh/do-not-evict": "true",
    "descheduler.alpha.kubernetes.io/prefer-no-eviction": None,  # whatever its value
}
_RECREATING = ("ReplicaSet", "ReplicationController", "StatefulSet", "Job")
_SYSTEM_CRITICAL = 2_000_000_000
_FIRST_START = timedelta(minutes=1)  # pods made this soon after their workload replaced nothing


def overlaps(pod: Pod) -> bool:
    """Whether it still holds its room as its replacement is scheduled. A StatefulSet waits for the name."""
    return pod.controller is not None and pod.controller.kind != "StatefulSet"


def _serves(pod: Pod) -> bool:
    unready = any(condition.type == "Ready" for condition in pod.conditions)
    return pod.phase == "Running" and not (unready or pod.delete_by)


def _opts_out(annotations: Labels) -> bool:
    return any(
        key in _OPT_OUTS and _OPT_OUTS[key] in (None, value.lower()) for key, value in annotations.items()
    )


class Movability:
    def __init__(self, snapshot: Snapshot, options: RebalanceOptions) -> None:
        self._snapshot, self._options = snapshot, options
        self._interactive = {
            (pod.namespace, pod.name): runtime.category
            for runtime in find_runtimes(snapshot)
            for pod in runtime.pods
        }
        self._ready = Counter(pod.workload for pod in snapshot.pods if _serves(pod))
        self._claim_users = Counter((p.namespace, c) for p in snapshot.pods if p.holds_room for c in p.claims)
        self._one_node_claims = {
            (claim.namespace, claim.name)
            for claim in snapshot.claims
            if not {"ReadWriteMany", "ReadOnlyMany"} & {*claim.access_modes}
        }

    def why_it_stays(self, pod: Pod) -> str:
        named = f"{pod.namespace}/{pod.name}" in self._options.allow_pods
        return self._never(pod) or ("" if named else self._unless_asked(pod))

    def _never(self, pod: Pod) -> str:
        if pod.is_daemon or pod.is_static:
            return PINNED
        if pod.controller is None or pod.controller.kind not in _RECREATING:
            return "no controller is known to recreate it"
        if is_system(pod.namespace) or (pod.spec.priority or 0) >= _SYSTEM_CRITICAL:
            return "system pod"
        if not _serves(pod):
            return "not Ready, or already leaving"
        snapshot = self._snapshot
        holders = (
            pod,
            snapshot.workload_by_ref.get(pod.workload),
            snapshot.namespace_by_name.get(pod.namespace),
        )
        if any(holder and _opts_out(holder.annotations) for holder in holders):
            return "opted out by annotation"
        claims = [(pod.namespace, claim) for claim in pod.claims]
        if any(claim in self._one_node_claims and self._claim_users[claim] > 1 for claim in claims):
            return "shares a ReadWriteOnce volume with another pod"
        return "in its cool-down" if self._is_cooling(pod) else ""

    def _is_cooling(self, pod: Pod) -> bool:
        now, workload = self._snapshot.at, self._snapshot.workload_by_ref.get(pod.workload)
        if not (now and pod.created_at):
            return False
        original = workload and workload.created_at and pod.created_at - workload.created_at < _FIRST_START
        return not original and now - pod.created_at < timedelta(minutes=self._options.cool_down_minutes)

    def _unless_asked(self, pod: Pod) -> str:
        included = self._options.include
        if pod.spec.has_local_data and pod.annotations.get(_SAFE_TO_EVICT) != "true":
            return "would lose its emptyDir or hostPath data"
        category = self._interactive.get((pod.namespace, pod.name))
        if category == "spark" or (pod.controller and pod.controller.kind == "Job"):
            return "" if "jobs" in included else "part of a Job"
        if category:
            return "" if "notebooks" in included else "notebook"
        if self._ready[pod.workload] < 2 and "single-replicas" not in included:
            return "its workload's only ready replica"
        return ""


class Budgets:
    """What each budget allows now. It allows as much again once the replacements are Ready."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._spent: Counter[tuple[str, str]] = Counter()
        self.refilling = False  # whether a move may wait for an earlier one to give the allowance back

    def _covering(self, pod: Pod) -> list[Budget]:
        return self._snapshot.budgets_covering(pod.namespace, pod.labels)

    def why_it_stays(self, pod: Pod) -> str:
        match self._covering(pod):
            case []:
                return ""
            case [budget] if budget.disruptions_allowed is None:
                return "its disruption budget's status is unknown"
            case [budget]:
                allowed = budget.disruptions_allowed or 0
                if allowed <= 0:
                    return "its disruption budget allows no eviction"
                has_some = self.refilling or self._spent[budget.namespace, budget.name] < allowed
                return "" if has_some else SPENT
        return "several disruption budgets cover it, so eviction is refused"

    def spend(self, pod: Pod) -> None:
        self._spent.update((budget.namespace, budget.name) for budget in self._covering(pod))
